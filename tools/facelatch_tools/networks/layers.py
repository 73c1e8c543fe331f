"""The one kind of layer that the pretrained networks are made of, apart from any file format."""

from dataclasses import dataclass, replace

import numpy as np

from facelatch.numeric.arrays import Array


@dataclass(frozen=True)
class Conv:
    """A convolution, then PReLU if it has slopes. Only 3 x 3 kernels are padded, by one."""

    #: Outputs x height x width x inputs; a depthwise layer has one input for each output.
    weights: Array
    bias: Array
    stride: int = 1
    slopes: Array | None = None

    @staticmethod
    def of(weights: Array, stride: int = 1, slopes: Array | None = None) -> "Conv":
        """From weights in the order of ONNX and PyTorch, where a dense layer has two axes."""
        kernels = weights[:, :, None, None] if weights.ndim == 2 else weights
        kernels = kernels.transpose(0, 2, 3, 1).astype(np.float64)
        flat_slopes = None if slopes is None else slopes.ravel().astype(np.float64)
        return Conv(kernels, np.zeros(len(kernels)), stride, flat_slopes)

    @property
    def depthwise(self) -> bool:
        return bool(self.weights.shape[3] == 1)

    @property
    def padding(self) -> int:
        return int(self.weights.shape[1] == 3)

    def then(self, gain: Array, offset: Array | float = 0.0) -> "Conv":
        """The layer with `gain * y + offset` folded in, by channel, before its PReLU."""
        weights = self.weights * gain[:, None, None, None]
        return replace(self, weights=weights, bias=self.bias * gain + offset)

    def after(self, gain: Array, offset: Array | float = 0.0) -> "Conv":
        """The layer that takes `x` where this one takes `gain * x + offset`, padding apart."""
        shape = (-1, 1, 1, 1) if self.depthwise else (-1,)
        shift = (self.weights * np.reshape(offset, shape)).sum(axis=(1, 2, 3))
        return replace(self, weights=self.weights * gain.reshape(shape), bias=self.bias + shift)


def batch_norm(
    gamma: Array, beta: Array, mean: Array, variance: Array, epsilon: float
) -> tuple[Array, Array]:
    """The gain and offset that a trained batch norm comes to."""
    gain = gamma / np.sqrt(variance.astype(np.float64) + epsilon)
    return gain, beta - mean * gain


def quantise(weights: Array, limit: int, least_step: Array | float = 1e-20) -> tuple[Array, Array]:
    """Integers within `limit` of zero, and the size of a step for each output channel."""
    rows = weights.reshape(len(weights), -1)
    steps = np.maximum(np.abs(rows).max(axis=1) / limit, least_step)
    exact = rows / steps[:, None]
    rounded = np.rint(exact)
    if weights.ndim == 4 and weights.shape[1] == 3:
        rounded = np.clip(_keeping_sums(exact), -limit, limit)
    return rounded.astype(np.int8).reshape(weights.shape), steps


def _keeping_sums(rows: Array) -> Array:
    """Rounds so that each row keeps its sum: an edge filter must stay blind to plain brightness."""
    floors = np.floor(rows)
    ranks = np.argsort(np.argsort(floors - rows, axis=1, kind="stable"), axis=1)
    rounded: Array = floors + (ranks < np.rint((rows - floors).sum(axis=1, keepdims=True)))
    return rounded
