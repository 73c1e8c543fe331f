"""Made-up covers and camera faults, of the kinds that make strangers look alike.

Each cover and fault takes a face and a random generator, and returns a picture of that size.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from facelatch.face.view import STANDARD_POINTS, View, similarity, transform
from facelatch.numeric.arrays import Array, Image


def mask(view: View, random: Generator) -> Image:
    """A mask, scarf or hand over the nose and mouth."""
    top, side, reach = random.uniform([56, 58, 32], [69, 78, 58])
    bottom = random.uniform(104, 135)
    if random.random() < 0.3:
        side = top
    right = [(0, top), (reach, side), (reach, bottom - random.uniform(0, 20)), (0, bottom)]
    outline = [(56 + x, y) for x, y in right] + [(56 - x, y) for x, y in right[::-1]]
    return _covered(view, [np.array(outline)], random)


def eye_cover(view: View, random: Generator) -> Image:
    """Dark glasses, a band, or a hat pulled down over the eyes."""
    across, down = random.uniform([14, 9], [20, 16])
    if random.random() < 0.5:
        lenses = [_oval(eye, across, down, 1) for eye in STANDARD_POINTS[:2]]
        return _covered(view, [*lenses, _box(45, 46, 67, 50)], random, random.choice([0.2, 1]))
    return _covered(view, [_box(8, random.choice([52 - down, -10]), 104, 52 + down)], random)


def dark_glasses(view: View, random: Generator) -> Image:
    """Through which the eyes still show faintly."""
    across, down = random.uniform([15, 9], [20, 15])
    lenses = [_oval(eye, across, down, random.uniform(0.3, 1)) for eye in STANDARD_POINTS[:2]]
    return _overlaid(view, lenses, view.image * random.uniform(0.05, 0.28), random)


def brow_cover(view: View, random: Generator) -> Image:
    """A hat that hides the eyebrows."""
    edge = random.uniform(44, 48)
    droop = edge + random.uniform(0, 8)
    outline = [(-10, -30), (122, -30), (122, droop), (80, edge), (32, edge), (-10, droop)]
    return _covered(view, [np.array(outline)], random, random.choice([0.2, 1]))


def hood(view: View, random: Generator) -> Image:
    """It leaves only the eyes, the nose and the mouth."""
    across, top, bottom = random.uniform([26, 38, 97], [33, 46, 106])
    opening = _oval((56, (top + bottom) / 2), across, (bottom - top) / 2, random.uniform(0.2, 0.7))
    cloth = _pixels(random.choice([0.2, 1]) * _cloth(view, random))
    return _overlaid(View(cloth, view.points), [opening], view.image, random)


def side_cover(view: View, random: Generator) -> Image:
    """Something in front of one half of the face."""
    edge = random.uniform(48, 66)
    box = _box(-10, -10, edge, 130) if random.random() < 0.5 else _box(112 - edge, -10, 122, 130)
    return _covered(view, [box], random)


def grain(view: View, random: Generator, strength: float) -> Image:
    """Sensor noise, in specks of up to a twentieth of the eye distance."""
    height, width = view.image.shape[:2]
    speck = max(view.eye_distance / random.uniform(20, 70), 1)
    shape = (int(height / speck), int(width / speck), random.choice([1, 3]))
    noise = cv2.resize(random.standard_normal(shape, np.float32), (width, height))
    return _pixels(view.image + 70 * strength * noise.reshape(height, width, -1))


def blocks(view: View, random: Generator, strength: float) -> Image:
    """Too few pixels, enlarged again."""
    zoom = min(40 * 0.15**strength / view.eye_distance, 1)
    small = cv2.resize(view.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    method = int(random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    return cv2.resize(small, view.image.shape[1::-1], interpolation=method)


def compression(view: View, random: Generator, strength: float) -> Image:
    zoom = min(random.uniform(22, 60) / view.eye_distance, 1)
    small = cv2.resize(view.image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, round(60 * 0.03**strength)])[1]
    return cv2.resize(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)), view.image.shape[1::-1])


def smear(view: View, random: Generator, strength: float) -> Image:
    """Motion or a misted lens, with the slight noise that can pass for sharpness."""
    length = 2 * int(0.22 * strength * view.eye_distance) + 3
    kernel = np.zeros((length, length), np.float32)
    way = length / 2 * np.exp(1j * random.uniform(0, np.pi)) * np.array([-1, 1])
    start, end = ((int(length / 2 + z.real), int(length / 2 + z.imag)) for z in way)
    cv2.line(kernel, start, end, (1,), int(random.choice([1, length // 2])))
    smeared = cv2.filter2D(view.image, -1, kernel / kernel.sum())
    if random.random() < 0.4:
        smeared = cv2.GaussianBlur(view.image, (0, 0), length / 3.5)
    return grain(View(smeared, view.points), random, random.uniform(0, 0.2))


def few_levels(view: View, random: Generator, strength: float) -> Image:
    """Too few grey levels, as when a black picture is brightened."""
    step = 8 * 14**strength
    return _pixels(np.floor(view.image / step + random.random()) * step)


#: Faults whose `strength` runs from harmless at 0 to ruinous at 1.
FAULTS = (grain, blocks, compression, smear, few_levels)


COVERS = (mask, eye_cover, dark_glasses, brow_cover, hood, side_cover)


def any_kind(view: View, random: Generator) -> View:
    """A cover, a picture of the wrong shape, or a fault at a strength that is just bearable."""
    draw = random.random()
    if draw < 0.15:
        factor = random.uniform(1.3, 1.8) ** random.choice([-1, 1])
        return View(cv2.resize(view.image, None, fx=1, fy=factor), view.points * [1, factor])
    if draw < 0.4:
        return View(COVERS[random.integers(len(COVERS))](view, random), view.points)
    fault = FAULTS[random.integers(len(FAULTS))]
    return View(fault(view, random, random.uniform(0.45, 0.85)), view.points)


def _oval(centre: ArrayLike, across: float, down: float, roundness: float) -> Array:
    """An ellipse at a `roundness` of 1, and nearly a rectangle near 0."""
    angles = np.linspace(0, 2 * np.pi, 32)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(np.sign(circle) * abs(circle) ** roundness * [across, down] + centre)


def _box(left: float, top: float, right: float, bottom: float) -> Array:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _covered(view: View, outlines: list[Array], random: Generator, gain: float = 1) -> Image:
    return _overlaid(view, outlines, gain * _cloth(view, random), random)


def _overlaid(view: View, outlines: list[Array], fill: Array, random: Generator) -> Image:
    """`outlines` are drawn where they would lie on a face at the standard points."""
    back = similarity(STANDARD_POINTS + random.normal(0, 1, (5, 2)), view.points)
    cover = np.zeros(view.image.shape[:2], np.float32)
    for outline in outlines:
        cv2.fillPoly(cover, [transform(outline, back).astype(np.int32)], (1,))
    share = cv2.GaussianBlur(cover, (0, 0), random.uniform(0.3, 1.5))[..., None]
    return _pixels(view.image * (1 - share) + fill * share)


def _cloth(view: View, random: Generator) -> Array:
    """Any colour, often the face's own; plain, folded, striped or patterned."""
    height, width = view.image.shape[:2]
    skin = np.median(view.aligned(STANDARD_POINTS - [40, 50], (32, 30)), axis=(0, 1))
    colours = (skin, random.uniform(0, 255, 3), np.full(3, random.uniform(0, 255)))
    cells = np.maximum(random.uniform(0.5, 9, 2) ** 1.3 * width / view.eye_distance / 2, 1)
    if random.random() < 0.4:
        cells[random.integers(2)] = 1
    pattern = random.standard_normal((*cells.astype(int), random.choice([1, 3])), np.float32)
    method = int(random.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    woven = cv2.resize(pattern, (width, height), interpolation=method).reshape(height, width, -1)
    cloth: Array = colours[random.integers(3)] + random.choice([0, 4, 12, 25, 60]) * woven
    return cloth.clip(0, 255)


def _pixels(values: Array) -> Image:
    return values.clip(0, 255).round().astype(np.uint8)
