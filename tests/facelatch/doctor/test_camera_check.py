import json
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from facelatch.api import Facelatch
from facelatch.doctor import camera_check
from facelatch.reasons import Reason
from facelatch.settings.camera import CameraSettings
from facelatch.vision import setup as vision_setup
from facelatch.vision.client import CameraReport
from tests.clips import write_clip

RUNNING = SimpleNamespace(camera="ok")
WELL = CameraReport(None, "", None, 1, "none")


@pytest.fixture
def in_this_process(monkeypatch):
    monkeypatch.setattr(camera_check, "in_subprocess", lambda function, *given: function(*given))
    monkeypatch.setattr(vision_setup, "_INSPECT_SECONDS", 0.1)
    monkeypatch.setattr(camera_check, "_FRAMES", 2)


@pytest.fixture
def visitor(home, door_bundle, shared):
    with Facelatch(home) as api:
        api.install_bundle(door_bundle.path)
    return cv2.imread(str(shared / "faces/muct/214/t-fn.jpg"))


def clip(folder, name, picture):
    return str(write_clip(folder / f"{name}.avi", [np.ascontiguousarray(picture)] * 12, rate=10))


def through_the_door(monkeypatch, home, report=WELL, face=None, jpeg=b"", **camera):
    picture = SimpleNamespace(jpeg=jpeg, face=face)
    monkeypatch.setattr(camera_check, "preview", lambda home: picture)
    monkeypatch.setattr(camera_check, "health", lambda home: report)
    return camera_check.check_doors_camera(home, CameraSettings(**camera), RUNNING)


def test_an_inverted_camera_is_a_fault(home, visitor, tmp_path):
    settings = CameraSettings(source=clip(tmp_path, "inverted", visitor[::-1, ::-1]))
    finding = camera_check.check_free_camera(home, settings)
    assert (finding.status, finding.fix) == ("fault", "set rotation = 180 under [camera]")
    assert "upside down" in finding.detail


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_rotation_that_is_advised_works(home, visitor, tmp_path, in_this_process, mirrored):
    first, second = clip(tmp_path, "a", visitor), clip(tmp_path, "b", np.rot90(visitor))
    camera = {"source": first, "second_source": second, "mirrored": mirrored}
    finding = camera_check.check_free_camera(home, CameraSettings(**camera))
    assert finding.fix == "set second_rotation = 90 under [camera]"
    mended = camera_check.check_free_camera(home, CameraSettings(**camera, second_rotation=90))
    assert (mended.status, mended.detail.endswith("upright face")) == ("ok", True)


def test_an_inverted_camera_is_found_through_the_running_door(home, visitor, monkeypatch):
    jpeg = cv2.imencode(".jpg", visitor[::-1, ::-1])[1].tobytes()
    finding = through_the_door(monkeypatch, home, jpeg=jpeg, rotation=180)
    assert (finding.status, finding.fix) == ("fault", "set rotation = 0 under [camera]")


def test_a_colourless_picture_is_found(home, visitor, tmp_path, in_this_process):
    grey = np.repeat(visitor[..., 1:2], 3, axis=2)
    finding = camera_check.check_free_camera(home, CameraSettings(source=clip(tmp_path, "a", grey)))
    assert (finding.status, "night mode" in finding.fix) == ("fault", True)


@pytest.mark.parametrize(
    ("hint", "report", "status", "words"),
    [
        (None, WELL, "ok", "usable face"),
        (Reason.TOO_DARK, WELL, "warning", "too dark"),
        (None, CameraReport(None, "", 5.2, 1, "none"), "warning", "only 5 frames"),
        (
            None,
            CameraReport(Reason.SECOND_CAMERA_FAULT, "Moved; fix it", None, 2, "knocked"),
            "fault",
            "Moved",
        ),
    ],
)
def test_what_the_running_door_sees(home, monkeypatch, hint, report, status, words):
    monkeypatch.setattr(camera_check, "in_subprocess", lambda *_: json.dumps(0))
    finding = through_the_door(monkeypatch, home, report, SimpleNamespace(hint=hint))
    assert finding.status == status
    assert words in finding.detail


def test_a_pair_whose_mounting_is_unknown(home, in_this_process):
    assert camera_check.check_geometry(home, CameraSettings()).status == "skipped"
    pair = CameraSettings(second_source="picamera2:1")
    assert camera_check.check_geometry(home, pair).status == "warning"


def test_a_network_camera_behind_the_services_ban(pi, home):
    camera = CameraSettings(source="rtsp://user:secret@127.0.0.1/live")
    finding = camera_check.check_doors_camera(home, camera, SimpleNamespace(camera="failed"))
    assert "network-camera.conf" in finding.fix
    assert "secret" not in repr(finding)
