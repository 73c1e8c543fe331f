"""Filtering with plane waves as two small matrix products, for Gabor and Fourier alike.

A wave under a round window is the product of one across and one down. Two waves that are mirror
images share all four products of their cosines and sines, so each pair costs as much as one.
"""

import numpy as np

from facelatch.matching.fixed_point import Ops, Value
from facelatch.numeric.arrays import Array

#: One-dimensional kernels have an absolute sum of at most two to this power.
KERNEL_BITS = 11
_BETWEEN_BITS = 7

# From (down, across) = (cos cos, cos sin, sin cos, sin sin), by the angle-sum rules.
_TO_COMPLEX = np.array([[1, 0, 0, -1], [1, 0, 0, 1], [0, 1, 1, 0], [0, -1, 1, 0]], np.int8)


def responses(ops: Ops, strips: Value, down: Array, across: Array, fraction_bits: int) -> Value:
    """Real and imaginary parts, for each wave and its mirror image: 2 x 2 x waves x rows x columns.

    `strips` holds one or more horizontal strips of a picture, side by side. `down` is
    waves x 2 x kernels x a strip's height, and each of its kernels gives a row for each strip.
    `across` is waves x the picture's width x 2 x columns. An axis of two holds the cosine and the
    sine. The result is flat, and has `fraction_bits` binary places.
    """
    waves, width, _, columns = across.shape
    half = ops.rescale(ops.matmul(down.reshape(-1, down.shape[-1]), strips), _BETWEEN_BITS)
    products = ops.matmul(ops.reshape(half, (waves, -1, width)), across.reshape(waves, width, -1))
    products = ops.transpose(ops.reshape(products, (waves, 2, -1, 2, columns)), (1, 3, 0, 2, 4))
    parts = ops.matmul(_TO_COMPLEX, ops.reshape(products, (4, -1)))
    return ops.reshape(ops.rescale(parts, 2 * KERNEL_BITS - _BETWEEN_BITS - fraction_bits), (-1,))
