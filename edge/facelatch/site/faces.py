"""A person's face on its way between homes."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from facelatch.errors import FacelatchError
from facelatch.site.crypto import to_bytes, to_json, to_text
from facelatch.store import Store
from facelatch.store.faces import Installed, Look


class Face(NamedTuple):
    #: The id of the bundle that made the templates.
    bundle: str
    looks: list[Look]

    @classmethod
    def stored(cls, store: Store, uid: str) -> "Face | None":
        """Raises `KeyLost` if it is stored but cannot be read."""
        with store.snapshot():
            person = store.rows.present(uid)
            looks = store.faces.looks(person) if person else []
            return cls(store.faces.required().id, looks) if looks else None

    @property
    def digest(self) -> str:
        """Names the face by its pictures, so that it stays the same under a new bundle."""
        digests = b"".join(hashlib.sha256(look.crop).digest() for look in self.looks)
        return hashlib.sha256(digests).hexdigest()[:32]

    def began_as(self, digest: str) -> bool:
        """Whether this is the face with that digest, or that face with more looks added."""
        counts = range(len(self.looks), 0, -1)
        return any(Face(self.bundle, self.looks[:count]).digest == digest for count in counts)

    def pack(self) -> bytes:
        sizes = [[len(crop), len(template)] for crop, template in self.looks]
        parts = (part for look in self.looks for part in look)
        return b"".join([to_json([self.bundle, sizes]), b"\n", *parts])

    @classmethod
    def unpack(cls, content: bytes) -> "Face":
        head, _, data = content.partition(b"\n")
        bundle, sizes = json.loads(head)
        looks, start = [], 0
        for crop_size, template_size in sizes:
            middle = start + crop_size
            end = middle + template_size
            looks.append(Look(data[start:middle], data[middle:end]))
            start = end
        return cls(bundle, looks)

    def to_text(self) -> str:
        return to_text(self.pack())

    @classmethod
    def from_text(cls, text: str) -> "Face":
        return cls.unpack(to_bytes(text))


def for_bundle(installed: Installed, faces: Sequence[Face]) -> list[Face]:
    """The faces with this bundle's templates, which are made anew where another made them."""
    if all(face.bundle == installed.id for face in faces):
        return list(faces)
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    # In a process of its own, so that the link does not keep the models in memory.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        try:
            return pool.submit(_rebuild, installed, faces).result()
        except BrokenExecutor:
            raise FacelatchError("The bundle's models stopped; run facelatch doctor") from None


def _rebuild(installed: Installed, faces: Sequence[Face]) -> list[Face]:
    from facelatch.vision.installed import Models

    models, rebuilt = Models(installed), []
    for face in faces:
        crops = [look.crop for look in face.looks]
        rebuilt.append(Face(installed.id, list(map(Look, crops, models.templates(crops)))))
    return rebuilt
