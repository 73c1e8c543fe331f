"""The few integer operations that the ensemble is written in, and their NumPy form.

A computation is a function of `Ops`. Given `INTEGERS` it runs; the workstation passes it other
`Ops` to bound every value and to write the same steps as an ONNX graph.
"""

import io
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

from facelatch.bundle import Bundle
from facelatch.numeric.arrays import Array
from facelatch.numeric.runtime import OnnxModel

#: Whatever the `Ops` in use computes with, or a constant array.
Value = Any
Constants = Mapping[str, Array]
Runtime = Literal["onnx", "numpy"]


class Ops(Protocol):
    def add(self, a: Value, b: Value) -> Value: ...
    def subtract(self, a: Value, b: Value) -> Value: ...
    def multiply(self, a: Value, b: Value) -> Value: ...
    def matmul(self, a: Value, b: Value) -> Value: ...
    def absolute(self, x: Value) -> Value: ...
    def clip(self, x: Value, low: int, high: int) -> Value: ...
    def reshape(self, x: Value, shape: Sequence[int]) -> Value: ...
    def transpose(self, x: Value, axes: Sequence[int]) -> Value: ...
    def concatenate(self, parts: Sequence[Value]) -> Value: ...

    def rescale(self, x: Value, bits: int) -> Value:
        """`x / 2**bits`, with halves rounded to even."""

    def total(self, x: Value, axis: int) -> Value:
        """The sum along an axis, which stays with length one."""

    def lookup(self, table: Array, x: Value) -> Value:
        """`table[x]`."""

    def rows(self, x: Value, chosen: Array) -> Value:
        """`x[chosen]`."""


Computation = Callable[[Ops, Value, Constants], Value]


class IntegerOps:
    """Every result is a 32-bit integer array. No step uses floating point."""

    def add(self, a: Array, b: Array) -> Value:
        return np.add(a, b, dtype=np.int32)

    def subtract(self, a: Array, b: Array) -> Value:
        return np.subtract(a, b, dtype=np.int32)

    def multiply(self, a: Array, b: Array) -> Value:
        return np.multiply(a, b, dtype=np.int32)

    def matmul(self, a: Array, b: Array) -> Value:
        # For integers, einsum's inner loop is vectorised and that of `@` is not. It runs along the
        # last axis of `b`, so a narrow `b` is turned first.
        narrow = b.shape[-1] < 32
        sides = (
            np.ascontiguousarray(x, np.int32) for x in (a, b.swapaxes(-1, -2) if narrow else b)
        )
        return np.einsum("...ik,...jk->...ij" if narrow else "...ik,...kj->...ij", *sides)

    def absolute(self, x: Array) -> Value:
        return np.abs(x)

    def clip(self, x: Array, low: int, high: int) -> Value:
        return np.minimum(np.maximum(x, low), high)

    def reshape(self, x: Array, shape: Sequence[int]) -> Value:
        return x.reshape(shape)

    def transpose(self, x: Array, axes: Sequence[int]) -> Value:
        return x.transpose(axes)

    def concatenate(self, parts: Sequence[Array]) -> Value:
        return np.concatenate(parts)

    def rescale(self, x: Array, bits: int) -> Value:
        return (x + (x >> bits & 1) + ((1 << bits - 1) - 1)) >> bits

    def total(self, x: Array, axis: int) -> Value:
        return x.sum(axis, np.int32, keepdims=True)

    def lookup(self, table: Array, x: Array) -> Value:
        return table.take(x).astype(np.int32)

    def rows(self, x: Array, chosen: Array) -> Value:
        return x[chosen]


INTEGERS = IntegerOps()


def quantised(values: ArrayLike, dtype: type[np.integer[Any]] = np.int16) -> Array:
    """The nearest integers that `dtype` can hold."""
    limits = np.iinfo(dtype)
    return np.asarray(np.clip(np.rint(values), limits.min, limits.max)).astype(dtype)


def read_arrays(data: bytes) -> dict[str, Array]:
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        return dict(arrays)


def load(
    bundle: Bundle, name: str, computation: Computation, runtime: Runtime
) -> Callable[[Array], Array]:
    """A bundle's computation, from an 8-bit face to integers. Both runtimes give the same ones."""
    if runtime == "onnx":
        model = OnnxModel(bundle.read(f"{name}.onnx"))
        return lambda face: model(face)[0]
    constants = read_arrays(bundle.read(f"{name}.npz"))
    return lambda face: computation(INTEGERS, face, constants)
