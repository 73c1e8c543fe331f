"""An embedding in the form that a bundle takes, and the reading of a user's own."""

import hashlib
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from facelatch.errors import FacelatchError
from facelatch.matching.embedding import Network, Variant
from facelatch.numeric.runtime import OnnxModel

_PART = "embedding/network.onnx"
_SIZES = range(16, 4097)


class PackedEmbedding(NamedTuple):
    #: Weights name the embedding that their thresholds were set for by this.
    id: str
    network: Network
    parts: dict[str, bytes]
    #: Its entry in the bundle's licences.
    notice: str


class _Description(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str
    side: int = Field(ge=32, le=512)
    channels: Literal["RGB", "BGR"]
    layout: Literal["NCHW", "NHWC"]
    mean: float
    std: float = Field(gt=0)
    licence: str = "Under its makers' own terms."


def read_embedding(description: Path) -> PackedEmbedding:
    """The ONNX network that a TOML file describes, once it has been seen to run."""
    wanted = _read(description)
    model = (description.parent / wanted.model).read_bytes()
    scaling = (1 / wanted.std, -wanted.mean / wanted.std)
    variant = Variant([_PART], wanted.channels, wanted.layout == "NCHW", scaling)
    picture = np.ones((1, wanted.side, wanted.side, 3), np.float32)
    try:
        fed = picture.transpose(0, 3, 1, 2) if variant.channels_first else picture
        size = OnnxModel(model)(fed)[0].size
    except Exception as error:  # ONNX Runtime's errors share no base class.
        cause = " ".join(str(error).split())[:200]
        raise FacelatchError(
            f"{wanted.model} does not run ({cause}); check side and layout in {description}"
        ) from error
    if size not in _SIZES:
        raise FacelatchError(f"{wanted.model} gives {size} numbers; name a face embedding instead")
    identity = hashlib.sha256(model + repr(replace(variant, parts=[])).encode()).hexdigest()[:16]
    network = Network(wanted.side, size, {"float": variant})
    notice = f"{Path(wanted.model).name}\n    {wanted.licence}\n"
    return PackedEmbedding(identity, network, {_PART: model}, notice)


def _read(description: Path) -> _Description:
    try:
        return _Description.model_validate(tomllib.loads(description.read_text("utf-8-sig")))
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{problem['loc'][0]}: {problem['msg']}"
    except ValueError as error:
        cause = f"it is not TOML in UTF-8 ({error})"
    raise FacelatchError(
        f"{description}: {cause}; it needs model, side, channels, layout, mean and std"
    )
