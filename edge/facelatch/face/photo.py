"""Opens photos as a viewer shows them, and finds them in folders."""

import contextlib
import io
import math
import warnings
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from facelatch.errors import FacelatchError, PhotoError
from facelatch.numeric.arrays import Image
from facelatch.reasons import Reason
from facelatch.system.files import visible_entries

#: The most megapixels that decode within the memory of a small Pi. Only a plain JPEG can be decoded
#: at a fraction of its size, and two decoders keep several copies.
MOST_MEGAPIXELS = {"JPEG": 120, "WEBP": 17, "AVIF": 25}
MOST_MEGAPIXELS_OTHERWISE = 51
PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm",
     ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)  # fmt: skip

# Naming the formats keeps Pillow from handing PostScript and the like to outside programs.
_FORMATS = ["JPEG", "PNG", "PPM", "GIF", "BMP", "WEBP", "TIFF", "AVIF"]
# A larger picture is shrunk: a face in it has pixels to spare.
_LARGEST_KEPT = 17_000_000
_WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)

with contextlib.suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)
    _FORMATS.append("HEIF")


def load_photo(source: Path | bytes, enough: int | None = None) -> Image:
    """The upright photo in BGR, shrunk if it is very large.

    A JPEG may be decoded smaller still, down to `enough` pixels a side.
    """
    name = "The photo" if isinstance(source, bytes) else str(source)
    most = MOST_MEGAPIXELS["JPEG"]
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS
            ) as photo,
        ):
            most = _most_megapixels(photo)
            if photo.width * photo.height > most * 10**6:
                raise PIL.Image.DecompressionBombError
            kept = _shrunk(photo, enough)
            PIL.ImageOps.exif_transpose(kept, in_place=True)
            return _to_bgr(kept)
    except PIL.Image.DecompressionBombError as error:
        message = f"{name} has over {most} megapixels; save a smaller copy"
        raise PhotoError(Reason.TOO_LARGE, message) from error
    except PIL.UnidentifiedImageError as error:
        hint = "" if "HEIF" in _FORMATS else " (HEIC needs facelatch[heic])"
        message = f"{name} is not a JPEG, PNG, HEIC, WebP, PGM, GIF or TIFF photo{hint}"
        raise PhotoError(Reason.UNREADABLE, message) from error
    except Exception as error:  # Decoders raise many kinds on damaged files.
        cause = getattr(error, "strerror", None) or "it is cut off or damaged; copy it again"
        raise PhotoError(Reason.UNREADABLE, f"{name} cannot be read: {cause}") from error


def _most_megapixels(photo: PIL.Image.Image) -> int:
    # Phones' JPEGs with a second picture inside open as MPO.
    kind = "JPEG" if photo.format == "MPO" else str(photo.format)
    if photo.info.get("progressive"):
        return MOST_MEGAPIXELS_OTHERWISE
    return MOST_MEGAPIXELS.get(kind, MOST_MEGAPIXELS_OTHERWISE)


def _shrunk(photo: PIL.Image.Image, enough: int | None) -> PIL.Image.Image:
    def factor() -> int:
        return math.ceil(math.sqrt(photo.width * photo.height / _LARGEST_KEPT))

    side = min(photo.size) // 2 ** (factor() - 1).bit_length()
    photo.draft(None, (max(min(side, enough or side), 1),) * 2)
    if (step := factor()) == 1:
        return photo
    photo.load()  # A TIFF may turn as it loads.
    # Every other way of shrinking first copies the whole picture in some modes.
    size = (photo.width // step or 1, photo.height // step or 1)
    small = photo.resize(size, PIL.Image.Resampling.NEAREST)
    photo.close()
    return small


def _to_bgr(photo: PIL.Image.Image) -> Image:
    if photo.mode.startswith(("I", "F")):
        # Pillow would clip deep grey pictures to white instead of scaling them.
        deep = np.nan_to_num(np.asarray(photo, np.float32))
        peak = float(deep.max())
        white = next((level for level in _WHITE_LEVELS if peak <= level), peak)
        return cv2.cvtColor(cv2.convertScaleAbs(deep, alpha=255 / white), cv2.COLOR_GRAY2BGR)
    if photo.has_transparency_data:
        paper = PIL.Image.new("RGBA", photo.size, "white")
        photo = PIL.Image.alpha_composite(paper, photo.convert("RGBA"))
    if photo.mode != "RGB":
        photo = photo.convert("RGB")
    pixels = np.frombuffer(photo.tobytes("raw", "BGR"), np.uint8)
    return pixels.reshape(photo.height, photo.width, 3)


def photos_in(folder: Path) -> list[Path]:
    """The photos in a folder and below it, in natural order. Other files are passed over."""
    found = []
    for entry in visible_entries(folder):
        if entry.is_dir():
            found += [] if entry.is_symlink() else photos_in(entry)
        elif entry.suffix.lower() in PHOTO_SUFFIXES:
            found.append(entry)
    return found


def people_in(folder: Path) -> dict[str, list[Path]]:
    """The photos in each subfolder, by the subfolder's name."""
    if not folder.is_dir():
        raise FacelatchError(f"{folder} is not a folder")
    people = {entry.name: photos_in(entry) for entry in visible_entries(folder) if entry.is_dir()}
    if not people:
        raise FacelatchError(f"{folder} has no subfolders; give each person a folder of photos")
    return people
