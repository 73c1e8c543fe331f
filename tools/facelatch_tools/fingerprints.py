"""Short hashes of the photos and names that weights were fitted on, so `evaluate` can warn."""

import hashlib
import re
from pathlib import Path

PART = "fitted_on.npz"

_BYTES = 6


def of_photo(photo: Path) -> int:
    return _fingerprint(photo.read_bytes())


def of_name(name: str) -> int | None:
    """None unless it is a full name: many sets have a "001" or an "Ann"."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    return _fingerprint(" ".join(words).encode(errors="replace")) if len(words) > 1 else None


def _fingerprint(data: bytes) -> int:
    return int.from_bytes(hashlib.sha256(data).digest()[:_BYTES])
