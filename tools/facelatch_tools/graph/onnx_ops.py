"""Writes a fixed-point computation as an ONNX graph that gives the very same integers.

The graph stores the integer constants. It carries values in float32, which ONNX Runtime is quickest
with, and which is exact because each step is first shown to stay within `bounds.LIMIT`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from facelatch.matching.fixed_point import Computation, Constants, Value
from facelatch.numeric.arrays import Array
from facelatch_tools.graph.bounds import BoundsOps, Interval, any_picture
from facelatch_tools.graph.builder import OnnxGraph


@dataclass(frozen=True)
class Tensor:
    name: str
    bounds: Interval


def to_onnx(computation: Computation, constants: Constants, shape: Sequence[int]) -> bytes:
    """The graph from an 8-bit picture of `shape` to int32 results."""
    graph = OnnxGraph(TensorProto.UINT8, shape)
    picture = Tensor(graph.apply("Cast", graph.input, to=TensorProto.FLOAT), any_picture(shape))
    result = computation(OnnxOps(graph), picture, constants)
    output = graph.apply("Cast", result.name, to=TensorProto.INT32)
    return graph.to_bytes(output, TensorProto.INT32, result.bounds.low.shape)


class OnnxOps:
    def __init__(self, graph: OnnxGraph) -> None:
        self.node = graph.apply
        self._bounds = BoundsOps()

    def add(self, a: Value, b: Value) -> Value:
        return self._binary("Add", a, b, self._bounds.add(_bounds(a), _bounds(b)))

    def subtract(self, a: Value, b: Value) -> Value:
        return self._binary("Sub", a, b, self._bounds.subtract(_bounds(a), _bounds(b)))

    def multiply(self, a: Value, b: Value) -> Value:
        return self._binary("Mul", a, b, self._bounds.multiply(_bounds(a), _bounds(b)))

    def matmul(self, a: Value, b: Value) -> Value:
        bounds = self._bounds.matmul(_bounds(a), _bounds(b))
        if isinstance(b, Tensor) or b.dtype != np.int8:
            return self._binary("MatMul", a, b, bounds)
        # AVX2 adds pairs of products in 16 bits, which is exact only for seven-bit inputs.
        if a.bounds.low.min() < 0 or a.bounds.high.max() > 127:
            raise OverflowError("The input of an 8-bit product must lie in 0 to 127")
        product = self.node("MatMulInteger", self.node("Cast", a.name, to=TensorProto.UINT8), b)
        return Tensor(self.node("Cast", product, to=TensorProto.FLOAT), bounds)

    def absolute(self, x: Value) -> Value:
        return Tensor(self.node("Abs", x.name), self._bounds.absolute(x.bounds))

    def clip(self, x: Value, low: int, high: int) -> Value:
        name = self.node("Clip", x.name, np.float32(low), np.float32(high))
        return Tensor(name, self._bounds.clip(x.bounds, low, high))

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        name = self.node("Reshape", x.name, np.array(shape, np.int64))
        return Tensor(name, self._bounds.reshape(x.bounds, shape))

    def transpose(self, x: Value, axes: Sequence[int]) -> Value:
        name = self.node("Transpose", x.name, perm=list(axes))
        return Tensor(name, self._bounds.transpose(x.bounds, axes))

    def concatenate(self, parts: Sequence[Value]) -> Value:
        name = self.node("Concat", *(part.name for part in parts), axis=0)
        return Tensor(name, self._bounds.concatenate([part.bounds for part in parts]))

    def rescale(self, x: Value, bits: int) -> Value:
        scaled = self.node("Mul", x.name, np.float32(2.0**-bits))
        name = self.node("Round", scaled)
        return Tensor(name, self._bounds.rescale(x.bounds, bits))

    def total(self, x: Value, axis: int) -> Value:
        name = self.node("ReduceSum", x.name, np.array([axis], np.int64))
        return Tensor(name, self._bounds.total(x.bounds, axis))

    def lookup(self, table: Array, x: Value) -> Value:
        # GatherElements is several times quicker than Gather, but wants flat indices.
        indices = self.node("Cast", self.reshape(x, [-1]).name, to=TensorProto.INT32)
        found = self.node("GatherElements", self._float(table), indices)
        name = self.node("Reshape", found, np.array(x.bounds.low.shape, np.int64))
        return Tensor(name, self._bounds.lookup(table, x.bounds))

    def rows(self, x: Value, chosen: Array) -> Value:
        operator = "GatherElements" if x.bounds.low.ndim == 1 else "Gather"
        name = self.node(operator, x.name, chosen.astype(np.int32))
        return Tensor(name, self._bounds.rows(x.bounds, chosen))

    def _binary(self, operator: str, a: Value, b: Value, bounds: Interval) -> Tensor:
        return Tensor(self.node(operator, self._float(a), self._float(b)), bounds)

    def _float(self, x: Value) -> str:
        return x.name if isinstance(x, Tensor) else self.node("Cast", x, to=TensorProto.FLOAT)


def _bounds(x: Value) -> Value:
    return x.bounds if isinstance(x, Tensor) else x
