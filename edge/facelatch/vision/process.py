"""Joins the camera, the store and the controller to the door loop."""

import os

from facelatch.hardware.camera.frame import Camera, Frame
from facelatch.hardware.camera.source import open_camera
from facelatch.home import Home
from facelatch.ipc.messages import ClipEnded, ControllerLink, Expect, FillLight, Order
from facelatch.liveness.geometry import Geometry
from facelatch.store import Store
from facelatch.vision.doorway import Doorway
from facelatch.vision.lamp import Lamp
from facelatch.vision.learning import Learner
from facelatch.vision.pair_guide import save_geometry
from facelatch.vision.roster_watcher import RosterWatcher
from facelatch.vision.server import Server, Snapshot
from facelatch.vision.setup import watch_cameras
from facelatch.vision.visit import Liveness, VisitResult

#: Seconds without visits after someone was guided at the camera, for them to step away.
_AFTER_GUIDANCE = 3.0


class Process:
    def __init__(self, link: ControllerLink) -> None:
        self._link, start = link, link.start
        self._home = Home(os.fsdecode(start.home))
        sources = {
            "source": os.fsdecode(start.source),
            "second_source": os.fsdecode(start.second_source) or None,
        }
        self._camera_settings = start.camera.model_copy(update=sources)
        self._cameras = watch_cameras(self._home, self._camera_settings)
        self._store = Store(self._home)
        self._roster_watcher = RosterWatcher(self._store, start.runtime)
        self._learner = Learner(self._store)
        self._doorway = self._new_doorway(verdicts_so_far=0)
        self._lamp = Lamp()

    def run(self) -> None:
        """Returns only at the end of a clip."""
        with open_camera(self._camera_settings, fast=self._link.start.fast) as camera:
            server = Server(self._home)
            while frame := self._read(camera, server):
                orders = self._link.beat(frame.time)
                self._refresh()
                for order in orders:
                    self._obey(order)
                self._see(frame, server)
                self._doorway.steer_exposure(camera, frame.time)
                self._light(frame.time)
        self._doorway.finish()
        self._link.send(ClipEnded())

    def _read(self, camera: Camera, server: Server) -> Frame | None:
        both = self._doorway.needs_both_views or server.guidance is not None
        return camera.read(self._doorway.next_look, both=both)

    def _refresh(self) -> None:
        loaded = self._roster_watcher.current()
        if loaded.recogniser is self._doorway.recogniser:
            self._doorway.use_roster(loaded.roster)
        else:
            self._doorway.finish()
            self._doorway = self._new_doorway(self._doorway.verdicts)

    def _obey(self, order: Order) -> None:
        if isinstance(order, Expect):
            self._doorway.expect(order.people)
        else:
            self._learner.admitted(order.sequence)

    def _offer_for_learning(self, sequence: int, result: VisitResult) -> None:
        if result.live and result.person is not None and result.faces:
            recogniser, roster = self._doorway.recogniser, self._doorway.roster
            self._learner.remember(sequence, result.person, result.faces, recogniser, roster)

    def _new_doorway(self, verdicts_so_far: int) -> Doorway:
        start, (recogniser, roster, _) = self._link.start, self._roster_watcher.current()
        liveness = None
        if start.check_liveness:
            liveness = Liveness(
                recogniser.bundle, start.liveness, answer_seconds_of=self._answer_seconds_of
            )
        doorway = Doorway(
            recogniser, roster, liveness, self._link.send, verdicts_so_far, self._cameras
        )
        doorway.on_result = self._offer_for_learning
        return doorway

    def _answer_seconds_of(self, person_id: int) -> float | None:
        person = self._store.people.find(person_id)
        return person.answer_seconds if person else None

    def _see(self, frame: Frame, server: Server) -> None:
        doorway = self._doorway
        if (guidance := server.guidance) and guidance.open:
            doorway.close_until(frame.time + _AFTER_GUIDANCE)
            view = self._cameras.arranged(frame) if guidance.enrols else frame
            guidance.see(view, doorway.recogniser, self._keep_geometry)
        doorway.see(frame)
        face = doorway.track.face if doorway.track else None
        view = self._cameras.arranged(frame)
        server.snapshot = Snapshot(view, face, doorway.reading, self._cameras.report())

    def _keep_geometry(self, geometry: Geometry) -> None:
        save_geometry(self._home, self._camera_settings, geometry)
        self._cameras.learnt(geometry)

    def _light(self, now: float) -> None:
        if self._doorway.visiting:  # The light is left alone while a face is judged.
            return
        track, motion = self._doorway.track, self._doorway.motion
        face = track.quality.brightness if track else None
        if self._lamp.update(now, motion.brightness, motion.last_moved, face):
            self._link.send(FillLight(on=self._lamp.on))
