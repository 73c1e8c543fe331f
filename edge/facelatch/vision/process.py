"""Joins the camera, the store and the controller to the door loop."""

import os

import cv2

from facelatch.hardware.camera.frame import Camera, Frame
from facelatch.hardware.camera.source import open_camera
from facelatch.home import Home
from facelatch.ipc.messages import ClipEnded, ControllerLink, FillLight
from facelatch.store import Store
from facelatch.vision.challenged_visit import Liveness
from facelatch.vision.doorway import Doorway
from facelatch.vision.lamp import Lamp
from facelatch.vision.roster_watcher import RosterWatcher
from facelatch.vision.server import Server, Snapshot

#: Seconds without visits after an enrolment, for that person to step away.
_AFTER_ENROLMENT = 3.0


class Process:
    def __init__(self, link: ControllerLink) -> None:
        cv2.setNumThreads(1)  # On pictures this small, its workers cost more than they save.
        self._link = link
        self._home = Home(os.fsdecode(link.start.home))
        self._roster_watcher = RosterWatcher(Store(self._home))
        self._doorway = self._new_doorway(verdicts_so_far=0)
        self._lamp = Lamp()

    def run(self) -> None:
        """Returns only at the end of a clip."""
        start = self._link.start
        settings = start.camera.model_copy(update={"source": os.fsdecode(start.source)})
        with open_camera(settings, fast=start.fast) as camera:
            server = Server(self._home)
            while frame := camera.read(self._doorway.next_look):
                self._link.beat(frame.time)
                self._refresh()
                self._see(frame, server)
                if not self._doorway.visiting:  # The light is left alone while a face is judged.
                    self._light(camera, frame.time)
        self._doorway.finish()
        self._link.send(ClipEnded())

    def _refresh(self) -> None:
        loaded = self._roster_watcher.current()
        if loaded.recogniser is self._doorway.recogniser:
            self._doorway.roster = loaded.roster
        else:
            self._doorway.finish()
            self._doorway = self._new_doorway(self._doorway.verdicts)

    def _new_doorway(self, verdicts_so_far: int) -> Doorway:
        start, (recogniser, roster, _) = self._link.start, self._roster_watcher.current()
        liveness = Liveness(recogniser.bundle, start.liveness) if start.check_liveness else None
        return Doorway(recogniser, roster, liveness, self._link.send, verdicts_so_far)

    def _see(self, frame: Frame, server: Server) -> None:
        doorway = self._doorway
        if (request := server.enrolment) and request.open:
            doorway.close_until(frame.time + _AFTER_ENROLMENT)
            request.see(frame, doorway.recogniser.finder)
        doorway.see(frame)
        track = doorway.track
        server.snapshot = Snapshot(frame, track.face if track else None, doorway.reading)

    def _light(self, camera: Camera, now: float) -> None:
        track, motion = self._doorway.track, self._doorway.motion
        face = track.quality.brightness if track else None
        camera.expose_for(face, now)
        if self._lamp.update(now, motion.brightness, motion.last_moved, face):
            self._link.send(FillLight(on=self._lamp.on))
