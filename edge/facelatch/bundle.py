"""The model bundle: one zip file whose manifest names and hashes every part.

The manifest also holds the facts: what the embedding takes and gives, and the thresholds.
"""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically

FORMAT_VERSION, OLDEST_FORMAT = 3, 2
MAX_BYTES = 256 * 2**20
MANIFEST = "manifest.json"

# Format 2 had one embedding, and did not describe it.
_FORMAT_2_HEAD = "embedding/head.onnx"
_FORMAT_2_EMBEDDING = {
    "side": 112,
    "size": 128,
    "variants": {
        "int8": {"parts": ["embedding/trunk_int8.onnx", _FORMAT_2_HEAD], "channels": "BGRA"},
        "float": {
            "parts": ["embedding/trunk_float.tflite", _FORMAT_2_HEAD],
            "channels": "BGR",
            "scaling": [1 / 128, -127.5 / 128],
        },
    },
    "lengths": {"to_match": 7.5, "to_enrol": 9.3, "weak": 10.5, "strong": 12.0, "slope": 0.06},
}

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError)


class BundleError(FacelatchError):
    """A bundle that cannot be used."""


class Bundle:
    """An open bundle. Parts are read on demand and checked against their hashes each time."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise BundleError(f"There is no bundle at {path}; make one with facelatch-tools export")
        try:
            self._archive = zipfile.ZipFile(self.path)
            if sum(entry.file_size for entry in self._archive.infolist()) > MAX_BYTES:
                raise BundleError(f"{path} unpacks to more than {MAX_BYTES >> 20} MB")
            manifest = json.loads(self._archive.read(MANIFEST))
            if manifest["format"] in range(1, OLDEST_FORMAT):
                raise BundleError(
                    f"{path} is a bundle for an older facelatch; export a new one and run "
                    "facelatch models install. Everyone stays enrolled"
                )
            if manifest["format"] not in range(OLDEST_FORMAT, FORMAT_VERSION + 1):
                raise BundleError(
                    f"{path} has bundle format {manifest['format']}, and this facelatch reads "
                    f"format {FORMAT_VERSION}; upgrade facelatch"
                )
            self.format: int = manifest["format"]
            self.profile: str = manifest["profile"]
            self.hashes: dict[str, str] = dict(manifest["parts"])
            #: Equal for bundles of the same content. Templates belong to one id.
            self.id: str = manifest["id"]
            described = [] if self.format == OLDEST_FORMAT else [manifest["facts"]]
        except (*_DAMAGE, OSError) as error:
            raise self._damaged("it cannot be opened") from error
        if self.id != _id(self.profile, self.hashes, *described):
            raise self._damaged("its manifest was altered")
        #: "calibration", and "embedding" if there is one.
        self.facts: dict[str, Any] = described[0] if described else self._format_2_facts()

    def __contains__(self, name: str) -> bool:
        return name in self.hashes

    def read(self, name: str) -> bytes:
        try:
            data = self._archive.read(name)
            if hashlib.sha256(data).hexdigest() == self.hashes[name]:
                return data
        except (*_DAMAGE, OSError) as error:
            raise self._damaged(f"{name} cannot be read") from error
        raise self._damaged(f"{name} does not match its hash")

    def check(self) -> None:
        """Raise `BundleError` unless every part is whole."""
        for name in self.hashes:
            self.read(name)

    def _format_2_facts(self) -> dict[str, Any]:
        embedding = {"embedding": _FORMAT_2_EMBEDDING} if _FORMAT_2_HEAD in self else {}
        return {"calibration": json.loads(self.read("calibration.json")), **embedding}

    def _damaged(self, cause: str) -> BundleError:
        return BundleError(f"{self.path} is not a whole bundle: {cause}; copy or export it again")


def write_bundle(
    path: Path, profile: str, parts: Mapping[str, bytes], facts: Mapping[str, Any] | None = None
) -> Bundle:
    """Write a bundle. The same parts always give the same bytes."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(parts.items())}
    manifest = {
        "format": FORMAT_VERSION,
        "profile": profile,
        "id": _id(profile, hashes, facts or {}),
        "facts": facts or {},
        "parts": hashes,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        entries = [(MANIFEST, json.dumps(manifest, indent=1).encode()), *sorted(parts.items())]
        for name, data in entries:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue(), mode=0o644)
    return Bundle(path)


def _id(*contents: object) -> str:
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]
