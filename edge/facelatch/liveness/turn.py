"""How far a head is turned, by a measure that no flat picture changes by tilting."""

from facelatch.face.view import View

#: The change of nose offset that answers a prompt: a turn of about 17 degrees.
FULL_TURN = 0.16


def nose_offset(view: View) -> float:
    """How far the nose tip lies to the picture's right of the midline, in eye distances.

    The eyes and mouth are the axes, so any affine warp of the picture leaves it as it was.
    """
    eye, other_eye, nose, corner, other_corner = (complex(*p) for p in view.points.tolist())
    bridge = (eye + other_eye) / 2
    midline = (corner + other_corner) / 2 - bridge
    return ((nose - bridge) / midline).imag / ((other_eye - eye) / midline).imag


def turn_from(start: float, offset: float) -> float:
    """1 for a full turn to the visitor's left, -1 to their right.

    Someone who starts a little to one side may straighten up, so the first half of the way back
    to the midline does not count.
    """
    low, high = sorted((start, start / 2))
    return (offset - min(max(offset, low), high)) / FULL_TURN
