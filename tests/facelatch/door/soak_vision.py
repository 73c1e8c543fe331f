"""The real vision process before a made-up doorway, where someone comes every two hours."""

import sys
from pathlib import Path

import cv2
import numpy as np

from facelatch.face.photo import load_photo
from facelatch.hardware.camera.frame import Camera, Frame
from facelatch.vision import process
from facelatch.vision.__main__ import main

FRAMES_A_VISIT, FRAMES_WITH_A_FACE, SECONDS_BETWEEN = 1000, 45, 7200


def framed(path):
    """An ORL photo in the middle of a camera's picture."""
    photo = cv2.resize(load_photo(Path(path)), (280, 340), interpolation=cv2.INTER_CUBIC)
    return cv2.copyMakeBorder(photo, 70, 70, 180, 180, cv2.BORDER_CONSTANT, value=(60, 60, 60))


class Doorway(Camera):
    """Its source is a file with the number of frames, then the photos of the visitors."""

    def __init__(self, settings, fast):
        frames, *photos = Path(settings.source).read_text().splitlines()
        self._numbers = iter(range(int(frames)))
        self._faces = [framed(photo) for photo in photos]
        self._empty = np.random.default_rng(0).integers(98, 103, (4, 480, 640, 3), np.uint8)

    def read(self, not_before=0.0, *, both=True):
        for number in self._numbers:  # At 30 a second; as on a real camera, unwanted ones pass by.
            visit, step = divmod(number, FRAMES_A_VISIT)
            if (time := visit * SECONDS_BETWEEN + step / 30) >= not_before:
                face = self._faces[visit % len(self._faces)]
                return Frame(face if step < FRAMES_WITH_A_FACE else self._empty[step % 4], time)
        return None

    def close(self):
        pass


if __name__ == "__main__":
    process.open_camera = Doorway
    sys.exit(main(int(sys.argv[1])))
