"""The Raspberry Pi's own camera, through picamera2."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import cv2

from facelatch.hardware.camera.frame import (
    FRAME_DEADLINE,
    OLDEST_FRAME,
    Camera,
    CameraError,
    Frame,
    sleep_until,
)
from facelatch.numeric.arrays import Image
from facelatch.settings.camera import CameraSettings, device_name, source_kind

# Left to itself, a small picture selects a cropped sensor mode. These see the whole view.
_WHOLE_VIEW = {"imx708": (2304, 1296), "imx219": (1640, 1232), "ov5647": (1296, 972)}
#: Fixed, since an exposure may last a whole frame, and a longer one blurs a moving face.
_FRAME_MICROSECONDS = 33_333
#: A USB camera's stamps are too rough to follow. Beside one, a different rate makes the two
#: exposures overlap by turns, so that a flickering screen cannot show each its own picture.
_FRAME_MICROSECONDS_BESIDE_USB = 27_778
#: A shift in timing is spread over this many frames, so that it can be corrected on the way.
_SHIFT_FRAMES = 60
#: How slowly, and by how many microseconds at most, the frame rate follows the other camera's.
_TRIM_SECONDS, _TRIM_LIMIT = 8.0, 100.0
_SHORT_EXPOSURE = 1  # libcamera's AeExposureMode.Short: gain rises first, so turns stay sharp.
_MANUAL_FOCUS = 0
_WELL_LIT = (80.0, 170.0)
_EXPOSURE_LIMIT = 2.5  # stops
_EXPOSURE_SETTLES = 0.5  # seconds

#: By the format that libcamera applied: a webcam ignores the one that was asked for.
_TO_BGR: dict[str, Callable[[Image], Image]] = {
    "RGB888": lambda array: array,  # libcamera's name for bytes in B, G, R order.
    "MJPEG": lambda array: cv2.cvtColor(array, cv2.COLOR_RGB2BGR),
    "YUYV": lambda array: cv2.cvtColor(array, cv2.COLOR_YUV2BGR_YUYV),
    "NV12": lambda array: cv2.cvtColor(array, cv2.COLOR_YUV2BGR_NV12),
}
#: picamera2 shares one unguarded camera manager between all cameras.
_MANAGER = threading.Lock()


class PiCamera(Camera):
    def __init__(self, source: str, settings: CameraSettings) -> None:
        number = int(device_name(source).partition(":")[2])
        self._name = f"Pi camera {number}" if number or settings.paired else "The Pi camera"
        self._beside_usb = "usb" in map(source_kind, settings.sources)
        with _MANAGER:
            self._camera = _open(number, settings.tuning_file)
        self._newest_stamp = 0
        self._exposure = self._rate_trim = 0.0
        self._exposure_set = self._shifted = -math.inf
        try:
            self._camera.configure(self._configuration(settings))
            applied = self._camera.camera_configuration()["main"]
            if applied["format"] not in _TO_BGR:
                raise ValueError(f"it gives only {applied['format']} pictures")
            self._to_bgr, self._width = _TO_BGR[applied["format"]], applied["size"][0]
            self._camera.start()
        except (RuntimeError, OSError, ValueError) as error:
            self.close()
            raise CameraError(
                f"{self._name} would not start ({error}); check the settings under [camera]"
            ) from error

    def _configuration(self, settings: CameraSettings) -> Any:
        duration = _FRAME_MICROSECONDS_BESIDE_USB if self._beside_usb else _FRAME_MICROSECONDS
        controls = self._supported(
            FrameDurationLimits=(duration, duration),
            AeExposureMode=_SHORT_EXPOSURE,
            AfMode=_MANUAL_FOCUS,
            LensPosition=1 / settings.focus_metres,
        )
        model = self._camera.camera_properties["Model"].split("_")[0]
        return self._camera.create_preview_configuration(
            main={"format": "RGB888", "size": settings.capture_size},
            sensor={"output_size": _WHOLE_VIEW[model]} if model in _WHOLE_VIEW else {},
            controls=controls,
            queue=False,  # Otherwise a capture can return a frame that was held back.
        )

    def _supported(self, **controls: object) -> dict[str, object]:
        """Those that this camera has. picamera2 raises on any other."""
        return {name: controls[name] for name in controls if name in self._camera.camera_controls}

    def read(self, not_before: float = 0.0, *, both: bool = True) -> Frame:
        sleep_until(not_before)
        give_up = time.monotonic() + FRAME_DEADLINE
        while time.monotonic() < give_up:
            try:
                # Without a number here, a failed cable makes this wait for ever.
                request = self._camera.capture_request(wait=FRAME_DEADLINE)
            except TimeoutError:
                break
            try:
                metadata = request.get_metadata()
                stamp = metadata["SensorTimestamp"]
                age = time.clock_gettime(time.CLOCK_BOOTTIME) - stamp / 1e9
                captured = time.monotonic() - max(age, 0)
                if stamp > self._newest_stamp and age < OLDEST_FRAME:
                    self._newest_stamp = stamp
                    padded = self._to_bgr(request.make_array("main"))
                    duration = metadata.get("FrameDuration")
                    return Frame(
                        padded[:, : self._width], captured, interval=duration and duration / 1e6
                    )
            finally:
                request.release()
        raise CameraError(f"{self._name} stopped giving new frames; check its ribbon cable")

    def expose_for(self, face_brightness: float | None, now: float) -> bool:
        # No control meters on a rectangle, so a face against the sky needs this nudge.
        if now - self._exposure_set < _EXPOSURE_SETTLES:
            return True
        wanted = self._wanted_exposure(face_brightness)
        if wanted == self._exposure or not self._supported(ExposureValue=wanted):
            return False
        self._exposure, self._exposure_set = wanted, now
        self._camera.set_controls({"ExposureValue": wanted})
        return True

    def _wanted_exposure(self, face_brightness: float | None) -> float:
        if face_brightness is None:
            return 0.0
        if _WELL_LIT[0] <= face_brightness <= _WELL_LIT[1]:
            return self._exposure
        step = math.log2(sum(_WELL_LIT) / 2 / max(face_brightness, 1))
        return max(-_EXPOSURE_LIMIT, min(_EXPOSURE_LIMIT, self._exposure + step))

    def shift_timing(self, seconds: float, now: float) -> None:
        # libcamera's own SyncMode is not used: it sends to, and obeys, the whole network.
        if self._beside_usb:
            return
        stretch = math.remainder(seconds * 1e6, _FRAME_MICROSECONDS) / _SHIFT_FRAMES
        # A shift that keeps being needed means that the other camera runs at another rate.
        elapsed, self._shifted = min(now - self._shifted, 1.0), now
        trim = self._rate_trim + stretch * elapsed / _TRIM_SECONDS
        self._rate_trim = max(-_TRIM_LIMIT, min(_TRIM_LIMIT, trim))
        duration = _FRAME_MICROSECONDS + round(stretch + self._rate_trim)
        self._camera.set_controls(self._supported(FrameDurationLimits=(duration, duration)))

    def close(self) -> None:
        # A capture that timed out stays first in the queue, and stop() would wait behind it.
        self._camera.cancel_all_and_flush()
        self._camera.stop()
        with _MANAGER:
            self._camera.close()


def _open(number: int, tuning_file: str) -> Any:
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
    try:
        tuning = Picamera2.load_tuning_file(tuning_file) if tuning_file else None
    except RuntimeError as error:
        raise CameraError(f"There is no camera tuning file called {tuning_file}") from error
    try:
        # Cameras are listed only after a failure: listing starts libcamera without the tuning.
        return Picamera2(number, tuning=tuning)
    except (RuntimeError, IndexError, OSError) as error:
        found = len(Picamera2.global_camera_info())
        raise CameraError(_why_not_opened(number, found, error.__cause__ or error)) from error


def _why_not_opened(number: int, found: int, cause: BaseException) -> str:
    if found == 0:
        return "No Pi camera was found; switch off and check its ribbon cable"
    if number >= found:
        return f"Pi camera {number} was not found; switch off and check the ribbon cables"
    if "busy" in str(cause).lower():
        return "The Pi camera is busy; stop the program that is using it"
    return f"The Pi camera could not be opened ({cause}); check it with rpicam-hello"
