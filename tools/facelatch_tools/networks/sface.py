"""Converts SFace into two trunks, 8-bit and float, and the dense head that they share."""

from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from facelatch.face.view import STANDARD_SIDE
from facelatch.matching.embedding import Lengths, Network, Variant
from facelatch.numeric.arrays import Array
from facelatch_tools.assets import SFACE, fetch
from facelatch_tools.networks.integer import integer_chain, integer_dense
from facelatch_tools.networks.layers import Conv, batch_norm
from facelatch_tools.networks.lite import LiteGraph
from facelatch_tools.networks.packed import PackedEmbedding
from facelatch_tools.weights import SFACE_ID

RANGES = "sface_ranges.npz"

#: The gain and offset that take pixels to what the float trunk expects.
PIXEL_SCALING = (1 / 128, -127.5 / 128)

_INT8, _FLOAT = "embedding/trunk_int8.onnx", "embedding/trunk_float.tflite"
_HEAD = "embedding/head.onnx"
NETWORK = Network(
    side=STANDARD_SIDE,
    size=128,
    variants={
        "int8": Variant([_INT8, _HEAD], "BGRA"),
        "float": Variant([_FLOAT, _HEAD], "BGR", scaling=PIXEL_SCALING),
    },
    # A clear face gives about 12.7, and an inverted one 7.6.
    lengths=Lengths(to_match=7.5, to_enrol=9.3, weak=10.5, strong=12.0, slope=0.06),
)
_NOTICE = """\
SFace
    By Yaoyao Zhong and others, from OpenCV Zoo: https://github.com/opencv/opencv_zoo
    Changed: batch norms folded in, weights rounded, and written again for ONNX Runtime and LiteRT.
"""
_FEATURE_SIDE = 7


@dataclass(frozen=True)
class SFace:
    """The network with its batch norms folded away, taking BGR from -1 to 1."""

    trunk: list[Conv]
    head: Conv


def packed() -> PackedEmbedding:
    network = read_sface()
    with (files("facelatch_models") / RANGES).open("rb") as file:
        stored = np.load(file)["ranges"]
    ends = np.cumsum([len(layer.bias) for layer in network.trunk])
    ranges = np.split(stored, ends[:-1], axis=1)
    extremes = ranges[-1][:2].astype(np.float64)
    features = np.maximum(extremes, 0) + network.trunk[-1].slopes * np.minimum(extremes, 0)
    parts = {
        _INT8: integer_chain(network.trunk, ranges, STANDARD_SIDE),
        _FLOAT: float_trunk(network.trunk),
        # Two thirds of the weights, each used once: memory sets its speed, so 8 bits always win.
        _HEAD: integer_dense(network.head, min(features.min(), 0), features.max()),
    }
    return PackedEmbedding(SFACE_ID, NETWORK, parts, _NOTICE)


def float_trunk(layers: list[Conv], tapped: bool = False) -> bytes:
    """The trunk. If `tapped`, its outputs are instead every layer's values before the PReLU."""
    graph = LiteGraph(STANDARD_SIDE)
    tensor, taps = graph.input, []
    for layer in layers:
        taps.append(graph.conv(tensor, layer))
        tensor = graph.prelu(taps[-1], layer.slopes)
    return graph.to_bytes(*taps) if tapped else graph.to_bytes(tensor)


def plain_sface() -> onnx.ModelProto:
    """The makers' network with plain float weights. No runtime loads the file as published."""
    model = onnx.load_from_string(fetch(SFACE))
    graph = model.graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            levels, scales, zeros = (values[name] for name in node.input)
            blocks = levels.reshape(*scales.shape, -1).astype(np.float32)
            restored = (blocks - zeros[..., None]) * scales[..., None]
            values[node.output[0]] = restored.reshape(levels.shape)
        elif node.op_type == "Reshape":
            values[node.output[0]] = values[node.input[0]].reshape(values[node.input[1]])
        else:
            nodes.append(node)
    used = sorted({name for node in nodes for name in node.input} & values.keys())
    constants = [numpy_helper.from_array(values[name], name) for name in used]
    inputs = [entry for entry in graph.input if entry.name == "data"]
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, inputs, graph.output, constants))
    return model


def read_sface() -> SFace:
    graph = plain_sface().graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

    def each(operator: str) -> list[tuple[list[Array], dict[str, Any]]]:
        return [
            (
                [values[name] for name in node.input[1:]],
                {entry.name: onnx.helper.get_attribute_value(entry) for entry in node.attribute},
            )
            for node in graph.node
            if node.op_type == operator
        ]

    *norms, before_head, after_head = (
        batch_norm(gamma, beta, mean, variance, options["epsilon"])
        for (gamma, beta, mean, variance), options in each("BatchNormalization")
    )
    trunk = [
        Conv.of(weights, options["strides"][0], slopes).then(*norm)
        for ([weights], options), norm, ([slopes], _) in zip(
            each("Conv"), norms, each("PRelu"), strict=True
        )
    ]
    trunk[0] = replace(trunk[0], weights=trunk[0].weights[..., ::-1])  # RGB to BGR
    [([weights, bias], _)] = each("Gemm")
    head = Conv.of(weights.reshape(len(bias), -1, _FEATURE_SIDE, _FEATURE_SIDE))
    return SFace(trunk, replace(head, bias=bias).after(*before_head).then(*after_head))
