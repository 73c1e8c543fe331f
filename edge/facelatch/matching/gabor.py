"""Forty Gabor filters in integers (Chen et al., eqs. 3 and 4)."""

from collections.abc import Sequence

import numpy as np

from facelatch.face.frontal import HEIGHT, WIDTH
from facelatch.matching import waves
from facelatch.matching.fixed_point import Constants, Ops, Value, quantised
from facelatch.numeric.arrays import Array

SCALES, ORIENTATIONS = 5, 8
FILTERS = SCALES * ORIENTATIONS
K_MAX, SPACING, SIGMA = np.pi / 2, np.sqrt(2), 1.2 * np.pi

#: Responses have this many binary places, and each part of one is clipped to `PART_LIMIT`.
FRACTION_BITS, PART_LIMIT = 4, 255
MAX_ENERGY = 2 * PART_LIMIT**2

# Orientations past the upright one are the mirror images of those before it.
_DISTINCT = ORIENTATIONS // 2 + 1
# ONNX Runtime is several times quicker at this product than at a sum down two rows.
_ADD_BOTH = np.ones((1, 2), np.int16)


class Bank:
    """Every orientation of some scales, at the centre of each `stride` x `stride` cell.

    Kernels are `side` pixels square, and see the face mirrored beyond its edges.
    """

    def __init__(
        self, name: str, scales: Sequence[int], stride: int, side: int, sigma: float = SIGMA
    ) -> None:
        self.name, self.scales, self.stride, self.side = name, scales, stride, side
        self.sigma = sigma
        self._strips = self._covered(HEIGHT).T.ravel()
        turn, count = np.arange(ORIENTATIONS), len(scales)
        block = np.arange(count)[:, None] + count * (turn >= _DISTINCT)
        #: Which of the maps in `energies` is each filter's, scale by scale.
        self.order = (block * _DISTINCT + np.minimum(turn, ORIENTATIONS - turn)).ravel()
        samples = HEIGHT * WIDTH // stride**2
        #: The length of `energies`, and where each filter's samples are in it, row by row.
        self.size = 2 * count * _DISTINCT * samples
        self.places = self.order[:, None] * samples + np.arange(samples)

    def energies(self, ops: Ops, image: Value, constants: Constants) -> Value:
        """Squared magnitudes of a lighting-normalised face, as one flat run of maps."""
        strips = ops.reshape(ops.rows(image, self._strips), (self.side, -1))
        down, across = constants[f"{self.name}_down"], constants[f"{self.name}_across"]
        parts = waves.responses(ops, strips, down, across, FRACTION_BITS)
        parts = ops.reshape(ops.clip(parts, -PART_LIMIT, PART_LIMIT), (2, -1))
        return ops.reshape(ops.matmul(_ADD_BOTH, ops.multiply(parts, parts)), (-1,))

    def design(self) -> dict[str, Array]:
        """The constant in eq. 3 is left out: it is under a hundredth, and the face has no mean."""
        frequency = np.repeat(K_MAX / SPACING ** np.array(self.scales), _DISTINCT)[:, None]
        angle = np.tile(np.pi * np.arange(_DISTINCT) / ORIENTATIONS, len(self.scales))[:, None]
        spread, offsets = self.sigma / frequency, (self.side - 1) / 2 - np.arange(self.side)
        window = np.exp(-(offsets**2) / (2 * spread**2)) / (np.sqrt(2 * np.pi) * spread)

        def kernels(share: Array) -> Array:
            phase = frequency * share * offsets
            return quantised(2**waves.KERNEL_BITS * window * [np.cos(phase), np.sin(phase)])

        pixels = self._covered(WIDTH)[..., None] == np.arange(WIDTH)
        across = np.einsum("pwk,ckx->wxpc", kernels(np.cos(angle)), pixels, order="C")
        down = kernels(np.sin(angle)).swapaxes(0, 1)[:, :, None].copy()
        return {f"{self.name}_down": down, f"{self.name}_across": across}

    def _covered(self, length: int) -> Array:
        """For each sample along an axis, the pixels under its kernel."""
        padded = np.pad(np.arange(length), (self.side - self.stride) // 2, "symmetric")
        return np.lib.stride_tricks.sliding_window_view(padded, self.side)[:: self.stride]
