"""Tries the cameras for `setup` and `doctor`, with no door running. Nothing here moves a lock."""

from collections.abc import Callable

from facelatch.errors import FacelatchError
from facelatch.hardware.camera.source import open_camera
from facelatch.home import Home
from facelatch.ipc.messages import Prompt, Report, Verdict
from facelatch.reasons import Reason
from facelatch.settings import load_settings
from facelatch.settings.camera import CameraSettings
from facelatch.store import Store
from facelatch.vision import client
from facelatch.vision.cameras import CameraWatch
from facelatch.vision.doorway import Doorway
from facelatch.vision.installed import load_recogniser, load_roster
from facelatch.vision.pair_guide import PairGuide, load_geometry, save_geometry
from facelatch.vision.visit import Liveness

_INSPECT_SECONDS = 3.0


def learn_geometry(home: Home, on_progress: Callable[[client.Progress], None]) -> None:
    """Guide the person before the two cameras, through the running door if there is one.

    Takes up to a minute. Raises `FacelatchError`, with the cause and the fix.
    """
    if client.is_watching(home):
        client.learn_geometry(home, on_progress)
        return
    settings = load_settings(home).camera
    if not settings.paired:
        raise FacelatchError(client.ONE_CAMERA)
    with Store(home) as store:
        recogniser = load_recogniser(store)
    with open_camera(settings) as camera:
        frame = camera.read()
        guide = PairGuide(recogniser, frame.time if frame else 0.0)
        while frame and not guide.done:
            on_progress(guide.see(frame))
            frame = camera.read(guide.next_look)
    save_geometry(home, settings, guide.geometry())


def watch_visit(home: Home, seconds: float, on_prompt: Callable[[Reason], None]) -> Verdict | None:
    """The verdict on the first visit, judged as the door would. None if nobody came in time."""
    settings = load_settings(home)
    with Store(home) as store:
        recogniser = load_recogniser(store)
        roster = load_roster(store, recogniser)
    verdicts: list[Verdict] = []

    def hear(report: Report) -> None:
        if isinstance(report, Verdict):
            verdicts.append(report)
        elif isinstance(report, Prompt):
            on_prompt(report.reason)

    liveness = Liveness(recogniser.bundle, settings.liveness)
    doorway = Doorway(recogniser, roster, liveness, hear, 0, watch_cameras(home, settings.camera))
    with open_camera(settings.camera) as camera:
        frame = camera.read()
        give_up = frame.time + seconds if frame else 0.0
        while frame and not verdicts and (frame.time < give_up or doorway.visiting):
            doorway.see(frame)
            doorway.steer_exposure(camera, frame.time)
            frame = camera.read(doorway.next_look)
    return next(iter(verdicts), None)


def inspect_camera(home: Home | None, settings: CameraSettings) -> client.CameraReport:
    """What a few seconds of pictures say of the cameras. Only a visit shows that one was moved."""
    watch = watch_cameras(home, settings) if home else CameraWatch(settings.paired)
    with open_camera(settings) as camera:
        frame = camera.read()
        until = frame.time + _INSPECT_SECONDS if frame else 0.0
        while frame and frame.time < until:
            watch.see(frame)
            frame = camera.read()
    return watch.report()


def watch_cameras(home: Home, settings: CameraSettings) -> CameraWatch:
    watch = CameraWatch(settings.paired)
    watch.learnt(*load_geometry(home, settings))
    return watch
