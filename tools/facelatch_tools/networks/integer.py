"""Writes a chain of convolutions as an 8-bit ONNX graph.

ONNX Runtime has no 8-bit PReLU, and leaving 8 bits for each one costs more than the convolutions.
So it is written as `Max(x, slope * x)`, the product being a 1 x 1 depthwise convolution.

Every tensor has a scale of one. What a step is worth differs by channel, and is folded into the
weights on either side, so each channel fills its 256 levels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from onnx import TensorProto

from facelatch.numeric.arrays import Array
from facelatch_tools.graph.builder import OnnxGraph
from facelatch_tools.networks.layers import Conv, quantise

# Without VNNI, x86 sums pairs of products in 16 bits, which larger weights would saturate.
_DENSE_LIMIT = 63
_DEPTHWISE_LIMIT = 127
_MID_GREY = 128
_SLIGHT_SLOPE = 0.02


@dataclass(frozen=True)
class Levels:
    """An 8-bit tensor: a channel's value is `step * (level - zero)`."""

    name: str
    steps: Array
    zero: int
    #: The channels' usual values, over which the next layer's rounding errors are cancelled.
    means: Array


def integer_chain(layers: Sequence[Conv], ranges: Sequence[Array], side: int) -> bytes:
    """From 8-bit pixels, taken as -1 to 1, to the last layer's floats; channels come last in both.

    Pixels have a fourth channel that is ignored: ONNX Runtime's quick kernels take fours.
    A layer's range has three rows over its channels: the lowest and highest values before the
    PReLU, and the mean after it.
    """
    graph = OnnxGraph(TensorProto.UINT8, [1, side, side, 4])
    pixels = graph.apply("Transpose", graph.input, perm=[0, 3, 1, 2])
    tensor = Levels(pixels, np.full(4, 1 / _MID_GREY), _MID_GREY, np.zeros(4))
    # The true middle of the pixels is half a level below the zero point.
    first = layers[0].after(np.ones(3), 0.5 / _MID_GREY)
    first = replace(first, weights=np.pad(first.weights, [(0, 0), (0, 0), (0, 0), (0, 1)]))
    for layer, limits in zip([first, *layers[1:]], ranges, strict=True):
        tensor = _unit(graph, tensor, layer, limits)
    levels = graph.apply("Transpose", tensor.name, perm=[0, 2, 3, 1])
    values = graph.apply("DequantizeLinear", levels, np.float32(1), np.uint8(tensor.zero))
    return graph.to_bytes(graph.apply("Mul", values, tensor.steps.astype(np.float32)))


def integer_dense(layer: Conv, low: float, high: float) -> bytes:
    """A layer that sees its whole input, from floats between `low` and `high` to floats."""
    step = (high - low) / 255
    zero = np.uint8(round(-low / step))
    weights, steps = quantise(layer.weights.reshape(len(layer.bias), -1), _DENSE_LIMIT)
    graph = OnnxGraph(TensorProto.FLOAT, [1, *layer.weights.shape[1:]])
    features = graph.apply("Flatten", graph.input)
    levels = graph.apply("QuantizeLinear", features, np.float32(step), zero)
    sums = graph.apply("MatMulInteger", levels, weights.T, zero)
    values = graph.apply("Cast", sums, to=TensorProto.FLOAT)
    values = graph.apply("Mul", values, (steps * step).astype(np.float32))
    return graph.to_bytes(graph.apply("Add", values, layer.bias.astype(np.float32)))


def _unit(graph: OnnxGraph, source: Levels, layer: Conv, limits: Array) -> Levels:
    assert layer.slopes is not None
    low, high, means = limits.astype(np.float64)
    # Max needs a slope of at most 1. Above that, PReLU(x) = -slope * PReLU'(-x) with 1 / slope.
    steep = layer.slopes > 1
    slopes = np.where(steep, 1 / np.maximum(layer.slopes, 1), layer.slopes)
    below = np.maximum(np.where(steep, high, -low), 0)
    above = np.maximum(np.where(steep, -low, high), 0)
    steps, zero = _spread(below, np.maximum(above, -slopes * below), slopes)

    linear = _conv(graph, source, layer.then(np.where(steep, -1, 1) / steps), zero)
    scaled = Conv(slopes.reshape(-1, 1, 1, 1), np.zeros(len(slopes)))
    leak = _conv(graph, Levels(linear, np.ones(len(slopes)), zero, 0 * means), scaled, zero)
    steps = steps * np.where(steep, -layer.slopes, 1)
    return Levels(graph.apply("Max", linear, leak), steps, zero, means)


def _spread(below: Array, above: Array, slopes: Array) -> tuple[Array, int]:
    """The zero point, and with it each channel's step, that loses least over the whole layer."""
    # A channel that hardly leaks can be cut off below at little cost.
    below = below * np.minimum(np.abs(slopes) / _SLIGHT_SLOPE, 1)
    zeros = np.arange(1, 255)[:, None]
    steps = np.maximum(np.maximum(below / zeros, above / (255 - zeros)), 1e-6)
    best = int(np.log(steps).sum(axis=1).argmin())
    return steps[best], best + 1


def _conv(graph: OnnxGraph, source: Levels, layer: Conv, zero: int) -> str:
    layer = layer.after(source.steps)
    limit = _DEPTHWISE_LIMIT if layer.depthwise else _DENSE_LIMIT
    # A channel that is nearly all bias still has to fit its 32-bit sum.
    weights, steps = quantise(layer.weights, limit, np.abs(layer.bias) / 2**30 + 1e-12)
    errors = Conv(layer.weights - weights * steps[:, None, None, None], layer.bias)
    bias = errors.after(np.ones(len(source.steps)), source.means / source.steps).bias
    return graph.apply(
        "QLinearConv",
        *(source.name, np.float32(1), np.uint8(source.zero)),
        *(weights.transpose(0, 3, 1, 2), steps.astype(np.float32), np.zeros(len(steps), np.int8)),
        *(np.float32(1), np.uint8(zero), np.rint(bias / steps).astype(np.int32)),
        group=len(weights) if layer.depthwise else 1,
        pads=[layer.padding] * 4,
        strides=[layer.stride] * 2,
    )
