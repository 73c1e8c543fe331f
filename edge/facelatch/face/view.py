"""A face in a picture: what every matcher starts from."""

from dataclasses import dataclass

import cv2
import numpy as np

from facelatch.numeric.arrays import Array, Image

#: Where SFace expects the five points in its 112 x 112 input.
STANDARD_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655],
     [70.7299, 92.2041]]
)  # fmt: skip
STANDARD_SIDE = 112
EYES, NOSE, MOUTH = [0, 1], 2, [3, 4]

# A stored crop has twice the standard resolution and a margin, for the sake of later bundles.
_CROP_MARGIN = 16
_CROP_SIDE = 2 * (STANDARD_SIDE + _CROP_MARGIN)
# At these shrinkings, sixteen samples a pixel are nearly the mean of all, and far quicker.
_QUICK_STEPS = (4, 5)


@dataclass(frozen=True, eq=False)
class View:
    """A BGR picture and five (x, y) points: both eyes, the nose tip, both mouth corners.

    Pairs go from the picture's left to its right.
    """

    image: Image
    points: Array

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.points[1] - self.points[0]))

    @property
    def is_whole(self) -> bool:
        """Whether the eyes, nose and mouth all lie inside the picture."""
        return bool(((self.points >= 0) & (self.points < self.image.shape[1::-1])).all())

    @property
    def room(self) -> Array:
        """Eye distances from the five points to the picture's left, top, right and bottom."""
        gaps = np.append(self.points.min(axis=0), self.image.shape[1::-1] - self.points.max(axis=0))
        return np.asarray(gaps / self.eye_distance)

    def aligned(
        self, targets: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
    ) -> Image:
        """The picture at `size` (width, height), its five points as near `targets` as can be."""
        return warp(self.image, similarity(self.points, targets), size, border)

    def cropped(self) -> "View":
        """The face alone, small enough to keep. Templates are rebuilt from these.

        It is not turned or filled out, so that matchers still see where the picture ended.
        """
        back = similarity(2 * STANDARD_POINTS + _CROP_MARGIN, self.points)
        corners = transform(_CROP_SIDE * np.array([[0, 0], [1, 0], [0, 1], [1, 1]]), back)
        return self.part(corners.min(axis=0), corners.max(axis=0), 1 / np.hypot(*back[0, :2]))

    def part(self, low: Array, high: Array, zoom: float) -> "View":
        """As much of the box between two (x, y) corners as lies in the picture, at `zoom`."""
        low, high = np.clip([low, high], 0, self.image.shape[1::-1])
        matrix = np.column_stack([zoom * np.eye(2), zoom * (0.5 - low) - 0.5])
        width, height = np.maximum(np.rint(zoom * (high - low)), 1).astype(int).tolist()
        return View(warp(self.image, matrix, (width, height)), transform(self.points, matrix))

    def mirrored(self) -> "View":
        points = self.points[[1, 0, 2, 4, 3]] * [-1, 1] + [self.image.shape[1] - 1, 0]
        return View(cv2.flip(self.image, 1), points)

    def to_bytes(self) -> bytes:
        """Ten little-endian float32 coordinates, then the picture as a JPEG."""
        encoded = cv2.imencode(".jpg", self.image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
        return self.points.astype("<f4").tobytes() + encoded.tobytes()

    @staticmethod
    def from_bytes(data: bytes) -> "View":
        points = np.frombuffer(data, "<f4", count=10).reshape(5, 2)
        image = cv2.imdecode(np.frombuffer(data, np.uint8, offset=points.nbytes), cv2.IMREAD_COLOR)
        if image is None:
            raise ValueError("The stored crop is damaged")
        return View(image, points.astype(np.float64))


def similarity(source: Array, target: Array) -> Array:
    """The 2 x 3 rotation, scale and shift that best takes `source` points to `target`."""
    start, end = source @ np.array([1, 1j]), target @ np.array([1, 1j])
    start_centre, end_centre = start.sum() / len(start), end.sum() / len(end)
    start = start - start_centre
    turn = np.vdot(start, end) / np.vdot(start, start)
    shift = end_centre - turn * start_centre
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def transform(points: Array, matrix: Array) -> Array:
    moved: Array = points @ matrix[:, :2].T + matrix[:, 2]
    return moved


def warp(
    image: Image, matrix: Array, size: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Image:
    """`cv2.warpAffine` that averages first when it shrinks much, so fine detail cannot alias."""
    step = int(1 / np.hypot(matrix[0, 0], matrix[0, 1]) + 0.25)
    if step >= 2:
        corners = np.array([[0, 0], [size[0], 0], [0, size[1]], size])
        source = transform(corners, cv2.invertAffineTransform(matrix))
        left, top = np.maximum(source.min(axis=0).astype(int) - step, 0)
        right, bottom = np.minimum(source.max(axis=0).astype(int) + 2 * step, image.shape[1::-1])
        width, height = (right - left) // step, (bottom - top) // step
        if width > 0 and height > 0:
            region = image[top : top + height * step, left : left + width * step]
            if step in _QUICK_STEPS:
                region = cv2.resize(region, (2 * width, 2 * height))
            image = cv2.resize(region, (width, height), interpolation=cv2.INTER_AREA)
            origin = transform(np.array([left, top]) + (step - 1) / 2, matrix)
            matrix = np.column_stack([matrix[:, :2] * step, origin])
    return cv2.warpAffine(image, matrix, size, flags=cv2.INTER_LINEAR, borderMode=border)
