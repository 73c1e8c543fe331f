"""Converts the two MiniFASNets of the passive liveness check."""

from dataclasses import replace

from facelatch.liveness.texture import NETS
from facelatch.numeric.arrays import Array
from facelatch_tools.assets import FASNET_NEAR, FASNET_WIDE, fetch
from facelatch_tools.networks.checkpoint import read_state
from facelatch_tools.networks.layers import Conv, batch_norm
from facelatch_tools.networks.lite import LiteGraph

SIDE = 80

_EPSILON = 1e-5
#: Each stage's block that halves the picture, then the name and number of its residual blocks.
_STAGES = (("conv_23", "conv_3", 4), ("conv_34", "conv_4", 6), ("conv_45", "conv_5", 2))

NOTICE = """\
MiniFASNetV2 and MiniFASNetV1SE
    By Minivision: https://github.com/minivision-ai/Silent-Face-Anti-Spoofing
    Changed: batch norms folded in, weights rounded, and written again for LiteRT.
"""


def liveness_parts() -> dict[str, bytes]:
    """The bundle parts that `TextureCheck` runs."""
    return {
        net.part: _Converter(read_state(fetch(source))).convert()
        for net, source in zip(NETS, (FASNET_NEAR, FASNET_WIDE), strict=True)
    }


class _Converter:
    """Builds one network, from BGR pixels in 0 to 255 to its three logits."""

    def __init__(self, state: dict[str, Array]) -> None:
        self._state = {name.removeprefix("module."): values for name, values in state.items()}
        self._graph = LiteGraph(SIDE)

    def convert(self) -> bytes:
        tensor = self._unit(self._unit(self._graph.input, "conv1", stride=2), "conv2_dw")
        for halving, residual, count in _STAGES:
            tensor = self._block(tensor, halving, stride=2)
            for index in range(count):
                change = self._block(tensor, f"{residual}.model.{index}")
                tensor = self._graph.apply("ADD", tensor, change)
        tensor = self._unit(self._unit(tensor, "conv_6_sep"), "conv_6_dw")
        # Nothing bends between the two dense layers, so they are one.
        hidden, classes = self._layer("linear", "bn"), self._state["prob.weight"]
        dense = replace(Conv.of(classes @ hidden.weights[:, 0, 0]), bias=classes @ hidden.bias)
        return self._graph.to_bytes(self._graph.conv(tensor, dense))

    def _block(self, tensor: int, name: str, stride: int = 1) -> int:
        tensor = self._unit(self._unit(tensor, f"{name}.conv"), f"{name}.conv_dw", stride)
        tensor = self._unit(tensor, f"{name}.project")
        gate = f"{name}.se_module"
        return self._excite(tensor, gate) if f"{gate}.fc1.weight" in self._state else tensor

    def _excite(self, tensor: int, name: str) -> int:
        """Squeeze and excitation: the channels' means decide how much of each passes."""
        gate = self._graph.mean(tensor)
        for index, activation in enumerate(("RELU", "LOGISTIC"), 1):
            layer = self._layer(f"{name}.fc{index}", f"{name}.bn{index}")
            gate = self._graph.apply(activation, self._graph.conv(gate, layer))
        return self._graph.apply("MUL", tensor, gate)

    def _unit(self, tensor: int, name: str, stride: int = 1) -> int:
        layer = self._layer(f"{name}.conv", f"{name}.bn", stride)
        slopes = self._state.get(f"{name}.prelu.weight")
        return self._graph.prelu(self._graph.conv(tensor, layer), slopes)

    def _layer(self, name: str, norm: str, stride: int = 1) -> Conv:
        gamma, beta, mean, variance = (
            self._state[f"{norm}.{field}"]
            for field in ("weight", "bias", "running_mean", "running_var")
        )
        layer = Conv.of(self._state[f"{name}.weight"], stride)
        return layer.then(*batch_norm(gamma, beta, mean, variance, _EPSILON))
