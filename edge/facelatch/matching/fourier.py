"""The low band of the Fourier transform in integers (Chen et al., eqs. 1 and 2)."""

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching import waves
from facelatch.matching.fixed_point import Constants, Ops, Value, quantised
from facelatch.numeric.arrays import Array

#: The band's edge in cycles a face: the same wavelength across and down.
ACROSS, DOWN = 12, 15
FRACTION_BITS = 5

_, _MIRRORED, _V, _U = np.indices((2, 2, DOWN + 1, ACROSS + 1))
# The mean and the conjugates of other coefficients say nothing new, and make scatter singular.
_KEPT = np.flatnonzero(np.where(_MIRRORED, (_U > 0) & (_V > 0), _U + _V > 0))
COEFFICIENTS = len(_KEPT)


def low_band(ops: Ops, image: Value, constants: Constants) -> Value:
    """One row: the real parts and then the imaginary ones."""
    down, across = constants["fourier_down"], constants["fourier_across"]
    parts = waves.responses(ops, image, down, across, FRACTION_BITS)
    return ops.reshape(ops.rows(parts, _KEPT), (1, -1))


def design() -> dict[str, Array]:
    def basis(length: int, cycles: int) -> Array:
        phase = -2 * np.pi * np.outer(np.arange(cycles + 1), np.arange(length)) / length
        return quantised(2**waves.KERNEL_BITS / length * np.array([[np.cos(phase), np.sin(phase)]]))

    return {
        "fourier_across": basis(WIDTH, ACROSS).transpose(0, 3, 1, 2).copy(),
        "fourier_down": basis(HEIGHT, DOWN),
    }
