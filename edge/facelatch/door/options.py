"""How a door was asked to run, and the combinations that are refused."""

import os
from dataclasses import dataclass

from facelatch.home import Home
from facelatch.ipc.messages import Start
from facelatch.settings import Settings, SettingsError
from facelatch.settings.camera import source_kind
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

    def plays_clip(self, settings: Settings) -> bool:
        return source_kind(self.source or settings.camera.source) == "file"

    def check(self, settings: Settings) -> None:
        """Raise `SettingsError` unless a door may run like this."""
        kind = source_kind(self.source or settings.camera.source)
        if not self.simulated:
            for_trials = {
                "--liveness off": not self.liveness,
                "--fast": self.fast,
                "A video file": kind == "file",
            }
            for name in (name for name, used in for_trials.items() if used):
                raise SettingsError(f"{name} must not drive a real lock; add --lock simulated")
            if kind == "rtsp" and not settings.camera.trust_rtsp:
                raise SettingsError(
                    "Pictures from RTSP can be forged; to let them drive a real lock all the "
                    "same, set trust_rtsp = true under [camera]"
                )
            self.relay(settings)
        if self.fast and kind != "file":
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
        """What to tell vision. None where no way in uses a face, so the camera stays off."""
        if not self.plays_clip(settings) and not any("face" in way for way in settings.door.entry):
            return None
        return Start(
            home=os.fsencode(home.path),
            source=os.fsencode(self.source or settings.camera.source),
            camera=settings.camera,
            liveness=settings.liveness,
            check_liveness=self.liveness,
            fast=self.fast,
        )
