import subprocess
import sys

import pytest

from facelatch.door.options import Options
from facelatch.settings import Settings, SettingsError

WIRED = {"lock": {"pin": 17, "active": "high"}}


@pytest.mark.parametrize(
    ("options", "values", "fix"),
    [
        (Options(), {}, "facelatch setup"),
        (Options(liveness=False), WIRED, "--lock simulated"),
        (Options(fast=True), WIRED, "--lock simulated"),
        (Options(source="clip.mp4"), WIRED, "--lock simulated"),
        (Options(source="http://camera/a.mjpeg"), WIRED, "--lock simulated"),
        (Options(), {**WIRED, "camera": {"source": "clip.mp4"}}, "--lock simulated"),
        (Options(source="RTSP://camera"), WIRED, "trust_rtsp"),
        (Options(simulated=True, fast=True), {}, "video files"),
    ],
)
def test_unsafe_ways_to_run_are_refused_with_the_fix(options, values, fix):
    with pytest.raises(SettingsError, match=fix):
        options.check(Settings.checked(values))


def test_rtsp_may_drive_a_real_lock_once_it_is_trusted():
    settings = Settings.checked({**WIRED, "camera": {"source": "rtsp://a", "trust_rtsp": True}})
    Options().check(settings)
    assert Options().relay(settings) == (17, "high")


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        (
            "running",
            "numpy cv2 onnxruntime PIL facelatch.vision facelatch.hardware.camera",
        ),
        ("remote", "numpy pydantic sqlite3"),
    ],
)
def test_the_safety_layer_imports_no_vision_code(module, unwanted):
    code = f"import sys, facelatch.door.{module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not set(loaded) & set(unwanted.split())
