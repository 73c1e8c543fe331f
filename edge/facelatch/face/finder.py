"""Finds faces in camera frames, and the one main face in a photo."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from facelatch.bundle import Bundle
from facelatch.errors import Refusal
from facelatch.face.detect import Box, Detection, Detector, merge
from facelatch.face.landmarks import Face, Landmarker
from facelatch.face.view import EYES
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason

NEAR_DETECTOR, FAR_DETECTOR, LANDMARKS = "near.tflite", "far.tflite", "landmarks.tflite"

#: A second face at least this wide, as a share of the first, leaves it unclear who is meant.
LIKE_SIZE = 0.72
# The share of its window that a face must fill for each detector to see its rivals too.
_NEAR_REACH, _FAR_REACH = 0.2, 0.08
_SMALLEST_WINDOW = 600
_QUICK_SIDE = 720
_AMPLE_EYE_DISTANCE = 70


class FaceFinder:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._near = Detector(bundle.read(NEAR_DETECTOR))
        self._landmarker = Landmarker(bundle.read(LANDMARKS))

    @cached_property
    def _far(self) -> Detector:
        return Detector(self._bundle.read(FAR_DETECTOR))

    def detect(self, image: Image, far: bool = False) -> list[Detection]:
        """The faces in the whole picture, largest first. `far` sees smaller ones, more slowly."""
        return (self._far if far else self._near).detect(image, _around(image))

    def refine(self, image: Image, detection: Detection) -> Face | None:
        return self._landmarker.refine(image, detection)

    def follow(self, image: Image, previous: Face) -> Face | None:
        """The face that was at `previous`, without running a detector."""
        return self._landmarker.follow(image, previous)

    def main_face(self, image: Image) -> Face:
        """The one clear main face of a photo. Raises `Refusal` if there is none."""
        seen: list[Detection] = []
        faces: list[Face] = []
        for detections, reach in self._search(image):
            seen = merge(seen + detections) if seen else detections
            faces = self._largest_faces(image, seen, faces)
            if faces and seen[0].box.width >= reach:
                break
        if len(faces) > 1:
            raise Refusal(Reason.SEVERAL_FACES, f"{Reason.SEVERAL_FACES.text}; crop to one person")
        if not faces:
            raise Refusal(Reason.NO_FACE)
        return faces[0]

    def face_in_photo(self, source: Path | bytes) -> Face:
        """`main_face` of a file, decoded at full size only if the face is small."""
        from facelatch.face.photo import load_photo  # The door reads no files, and is spared it.

        quick = load_photo(source, enough=_QUICK_SIDE)
        # Outside this range it was not decoded smaller, so a second decoding would add nothing.
        if not _QUICK_SIDE <= min(quick.shape[:2]) < 2 * _QUICK_SIDE:
            return self.main_face(quick)
        try:
            face = self.main_face(quick)
            if face.eye_distance >= _AMPLE_EYE_DISTANCE:
                return face
        except Refusal as refusal:
            if refusal.reason is not Reason.NO_FACE:
                raise
        return self.main_face(load_photo(source))

    def _search(self, image: Image) -> Iterator[tuple[list[Detection], float]]:
        """Ever more thorough looks, each with the face width down to which it is complete."""
        height, width = image.shape[:2]
        side = float(max(height, width))
        near = self.detect(image)
        yield near, side * _NEAR_REACH
        if not near:  # A face that fills the picture needs room around it.
            yield self._near.detect(image, _around(image, 1.6)), side * _NEAR_REACH
        yield self.detect(image, far=True), side * _FAR_REACH
        while side > _SMALLEST_WINDOW:
            side /= 2.2
            windows = (
                Box(x, y, side, side) for x in _tiles(width, side) for y in _tiles(height, side)
            )
            found = merge(d for box in windows for d in self._far.detect(image, box))
            yield found, side * _FAR_REACH

    def _largest_faces(
        self, image: Image, detections: list[Detection], known: list[Face]
    ) -> list[Face]:
        """The largest whole face that the mesh confirms, and a rival of like size if any."""
        whole: list[Face] = []
        cut_off: list[Face] = []
        least_width = 0.0
        for detection in detections:
            if detection.box.width < least_width or len(whole) == 2:
                break
            again = (face for face in known if _marks(detection, face))
            if (face := next(again, None) or self.refine(image, detection)) is not None:
                (whole if face.is_whole else cut_off).append(face)
                if face.is_whole:
                    least_width = LIKE_SIZE * detection.box.width
        return whole or cut_off[:1]


def _marks(detection: Detection, face: Face) -> bool:
    """Whether a detection has the eyes where this face has them, so the mesh need not run again."""
    return bool(abs(detection.eyes - face.points[EYES]).max() < 0.3 * face.eye_distance)


def _around(image: Image, room: float = 1.0) -> Box:
    height, width = image.shape[:2]
    side = max(height, width) * room
    return Box((width - side) / 2, (height - side) / 2, side, side)


def _tiles(length: int, side: float) -> list[float]:
    """Where windows start so that they cover `length` and overlap by a fifth."""
    count = int(np.ceil(max(length - side, 0) / (0.8 * side))) + 1
    return list(np.linspace(0, max(length - side, 0), count))
