"""GStreamer's RTSP server on loopback: server.py PIPELINE [PASSWORD]. Prints its port.

Run it with the system's Python, which has GStreamer's bindings.
"""

import itertools
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstRtsp": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

Gst.init(None)
server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
factory = GstRtspServer.RTSPMediaFactory()
factory.set_launch(f"( {sys.argv[1]} ! rtph264pay name=pay0 pt=96 )")


def lose_first_key_frames(_, media):
    """GStreamer greets each client with key frames. Many cameras make it wait for the next."""

    def judge(_, probe):
        early = next(pictures) < 20
        lost = early and not probe.get_buffer().has_flags(Gst.BufferFlags.DELTA_UNIT)
        return Gst.PadProbeReturn.DROP if lost else Gst.PadProbeReturn.OK

    pictures = itertools.count()
    pad = media.get_element().get_by_name("pay0").get_static_pad("sink")
    pad.add_probe(Gst.PadProbeType.BUFFER, judge)


factory.connect("media-configure", lose_first_key_frames)
if sys.argv[2:]:
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "door")
    auth = GstRtspServer.RTSPAuth()
    auth.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    auth.add_digest("door", sys.argv[2], token)
    server.set_auth(auth)
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("access", "construct"):
        permissions.add_permission_for_role("door", f"media.factory.{permission}", True)
    factory.set_permissions(permissions)
server.get_mount_points().add_factory("/live", factory)
server.attach(None)
print(server.get_bound_port(), flush=True)
GLib.MainLoop().run()
