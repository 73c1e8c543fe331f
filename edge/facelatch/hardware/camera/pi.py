"""The Raspberry Pi's own camera, through picamera2."""

import math
import time
from typing import Any

from facelatch.hardware.camera.frame import FRAME_DEADLINE, Camera, CameraError, Frame, sleep_until
from facelatch.settings.camera import CameraSettings

# Left to itself, a small picture selects a cropped sensor mode. These see the whole view.
_WHOLE_VIEW = {"imx708": (2304, 1296), "imx219": (1640, 1232), "ov5647": (1296, 972)}
_FRAME_MICROSECONDS = (33_333, 66_667)
_SHORT_EXPOSURE = 1  # libcamera's AeExposureMode.Short: gain rises first, so turns stay sharp.
_MANUAL_FOCUS = 0
_OLDEST_FRAME = 0.5
_WELL_LIT = (80.0, 170.0)
_EXPOSURE_LIMIT = 2.5  # stops
_EXPOSURE_SETTLES = 0.5  # seconds


class PiCamera(Camera):
    def __init__(self, settings: CameraSettings) -> None:
        super().__init__(settings)
        self._camera = _open(settings.tuning_file)
        self._newest_stamp = 0
        self._exposure = 0.0
        self._exposure_set = -math.inf
        try:
            self._camera.configure(self._configuration())
            self._camera.start()
        except (RuntimeError, OSError, ValueError) as error:
            self._camera.close()
            raise CameraError(f"The Pi camera would not start ({error})") from error

    def _configuration(self) -> Any:
        controls: dict[str, Any] = {
            "FrameDurationLimits": _FRAME_MICROSECONDS,
            "AeExposureMode": _SHORT_EXPOSURE,
            "AfMode": _MANUAL_FOCUS,
            "LensPosition": 1 / self._settings.focus_metres,
        }
        model = self._camera.camera_properties["Model"].split("_")[0]
        return self._camera.create_preview_configuration(
            # "RGB888" is libcamera's name for bytes in B, G, R order.
            main={"format": "RGB888", "size": (self._settings.width, self._settings.height)},
            sensor={"output_size": _WHOLE_VIEW[model]} if model in _WHOLE_VIEW else {},
            controls={k: v for k, v in controls.items() if k in self._camera.camera_controls},
            queue=False,  # Otherwise a capture can return a frame that was held back.
        )

    def _capture(self, not_before: float) -> Frame:
        sleep_until(not_before)
        give_up = time.monotonic() + FRAME_DEADLINE
        while time.monotonic() < give_up:
            try:
                # Without a number here, a failed cable makes this wait for ever.
                request = self._camera.capture_request(wait=FRAME_DEADLINE)
            except TimeoutError:
                break
            try:
                stamp = request.get_metadata()["SensorTimestamp"]
                age = time.clock_gettime(time.CLOCK_BOOTTIME) - stamp / 1e9
                if stamp > self._newest_stamp and age < _OLDEST_FRAME:
                    self._newest_stamp = stamp
                    return Frame(request.make_array("main"), time.monotonic() - max(age, 0))
            finally:
                request.release()
        raise CameraError("The Pi camera stopped giving new frames; check its ribbon cable")

    def expose_for(self, face_brightness: float | None, now: float) -> None:
        # No control meters on a rectangle, so a face against the sky needs this nudge.
        if now - self._exposure_set < _EXPOSURE_SETTLES:
            return
        if face_brightness is None:
            wanted = 0.0
        elif _WELL_LIT[0] <= face_brightness <= _WELL_LIT[1]:
            return
        else:
            step = math.log2(sum(_WELL_LIT) / 2 / max(face_brightness, 1))
            wanted = max(-_EXPOSURE_LIMIT, min(_EXPOSURE_LIMIT, self._exposure + step))
        if wanted != self._exposure:
            self._exposure, self._exposure_set = wanted, now
            self._camera.set_controls({"ExposureValue": wanted})

    def close(self) -> None:
        # A capture that timed out stays first in the queue, and stop() would wait behind it.
        self._camera.cancel_all_and_flush()
        self._camera.stop()
        self._camera.close()


def _open(tuning_file: str) -> Any:
    try:
        from picamera2 import Picamera2
    except ImportError as error:
        raise CameraError(
            "picamera2 is not installed; on a Pi run sudo apt install python3-picamera2, "
            "or set another camera source"
        ) from error
    except ValueError as error:  # A compiled dependency met a NumPy it was not built for.
        raise CameraError(
            f"picamera2 does not fit this NumPy ({error}); run the installer again"
        ) from error
    if not Picamera2.global_camera_info():
        raise CameraError("No Pi camera was found; switch off and check its ribbon cable")
    try:
        tuning = Picamera2.load_tuning_file(tuning_file) if tuning_file else None
    except RuntimeError as error:
        raise CameraError(f"There is no camera tuning file called {tuning_file}") from error
    try:
        return Picamera2(tuning=tuning)
    except (RuntimeError, IndexError) as error:
        raise CameraError("The Pi camera is busy; stop the program that is using it") from error
