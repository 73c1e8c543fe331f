"""The [camera] section, and what a source's name says about it."""

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from facelatch.settings.section import Section

SourceKind = Literal["picamera2", "usb", "rtsp", "file"]
Rotation = Literal[0, 90, 180, 270]

#: The second source of a camera that gives both views next to each other in one picture.
SIDE_BY_SIDE = "side-by-side"
#: Depth is measured in pixels of the face, so two cameras never capture narrower than this.
LEAST_PAIR_WIDTH = 1280
_FILE_WITH_CAMERA = (
    "one source is taken for a file, and a file cannot be paired with a camera; write a camera "
    f'as "picamera2", "picamera2:1", "/dev/video0" or "{SIDE_BY_SIDE}"'
)


class CameraSettings(Section):
    source: str = Field(
        default="picamera2",
        min_length=1,
        repr=False,
        description='"picamera2", a USB camera such as "/dev/video0", or an rtsp:// address.',
    )
    second_source: str | None = Field(
        default=None,
        min_length=1,
        repr=False,
        examples=["picamera2:1"],
        description='A second camera, which shows that a face is solid: "picamera2:1", a USB '
        'camera, or "side-by-side" if the first gives both views in one picture.',
    )
    trust_rtsp: bool = Field(
        default=False,
        description="Let an RTSP camera drive a real lock. Anyone who can reach its cable or "
        "network can replace its pictures.",
    )
    width: int = Field(
        default=640,
        ge=320,
        le=2304,
        description="Picture width, before rotation. Two cameras raise it to 1280 at least.",
    )
    height: int = Field(
        default=480, ge=240, le=1440, description="Picture height, before rotation."
    )
    rotation: Rotation = Field(
        default=0, description="Degrees to turn the picture clockwise, so that faces are upright."
    )
    second_rotation: Rotation | None = Field(
        default=None, examples=[180], description="The second camera's rotation, if it differs."
    )
    mirrored: bool = Field(
        default=False,
        description="True if the camera gives a mirror image, in which writing is reversed.",
    )
    focus_metres: float = Field(
        default=0.6, ge=0.1, le=5, description="Where a Pi camera with a movable lens focuses."
    )
    tuning_file: str = Field(
        default="",
        description='For older NoIR modules only: "imx219_noir.json" or "ov5647_noir.json".',
    )

    @model_validator(mode="after")
    def _usable_pair(self) -> Self:
        if problem := self.pair_problem():
            raise ValueError(problem)
        return self

    @property
    def paired(self) -> bool:
        """Whether frames should hold two views."""
        return self.second_source is not None

    @property
    def sources(self) -> tuple[str, ...]:
        """Each camera or file that is opened."""
        if self.second_source is None or self.second_source == SIDE_BY_SIDE:
            return (self.source,)
        return (self.source, self.second_source)

    @property
    def capture_size(self) -> tuple[int, int]:
        """The width and height to ask of each camera."""
        width = max(self.width, LEAST_PAIR_WIDTH) if self.paired else self.width
        height = self.height * width // self.width
        return (2 * width if self.second_source == SIDE_BY_SIDE else width), height

    def pair_problem(self) -> str | None:
        """Why the two sources cannot show one moment from two places, if they cannot."""
        if len(self.sources) == 1:
            return None
        kinds = {source_kind(source) for source in self.sources}
        if "rtsp" in kinds:
            return "an RTSP camera cannot be kept in step with another; use Pi or USB cameras"
        if "file" in kinds:
            return None if len(kinds) == 1 else _FILE_WITH_CAMERA
        if len({device_name(source) for source in self.sources}) == 1:
            return 'both sources are the same camera; name another, such as "picamera2:1"'
        return None


def device_name(source: str) -> str:
    """One spelling for each camera: "picamera2" is "picamera2:0", and "0" is "/dev/video0"."""
    if source == "picamera2":
        return "picamera2:0"
    return f"/dev/video{source}" if source.isdigit() else source


def source_kind(source: str) -> SourceKind:
    if re.fullmatch(r"picamera2(:[0-9])?", source):
        return "picamera2"
    if re.fullmatch(r"[0-9]+|/dev/.+", source):
        return "usb"
    return "rtsp" if re.match(r"rtsps?://", source, re.IGNORECASE) else "file"


def source_label(source: str) -> str:
    """The source as messages show it. Cameras take passwords before the host and after it."""
    scheme, separator, rest = source.partition("://")
    if not separator:
        return source
    if re.search(r"[/?].*@", rest):  # No telling which side of this @ is the secret.
        return f"{scheme}://..."
    return f"{scheme}://{re.split(r'[/?#;&]', rest.rpartition('@')[2])[0]}"
