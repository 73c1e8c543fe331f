"""The model bundle: one zip file whose manifest names and hashes every part."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, get_args

from facelatch.errors import FacelatchError
from facelatch.system.files import write_atomically

FORMAT_VERSION = 2
MAX_BYTES = 256 * 2**20
MANIFEST = "manifest.json"

Profile = Literal["door", "classic"]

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
            if manifest["format"] in range(1, FORMAT_VERSION):
                raise BundleError(
                    f"{path} is a bundle for an older facelatch; export a new one and run "
                    "facelatch models install. Everyone stays enrolled"
                )
            if manifest["format"] != FORMAT_VERSION:
                raise BundleError(
                    f"{path} has bundle format {manifest['format']}, and this facelatch reads "
                    f"format {FORMAT_VERSION}; upgrade facelatch"
                )
            self.profile: Profile = manifest["profile"]
            self.hashes: dict[str, str] = dict(manifest["parts"])
            #: Equal for bundles of the same content. Templates belong to one id.
            self.id: str = manifest["id"]
        except (*_DAMAGE, OSError) as error:
            raise self._damaged("it cannot be opened") from error
        if self.profile not in get_args(Profile) or self.id != _id(self.profile, self.hashes):
            raise self._damaged("its manifest was altered")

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

    def _damaged(self, cause: str) -> BundleError:
        return BundleError(f"{self.path} is not a whole bundle: {cause}; copy or export it again")


def write_bundle(path: Path, profile: Profile, parts: Mapping[str, bytes]) -> Bundle:
    """Write a bundle. The same parts always give the same bytes."""
    hashes = {name: hashlib.sha256(data).hexdigest() for name, data in sorted(parts.items())}
    manifest = {
        "format": FORMAT_VERSION,
        "profile": profile,
        "id": _id(profile, hashes),
        "parts": hashes,
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        entries = [(MANIFEST, json.dumps(manifest, indent=1).encode()), *sorted(parts.items())]
        for name, data in entries:
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    write_atomically(path, buffer.getvalue(), mode=0o644)
    return Bundle(path)


def _id(profile: str, hashes: Mapping[str, str]) -> str:
    return hashlib.sha256(json.dumps([profile, hashes], sort_keys=True).encode()).hexdigest()[:16]
