"""Renders what two cameras side by side see of a head, or of a picture on a sheet."""

import math
import random
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator

from facelatch.face.landmarks import Face
from facelatch.face.view import NOSE, transform, warp
from facelatch.liveness.geometry import Geometry
from facelatch.numeric.arrays import Array, Image
from facelatch_tools.simulation.stage import HEIGHT, WIDTH

#: In pixels: a lens that sees 53 degrees across.
FOCAL_LENGTH = 640.0
EYE_METRES, _FACE_RADIUS_METRES = 0.063, 0.053
#: Depth is worked out for every so many pixels, and spread between.
_STEP = 4
_Y, _X = (np.indices((HEIGHT // _STEP, WIDTH // _STEP)) + 0.5) * _STEP - 0.5
_ROWS, _COLUMNS = np.indices((HEIGHT, WIDTH), np.float32)
_RING_POINTS = 24

SHEETS = ("flat", "curved", "folded", "creased", "conical")


class Rig(NamedTuple):
    #: Metres from the first camera to the second, which is on its right if this is positive.
    baseline: float = 0.1
    #: Degrees by which the second camera points to the right, points down, and is rolled.
    aim: tuple[float, float, float] = (0.0, 0.0, 0.0)

    def second_camera(self, depth: Array) -> Callable[[Image], Image]:
        """What turns the first camera's picture into the second's, given its depth in metres."""
        lands = _X - FOCAL_LENGTH * self.baseline / depth
        # Whatever lands behind a nearer part is hidden by it.
        if self.baseline > 0:
            lands = np.minimum.accumulate(lands[:, ::-1], axis=1)[:, ::-1]
        else:
            lands = np.maximum.accumulate(lands, axis=1)
        shifts = np.array([np.interp(_X[0], row, _X[0] - row) for row in lands], np.float32)
        sources = np.dstack([_COLUMNS + cv2.resize(shifts, (WIDTH, HEIGHT)), _ROWS])
        lens = np.array([[FOCAL_LENGTH, 0, WIDTH / 2], [0, FOCAL_LENGTH, HEIGHT / 2], [0, 0, 1]])
        right, down, roll = np.radians(self.aim)
        turn = lens @ cv2.Rodrigues(np.array([down, -right, roll]))[0] @ np.linalg.inv(lens)

        def view(picture: Image) -> Image:
            edge = cv2.BORDER_REPLICATE
            level = cv2.remap(picture, sources, None, cv2.INTER_LINEAR, None, edge)
            return cv2.warpPerspective(level, turn, (WIDTH, HEIGHT), borderMode=edge)

        return view

    def geometry(self) -> Geometry:
        """What a perfect set-up would learn, for a rig whose cameras point the same way."""
        nearness = -self.baseline / _FACE_RADIUS_METRES
        return Geometry([0, nearness, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0, 0])

    def between(self, metres: float) -> tuple[float, float]:
        """Where in the first picture a face is when it stands midway between the cameras."""
        return 0.5 + FOCAL_LENGTH * self.baseline / metres / WIDTH / 2, 0.5


def placed(face: Face, metres: float, at: tuple[float, float] = (0.5, 0.5)) -> Face:
    """The face as large as a head looks from that far, at those shares of the picture."""
    zoom = FOCAL_LENGTH * EYE_METRES / metres / face.eye_distance
    shift = np.multiply(at, (WIDTH, HEIGHT)) - zoom * face.box.centre
    matrix = np.column_stack([zoom * np.eye(2), shift])
    mesh = np.column_stack([transform(face.mesh[:, :2], matrix), zoom * face.mesh[:, 2]])
    picture = warp(face.image, matrix, (WIDTH, HEIGHT))
    return Face(picture, transform(face.points, matrix), mesh, face.presence)


def head_depth(face: Face, metres: float) -> Array:
    """The distance of each part of a head, from its face mesh, before a wall close behind it."""
    box = face.box
    around = np.linspace(0, 2 * np.pi, _RING_POINTS, endpoint=False)
    ring = box.centre + np.column_stack([box.width * np.cos(around), box.height * np.sin(around)])
    back = face.mesh[:, 2].max()
    surface = LinearNDInterpolator(
        np.vstack([face.mesh[:, :2], ring]),
        np.append(face.mesh[:, 2], np.full(_RING_POINTS, back)),
        fill_value=back,
    )
    depth: Array = metres * (1 + surface(_X, _Y) / FOCAL_LENGTH)
    return depth


def sheet_depth(face: Face, metres: float, shape: str, chance: random.Random) -> Array:
    """The distances of a slanted sheet, bent towards the cameras at the nose, in any direction."""
    x, y = (
        (_X - face.points[NOSE, 0]) / face.eye_distance,
        (_Y - face.points[NOSE, 1]) / face.eye_distance,
    )
    angle = chance.choice((0, math.pi / 2, chance.uniform(0, math.pi)))
    across = x * math.cos(angle) + y * math.sin(angle)
    along = y * math.cos(angle) - x * math.sin(angle)
    steepness = math.tan(math.radians(chance.uniform(10, 45)))
    apex = chance.uniform(1.5, 3)
    bend = {
        "flat": 0 * across,
        "curved": np.minimum(across**2, 2 * np.abs(across)),
        "folded": np.abs(across - chance.uniform(-0.1, 0.1)),
        # Three folds that raise a ridge as wide as a nose.
        "creased": np.minimum(np.abs(across), chance.uniform(0.25, 0.5)),
        "conical": apex * (np.hypot(across, along + apex) - (along + apex)),
    }[shape]
    slant = chance.uniform(-0.5, 0.5) * x + chance.uniform(-0.3, 0.3) * y
    behind = (steepness * bend + slant) * face.eye_distance / FOCAL_LENGTH
    # A straight line in space is straight in the picture and in one over the distance.
    depth: Array = metres / np.clip(1 - behind, 0.6, 1.4)
    return depth
