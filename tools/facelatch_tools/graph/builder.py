"""An ONNX graph under construction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from facelatch.numeric.arrays import Array

_OPSET, _IR_VERSION = 13, 8


class OnnxGraph:
    """It has one input, of a `TensorProto` type and a shape. Tensors go by their names."""

    input = "input"

    def __init__(self, kind: int, shape: Sequence[int]) -> None:
        self._input = helper.make_tensor_value_info(self.input, kind, shape)
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        """Add a step whose inputs are tensors or constants, and name its output."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def to_bytes(
        self, output: str, kind: int = TensorProto.FLOAT, shape: Sequence[int] | None = None
    ) -> bytes:
        result = helper.make_tensor_value_info(output, kind, shape)
        graph = helper.make_graph(self._nodes, "network", [self._input], [result], self._constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        return bytes(model.SerializeToString())

    def _constant(self, values: Array | np.generic) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
