"""The weights file that `train` writes and `export` reads: one NumPy archive, without pickles."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib import resources
from pathlib import Path

import numpy as np

from facelatch.errors import FacelatchError
from facelatch.matching.calibration import Calibration
from facelatch.matching.fixed_point import read_arrays
from facelatch.numeric.arrays import Array
from facelatch.system.files import write_atomically

FORMAT_VERSION, OLDEST_FORMAT = 3, 2
#: The id of the embedding that comes with facelatch, which is the only one that format 2 knew.
SFACE_ID = "sface"
_GROUPS = ("ensemble", "lgbp", "sift", "cohort", "whitening", "fitted_on")


@dataclass
class Weights:
    #: The arrays of each of `_GROUPS`. One that has not been fitted is empty.
    groups: dict[str, dict[str, Array]]
    #: By profile. There is none for "door" if the embedding was out of reach in training.
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    #: The id of the embedding that the cohort and the thresholds belong to; empty if none.
    embedding: str = ""

    def __post_init__(self) -> None:
        self.groups = {name: self.groups.get(name, {}) for name in _GROUPS}

    def having(self, **groups: dict[str, Array]) -> "Weights":
        return replace(self, groups=self.groups | groups)

    def roster_sentence(self) -> str:
        if most := max(calibration.supported_roster for calibration in self.calibrations.values()):
            return f"A face alone will do for up to {most} people."
        return "These weights cannot vouch for a face alone: a card or PIN is needed too."

    @staticmethod
    def load(path: Path | None = None) -> "Weights":
        """The weights in a file, or those that come with facelatch."""
        source = path or resources.files("facelatch_models") / "weights.npz"
        try:
            arrays = read_arrays(source.read_bytes())
            if (version := int(arrays["format"])) not in range(OLDEST_FORMAT, FORMAT_VERSION + 1):
                fix = "train again" if version < FORMAT_VERSION else "upgrade facelatch"
                raise FacelatchError(f"{source} has weights format {version}; {fix}")
            calibrations = _group(arrays, "calibration")
            return Weights(
                {group: _group(arrays, group) for group in _GROUPS},
                {
                    name: Calibration.from_fields(json.loads(text.tobytes()))
                    for name, text in calibrations.items()
                },
                str(arrays.get("embedding", SFACE_ID if "cohort.embedding" in arrays else "")),
            )
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            message = f"{source} is not a whole weights file; make one with facelatch-tools train"
            raise FacelatchError(message) from error

    def save(self, path: Path) -> None:
        texts = {
            name: np.frombuffer(json.dumps(asdict(c)).encode(), np.uint8)
            for name, c in self.calibrations.items()
        }
        arrays = {
            f"{group}.{name}": array
            for group, members in (self.groups | {"calibration": texts}).items()
            for name, array in members.items()
        }
        arrays |= {"format": np.array(FORMAT_VERSION), "embedding": np.array(self.embedding)}
        data = pack_arrays(arrays, zipfile.ZIP_DEFLATED)
        write_atomically(path, data, mode=0o644)


def pack_arrays(arrays: Mapping[str, Array], compression: int = zipfile.ZIP_STORED) -> bytes:
    """As `numpy.savez`, but with no dates, so that the same arrays give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in sorted(arrays.items()):
            member = io.BytesIO()
            np.save(member, array, allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), compression)
    return buffer.getvalue()


def _group(arrays: Mapping[str, Array], group: str) -> dict[str, Array]:
    prefix = f"{group}."
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
