"""A stand-in for picamera2 that has the real one's traps. `WouldHang` marks an endless wait."""

import time
from types import SimpleNamespace

import numpy as np

BLUE_SCENE = {"RGB888": (200, 0, 0), "MJPEG": (0, 0, 200), "YUYV": [(36, 216), (36, 114)]}
FIXED_FOCUS = {"FrameDurationLimits", "AeExposureMode", "ExposureValue"}


class WouldHang(BaseException):
    pass


def boot_nanoseconds():
    return time.clock_gettime_ns(time.CLOCK_BOOTTIME)


class Board:
    """What is plugged in, and in what state."""

    def __init__(self):
        self.model = "imx708_noir"
        self.controls = FIXED_FOCUS | {"AfMode", "LensPosition"}
        self.attached = True
        self.cable_good = True
        self.stamp = boot_nanoseconds
        self.camera = None
        self.listed = False
        self.refusal = None
        self.only_format = None

    def module(self):
        return SimpleNamespace(Picamera2=type("Picamera2", (Picamera2,), {"board": self}))


class Picamera2:
    board: Board

    @classmethod
    def global_camera_info(cls):
        cls.board.listed = True  # libcamera has started, and reads no tuning after that.
        return [{"Model": cls.board.model}] if cls.board.attached else []

    @staticmethod
    def load_tuning_file(name):
        if name not in ("imx219_noir.json", "ov5647_noir.json"):
            raise RuntimeError("Tuning file not found")
        return {"name": name}

    def __init__(self, number=0, tuning=None):
        if not self.board.attached or number:
            raise IndexError("list index out of range")
        if self.board.camera:
            busy = RuntimeError("Failed to acquire camera: Device or resource busy")
            raise RuntimeError("Camera __init__ sequence did not complete.") from busy
        if self.board.refusal:
            raise RuntimeError("Camera __init__ sequence did not complete.") from self.board.refusal
        self.board.camera = self
        self.tuning = None if self.board.listed else tuning
        self.camera_properties = {"Model": self.board.model}
        self.camera_controls = dict.fromkeys(self.board.controls)
        self.controls = {}
        self._lent = 0
        self._stuck_job = False

    def create_preview_configuration(self, main, sensor=None, controls=None, queue=True):
        main = {"format": "XBGR8888", **main}
        return {"main": main, "sensor": sensor, "controls": controls or {}, "queue": queue}

    def configure(self, configuration):
        self.configuration = configuration
        configuration["main"]["format"] = self.board.only_format or configuration["main"]["format"]
        self.set_controls(configuration["controls"])

    def camera_configuration(self):
        return self.configuration

    def set_controls(self, controls):
        if unknown := set(controls) - set(self.camera_controls):
            raise RuntimeError(f"Control {unknown} is not advertised by libcamera")
        self.controls |= controls

    def start(self):
        self._held = boot_nanoseconds()

    def capture_request(self, wait=None):
        if not self.board.cable_good or self._lent == 4:
            if wait is None or wait is True:
                raise WouldHang
            self._stuck_job = True
            raise TimeoutError
        stamp = self._held if self.configuration["queue"] else self.board.stamp()
        self._held = boot_nanoseconds()
        self._lent += 1
        return SimpleNamespace(
            get_metadata=lambda: {"SensorTimestamp": stamp},
            make_array=self._array,
            release=self._release,
        )

    def _array(self, stream):
        width, height = self.configuration[stream]["size"]
        pixel = BLUE_SCENE[self.configuration[stream]["format"]]
        pixels = np.atleast_2d(np.uint8(pixel))
        return np.tile(pixels, (height, width // len(pixels), 1))

    def _release(self):
        self._lent -= 1

    def cancel_all_and_flush(self):
        self._stuck_job = False

    def stop(self):
        if self._stuck_job:
            raise WouldHang

    def close(self):
        self.stop()
        self.board.camera = None
