"""How a door was asked to run, and the combinations that are refused."""

import math
import os
from dataclasses import dataclass

from facelatch.core.rules import Rules
from facelatch.home import Home
from facelatch.ipc.messages import Start
from facelatch.settings import Settings, SettingsError
from facelatch.settings.camera import CameraSettings, source_kind
from facelatch.settings.relay import Relay


@dataclass(frozen=True)
class Options:
    #: In place of the settings' camera.
    source: str | None = None
    simulated: bool = False
    liveness: bool = True
    fast: bool = False
    #: Stay up even if vision cannot start.
    keep_going: bool = False
    #: In place of the settings' second camera.
    second_source: str | None = None

    def camera(self, settings: Settings) -> CameraSettings:
        """The camera's settings with these options. `source` alone means one camera."""
        usual = settings.camera
        second = self.second_source or (None if self.source else usual.second_source)
        return usual.model_copy(
            update={"source": self.source or usual.source, "second_source": second}
        )

    def plays_clip(self, settings: Settings) -> bool:
        return source_kind(self.camera(settings).source) == "file"

    def rules(self, settings: Settings, wired: Settings) -> Rules:
        """`wired` is the settings at the start, since the wiring cannot change under a door."""
        door, site, magnet = settings.door, settings.site, wired.lock.kind == "magnet"
        return Rules(
            entry=settings.ways(self.simulated),
            unlock_seconds=door.unlock_seconds,
            held_open_seconds=door.held_open_seconds,
            one_factor_without_camera=door.one_factor_without_camera,
            forced_alarm=magnet if door.forced_alarm is None else door.forced_alarm,
            dry_run=door.dry_run,
            zone=door.zone,
            trust_clock=door.trust_clock,
            magnet=magnet,
            continuous_duty=settings.lock.continuous_duty,
            identity_alone=not self.liveness,
            roster_stale_seconds=site.stale_minutes * 60,
            roster_expiry_seconds=site.max_offline_hours * 3600 or math.inf,
        )

    def check(self, settings: Settings) -> None:
        """Raise `SettingsError` unless a door may run like this."""
        camera = self.camera(settings)
        if problem := camera.pair_problem():
            raise SettingsError(problem)
        kinds = {source_kind(source) for source in camera.sources}
        if not self.simulated:
            for_trials = {
                "--liveness off": not self.liveness,
                "--fast": self.fast,
                "A video file": "file" in kinds,
            }
            for name in (name for name, used in for_trials.items() if used):
                raise SettingsError(f"{name} must not drive a real lock; add --lock simulated")
            if "rtsp" in kinds and not settings.camera.trust_rtsp:
                raise SettingsError(
                    "Pictures from RTSP can be forged; to let them drive a real lock all the "
                    "same, set trust_rtsp = true under [camera]"
                )
            self.relay(settings)
        if self.fast and kinds != {"file"}:
            raise SettingsError("--fast is for video files; name one with --source")

    def relay(self, settings: Settings) -> Relay | None:
        """None is the simulated lock."""
        if self.simulated:
            return None
        if not settings.lock.relay:
            raise SettingsError(
                'No relay is set up; run "facelatch setup", or add --lock simulated'
            )
        return settings.lock.relay

    def vision(self, home: Home, settings: Settings) -> Start | None:
        """What to tell vision. None where nothing needs the camera, so that it stays off."""
        uses_faces = any("face" in way for way in settings.ways(self.simulated))
        if not (uses_faces or settings.door.ring_picture or self.plays_clip(settings)):
            return None
        camera = self.camera(settings)
        return Start(
            home=os.fsencode(home.path),
            source=os.fsencode(camera.source),
            second_source=os.fsencode(camera.second_source or ""),
            runtime=settings.door.runtime,
            camera=settings.camera,
            liveness=settings.liveness,
            check_liveness=self.liveness,
            fast=self.fast,
        )
