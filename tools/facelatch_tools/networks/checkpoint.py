"""Reads a state dictionary in PyTorch's old format, without PyTorch."""

import io
import pickle
from collections import OrderedDict
from typing import Any, NamedTuple

import numpy as np

from facelatch.numeric.arrays import Array


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]


_ADMITTED = {
    ("collections", "OrderedDict"): OrderedDict,
    ("torch._utils", "_rebuild_tensor_v2"): lambda *fields: _Tensor(*fields[:3]),
    ("torch", "FloatStorage"): np.dtype("<f4"),
    ("torch", "LongStorage"): np.dtype("<i8"),
}


class _Unpickler(pickle.Unpickler):
    """Can call nothing but what builds a dictionary of tensors."""

    def __init__(self, file: io.BytesIO, kinds: dict[str, Any]) -> None:
        super().__init__(file)
        self._kinds = kinds

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise pickle.UnpicklingError(f"A state dictionary has no use for {module}.{name}")
        return _ADMITTED[module, name]

    def persistent_load(self, reference: Any) -> str:
        _, kind, key, *_ = reference
        self._kinds[key] = kind
        return str(key)


def read_state(data: bytes) -> dict[str, Array]:
    """Five pickles, then each storage as a count and its values. Tensors must be contiguous."""
    file = io.BytesIO(data)
    kinds: dict[str, Any] = {}
    *_, tensors, keys = (_Unpickler(file, kinds).load() for _ in range(5))
    storages = {}
    for key in keys:
        count = int.from_bytes(file.read(8), "little")
        storages[key] = np.frombuffer(file.read(count * kinds[key].itemsize), kinds[key])
    return {
        name: storages[storage][offset : offset + int(np.prod(shape))].reshape(shape)
        for name, (storage, offset, shape) in tensors.items()
    }
