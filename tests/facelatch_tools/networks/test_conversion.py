"""The graph writers, on small random networks, against a plain NumPy convolution."""

import io
import pickle

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from facelatch.numeric.runtime import LiteModel, OnnxModel
from facelatch_tools.networks.checkpoint import read_state
from facelatch_tools.networks.integer import integer_chain, integer_dense
from facelatch_tools.networks.layers import Conv, quantise
from facelatch_tools.networks.lite import LiteGraph

SIDE = 12


def convolve(image, layer):
    size, margin = layer.weights.shape[1], [layer.padding] * 2
    windows = sliding_window_view(np.pad(image, [margin, margin, [0, 0]]), (size, size), (0, 1))
    windows = windows[:: layer.stride, :: layer.stride]
    if layer.depthwise:
        return np.einsum("yxcij,cij->yxc", windows, layer.weights[..., 0]) + layer.bias
    return np.einsum("yxcij,oijc->yxo", windows, layer.weights) + layer.bias


def random_network(seed):
    """Layers with slopes below 0 and above 1, pixels, each layer's ranges, and the right output."""
    random = np.random.default_rng(seed)
    pixels = random.integers(0, 256, (SIDE, SIDE, 3), np.uint8)
    values, layers, ranges = (pixels - 127.5) / 128, [], []
    for shape, stride in [((16, 3, 3, 3), 1), ((16, 3, 3, 1), 2), ((32, 1, 1, 16), 1)]:
        bias, slopes = random.normal(size=shape[0]), random.uniform(-0.8, 1.5, shape[0])
        layers.append(Conv(random.normal(size=shape), bias, stride, slopes))
        linear = convolve(values, layers[-1])
        values = np.where(linear > 0, linear, slopes * linear)
        ranges.append(np.array([linear.min((0, 1)), linear.max((0, 1)), values.mean((0, 1))]))
    return layers, pixels, ranges, values


def error(result, expected):
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("seed", range(8))
def test_both_writers_compute_the_network(seed):
    layers, pixels, ranges, expected = random_network(seed)
    graph = LiteGraph(SIDE)
    tensor = graph.input
    for layer in layers:
        tensor = graph.unit(tensor, layer)
    assert error(LiteModel(graph.to_bytes(tensor))(pixels, 1 / 128, -127.5 / 128), expected) < 0.002
    chain = OnnxModel(integer_chain(layers, ranges, SIDE))
    assert error(chain(np.dstack([pixels, pixels[..., 0]])[None]), expected) < 0.04


def test_no_pair_of_products_can_saturate_16_bits_on_a_processor_without_vnni():
    layers, _, ranges, _ = random_network(0)
    checked = 0
    for data in integer_chain(layers, ranges, SIDE), integer_dense(layers[0], -1, 1):
        model = onnx.load_from_string(data)
        assert (model.ir_version, model.opset_import[0].version) == (8, 13)
        for weights in map(onnx.numpy_helper.to_array, model.graph.initializer):
            if weights.dtype == np.int8 and weights.ndim > 1 and weights.shape[1] > 1:
                assert 2 * 255 * int(np.abs(weights).max()) < 2**15
                checked += 1
    assert checked == 3


def test_the_dense_layer_keeps_its_values():
    random = np.random.default_rng(0)
    layer = Conv(random.normal(size=(8, 7, 7, 16)), random.normal(size=8))
    features = random.uniform(-1, 4, (1, 7, 7, 16)).astype(np.float32)
    expected = (layer.weights * features).sum(axis=(1, 2, 3)) + layer.bias
    assert error(OnnxModel(integer_dense(layer, -1, 4))(features), expected) < 0.03


def test_a_rounded_edge_filter_still_sums_to_zero():
    kernels = np.random.default_rng(0).normal(size=(200, 3, 3, 1))
    kernels -= kernels.mean(axis=(1, 2), keepdims=True)
    integers, steps = quantise(kernels, 127)
    assert not integers.sum(axis=(1, 2, 3)).any()
    assert np.abs(integers - kernels / steps[:, None, None, None]).max() < 1


def test_a_checkpoint_may_name_nothing_but_tensors():
    with pytest.raises(pickle.UnpicklingError, match="BytesIO"):
        read_state(pickle.dumps(io.BytesIO))


def test_the_notice_credits_what_each_profile_holds(classic_bundle, door_bundle):
    classic, door = (b.read("LICENCES.txt").decode() for b in (classic_bundle, door_bundle))
    assert all(word in door for word in ("MediaPipe", "SFace", "Minivision", "END OF TERMS"))
    assert "MediaPipe" in classic
    assert "SFace" not in classic
