"""Opens photos as a viewer shows them, and finds them in folders."""

import contextlib
import io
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

MAX_PIXELS = 120_000_000
PHOTO_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".pgm",
     ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
)  # fmt: skip

# Naming the formats keeps Pillow from handing PostScript and the like to outside programs.
_FORMATS = ["JPEG", "PNG", "PPM", "GIF", "BMP", "WEBP", "TIFF", "AVIF"]
_WHITE_LEVELS = (1, 2**8 - 1, 2**10 - 1, 2**12 - 1, 2**16 - 1)

with contextlib.suppress(ImportError):
    import pillow_heif

    pillow_heif.register_heif_opener(thumbnails=False)
    _FORMATS.append("HEIF")


def load_photo(source: Path | bytes, enough: int | None = None) -> Image:
    """The upright photo in BGR. A JPEG may be decoded smaller, down to `enough` pixels a side."""
    name = "The photo" if isinstance(source, bytes) else str(source)
    too_large = f"{name} has over {MAX_PIXELS // 10**6} megapixels; save a smaller copy"
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            PIL.Image.open(
                io.BytesIO(source) if isinstance(source, bytes) else source, formats=_FORMATS
            ) as photo,
        ):
            if photo.width * photo.height > MAX_PIXELS:
                raise PIL.Image.DecompressionBombError
            if enough:
                photo.draft(None, (enough, enough))
            PIL.ImageOps.exif_transpose(photo, in_place=True)
            return _to_bgr(photo)
    except PIL.Image.DecompressionBombError as error:
        raise PhotoError(Reason.TOO_LARGE, too_large) from error
    except PIL.UnidentifiedImageError as error:
        hint = "" if "HEIF" in _FORMATS else " (HEIC needs facelatch[heic])"
        message = f"{name} is not a JPEG, PNG, HEIC, WebP, PGM, GIF or TIFF photo{hint}"
        raise PhotoError(Reason.UNREADABLE, message) from error
    except Exception as error:  # Decoders raise many kinds on damaged files.
        cause = getattr(error, "strerror", None) or "it is cut off or damaged; copy it again"
        raise PhotoError(Reason.UNREADABLE, f"{name} cannot be read: {cause}") from error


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
