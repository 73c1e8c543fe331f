"""What is kept of one view of a face: a few named arrays, valid for one bundle."""

import json
import math
from functools import lru_cache
from typing import Self

import numpy as np

from facelatch.numeric.arrays import Array


class Template(dict[str, Array]):
    def to_bytes(self) -> bytes:
        """A JSON line of each array's name, type and shape, and then their bytes."""
        layout = [(name, array.dtype.str, array.shape) for name, array in self.items()]
        return b"".join([json.dumps(layout).encode(), b"\n", *(a.tobytes() for a in self.values())])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        start = data.index(b"\n") + 1
        template = cls()
        for name, dtype, shape in _layout(data[:start]):
            template[name] = np.frombuffer(data, dtype, math.prod(shape), start).reshape(shape)
            start += template[name].nbytes
        return template


class LearntTemplate(Template):
    """One that the door took from a visit, where the others come from an enrolment."""


@lru_cache(maxsize=4)
def _layout(line: bytes) -> list[tuple[str, str, list[int]]]:
    return [tuple(entry) for entry in json.loads(line)]
