"""libcamera's virtual cameras, and stand-ins for the parts of a Pi that picamera2 expects."""

import json
import mmap
import os
import sys
from pathlib import Path
from unittest.mock import MagicMock

import cv2
import libcamera
import numpy as np
import pytest

# The screen, and the writer of raw files.
sys.modules.update({name: MagicMock() for name in ("kms", "pidng.camdefs", "pidng.core")})

import picamera2  # noqa: E402
from picamera2.allocators.allocator import Allocator  # noqa: E402

CONFIGURATION = Path("/usr/share/libcamera/pipeline/virtual/virtual.yaml")


class WholeBuffer:
    """Maps both planes as one. picamera2's own class refuses, since each has its own descriptor."""

    def __init__(self, allocator, buffer, write):
        self._descriptor = buffer.planes[0].fd

    def __enter__(self):
        return self.get_buffer()

    def __exit__(self, *_):
        pass

    def get_buffer(self):
        return mmap.mmap(self._descriptor, 0)


class MemoryAllocator(Allocator):
    """Ordinary memory in place of the DMA heap, split into the two planes of NV12."""

    def __init__(self):
        self.sync = WholeBuffer

    def allocate(self, configuration, _):
        self._buffers = {
            stream.stream: [self._buffer(stream) for _ in range(stream.buffer_count)]
            for stream in configuration
        }

    def _buffer(self, stream):
        descriptor, luma = os.memfd_create("frame"), stream.stride * stream.size.height
        os.ftruncate(descriptor, luma * 3 // 2)
        planes = [libcamera.FrameBuffer.Plane(), libcamera.FrameBuffer.Plane()]
        for plane, offset, length in zip(planes, (0, luma), (luma, luma // 2), strict=True):
            plane.fd, plane.offset, plane.length = descriptor, offset, length
        return libcamera.FrameBuffer(planes)

    def buffers(self, stream):
        return self._buffers[stream]


@pytest.fixture(autouse=True)
def _stand_ins(monkeypatch):
    modes = [{"format": "NV12", "size": (1280, 960)}]
    monkeypatch.setattr(picamera2.Picamera2, "_get_raw_modes", lambda _: modes)
    monkeypatch.setattr(picamera2.picamera2, "DmaAllocator", MemoryAllocator)


@pytest.fixture(scope="module", autouse=True)
def _virtual_cameras(request, tmp_path_factory):
    """One camera for each of the test file's `COLOURS`, which sees a wall of that colour."""
    cameras = {}
    for number, colour in enumerate(request.module.COLOURS):
        wall = tmp_path_factory.mktemp("walls") / "wall.jpg"
        cv2.imwrite(str(wall), np.full((48, 64, 3), colour, np.uint8))
        # picamera2 numbers cameras in falling order of their names.
        cameras[f"Virtual{9 - number}"] = {
            "supported_formats": [{"width": 640, "height": 480}, {"width": 1280, "height": 960}],
            "frames": {"path": str(wall)},
            "model": "virtual",
        }
    CONFIGURATION.write_text(json.dumps(cameras))
