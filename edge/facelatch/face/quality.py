"""Whether a face is good enough to judge, and if not, why."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from facelatch.face.condition import Condition, condition_of
from facelatch.face.landmarks import Face
from facelatch.face.pose import head_angles
from facelatch.face.view import EYES, MOUTH, STANDARD_POINTS, View
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason


class Limits(NamedTuple):
    eye_distance: float
    resolution: float
    tones: int
    proportions: tuple[float, float]
    brightness: float
    glare: float
    sharpness: float
    yaw: float
    pitch: float
    obstructed: float
    unfit: float


MATCHING = Limits(
    eye_distance=20, brightness=25, glare=0.6, sharpness=0.195, yaw=42, pitch=38,
    obstructed=0.8, unfit=0.97, resolution=12, tones=9, proportions=(0.55, 2.0),
)  # fmt: skip
# A poor enrolment weakens every later visit, so it is held to more.
ENROLMENT = Limits(
    eye_distance=24, brightness=35, glare=0.4, sharpness=0.22, yaw=35, pitch=32,
    obstructed=0.4, unfit=0.7, resolution=14, tones=10, proportions=(0.7, 1.42),
)  # fmt: skip
# Of `View.room`. Faces that are cut off alike look alike, so with less than this a stranger who
# stood in the same place could match.
_ROOM_TO_ENROL = (0.33, 0.47, 0.33, 0.3)

# Brows to lower lip and cheek to cheek, at the standard scale: no hair and no background.
_INNER_POINTS, _INNER_SIZE = STANDARD_POINTS - [28, 40], (56, 60)


@dataclass(frozen=True)
class Quality:
    eye_distance: float
    #: How many different pixels lie between the eyes. Far fewer in a picture of enlarged blocks.
    resolution: float
    #: How many of 16 steps from its darkest grey to its lightest are in use. Posterised faces
    #: have few, and look alike.
    tones: int
    #: From the eyes to the mouth, in eye distances. A stretched picture gives an odd figure.
    proportion: float
    #: The grey level, 0 to 255, that the brightest quarter of the face reaches.
    brightness: float
    #: The share of the face that is burnt out to white.
    glare: float
    #: Fine detail as a share of coarse detail.
    sharpness: float
    yaw: float
    pitch: float
    whole: bool
    #: Whether the picture also shows the brows, the cheeks and some of the chin.
    framed: bool
    condition: Condition

    @property
    def reason(self) -> Reason | None:
        """Why the face cannot be matched, or None if it can."""
        return self._fault(MATCHING)

    @property
    def enrolment_reason(self) -> Reason | None:
        return self._fault(ENROLMENT) or (None if self.framed else Reason.COVERED)

    @property
    def score(self) -> float:
        """From 0 to 1, for choosing the best of several views."""
        parts = (
            self.eye_distance / 45,
            self.brightness / 90,
            self.sharpness / 0.33,
            1 - self.glare,
        )
        facing = np.cos(np.radians([self.yaw, self.pitch])).prod() ** 2
        return float(np.minimum(parts, 1).prod() * facing)

    def _fault(self, limits: Limits) -> Reason | None:
        condition = self.condition
        facing = abs(self.yaw) <= limits.yaw and abs(self.pitch) <= limits.pitch
        shortest, longest = limits.proportions
        inverted = condition.likeliest_fault is Reason.UPSIDE_DOWN
        unobstructed = condition.obstructed <= limits.obstructed
        # In the order in which they are worth telling. An inverted face's angles mean nothing.
        checks = (
            (Reason.TOO_SMALL, self.eye_distance >= limits.eye_distance),
            (Reason.COVERED, self.whole),
            (Reason.TOO_DARK, self.brightness >= limits.brightness),
            (Reason.TOO_BRIGHT, self.glare <= limits.glare),
            (Reason.UPSIDE_DOWN, unobstructed or not inverted),
            (Reason.TURNED, facing),
            (condition.likeliest_fault, unobstructed),
            (Reason.BLURRED, self.sharpness >= limits.sharpness),
            (Reason.POOR_PICTURE, self.resolution >= limits.resolution),
            (Reason.POOR_PICTURE, self.tones >= limits.tones),
            (Reason.POOR_PICTURE, shortest <= self.proportion <= longest),
            (condition.likeliest_fault, condition.unfit <= limits.unfit),
        )
        return next((reason for reason, passed in checks if not passed), None)


def assess(view: View) -> Quality:
    """Measure a face. One given by five points alone is taken to face the camera."""
    inner = view.aligned(_INNER_POINTS, _INNER_SIZE)
    grey = cv2.cvtColor(inner, cv2.COLOR_BGR2GRAY)
    levels = np.bincount(grey.ravel(), minlength=256).cumsum() / grey.size
    # Band-pass differences, because sensor noise would pass for detail in the raw pixels.
    fine, middle, coarse = (
        cv2.GaussianBlur(grey.astype(np.float32), (0, 0), sigma) for sigma in (0.8, 1.4, 4)
    )
    yaw, pitch = head_angles(view) if isinstance(view, Face) else (0.0, 0.0)
    eyes, mouth = view.points[EYES].mean(axis=0), view.points[MOUTH].mean(axis=0)
    rows = _sampled_rows(view)
    return Quality(
        eye_distance=view.eye_distance,
        resolution=_resolution(rows, view.eye_distance),
        tones=_tones(rows),
        proportion=float(np.linalg.norm(mouth - eyes)) / view.eye_distance,
        brightness=float(np.searchsorted(levels, 0.75)),
        glare=float(1 - levels[249]),
        sharpness=cv2.norm(fine, middle) / (cv2.norm(middle, coarse) + 1),
        yaw=yaw,
        pitch=pitch,
        whole=view.is_whole,
        framed=bool((view.room >= _ROOM_TO_ENROL).all()),
        condition=condition_of(view),
    )


def _sampled_rows(view: View) -> Image:
    """Some rows of the picture's own pixels, from eyes to mouth. A warp would blend them."""
    low, high = np.maximum([view.points.min(axis=0), view.points.max(axis=0)], 0).astype(int)
    return view.image[low[1] : high[1] : (high[1] - low[1]) // 32 + 1, low[0] : high[0] + 1, 1]


def _resolution(rows: Image, eye_distance: float) -> float:
    """From how evenly the changes between neighbours are spread over the face's columns."""
    changes = abs(np.diff(rows.astype(np.float32))).sum(axis=0)
    share = changes.sum() ** 2 / (len(changes) * (changes @ changes) + 1)
    return float(share * eye_distance)


def _tones(rows: Image) -> int:
    if not rows.size:
        return 0
    ranked = np.sort(rows, axis=None)
    middle = ranked[ranked.size // 50 : ranked.size - ranked.size // 50].astype(np.int32)
    steps = (middle - middle[0]) * 16 // (middle[-1] - middle[0] + 1)
    return int((np.bincount(steps) > middle.size / 200).sum())
