"""Names for the kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
#: 8-bit pixels: height x width x 3 in B, G, R order, or height x width when grey.
Image = NDArray[Any]
