import io

import numpy as np
import PIL.Image
import pytest

from facelatch.errors import FacelatchError, PhotoError
from facelatch.face import photo
from facelatch.face.photo import load_photo, people_in, photos_in
from facelatch.reasons import Reason

Turn = PIL.Image.Transpose
_Y, _X = np.indices((96, 64))
RGB = np.stack([_X * 3, _Y * 2, 255 - _X - _Y], axis=-1).astype(np.uint8)
PICTURE = PIL.Image.fromarray(RGB)
GREY = np.asarray(PICTURE.convert("L"))


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


def difference(loaded, rgb):
    return abs(loaded[..., ::-1].astype(int) - rgb).mean()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP", "PPM", "GIF", "TIFF", "BMP"])
def test_every_format_opens(kind):
    assert difference(load_photo(saved(PICTURE, kind)), RGB) < 6


@pytest.mark.parametrize(
    ("mode", "kind"), [("CMYK", "JPEG"), ("RGBA", "PNG"), ("P", "PNG"), ("YCbCr", "TIFF")]
)
def test_every_colour_mode_opens(mode, kind):
    picture = PICTURE.quantize() if mode == "P" else PICTURE.convert(mode)
    assert difference(load_photo(saved(picture, kind)), RGB) < 6


@pytest.mark.parametrize(
    ("pixels", "kind"),
    [
        (GREY, "PPM"),
        (GREY.astype(np.uint16) * 257, "PNG"),
        (GREY.astype(np.uint16) * 257, "PPM"),
        (GREY.astype(np.uint16) * 16, "TIFF"),
        (GREY.astype(np.float32) / 255, "TIFF"),
    ],
)
def test_every_bit_depth_is_scaled(pixels, kind):
    assert difference(load_photo(saved(PIL.Image.fromarray(pixels), kind)), GREY[..., None]) < 2


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize(
    ("tag", "stored"),
    [
        (2, Turn.FLIP_LEFT_RIGHT),
        (3, Turn.ROTATE_180),
        (4, Turn.FLIP_TOP_BOTTOM),
        (5, Turn.TRANSPOSE),
        (6, Turn.ROTATE_90),
        (7, Turn.TRANSVERSE),
        (8, Turn.ROTATE_270),
    ],
)
def test_photos_open_upright(kind, tag, stored):
    exif = PIL.Image.Exif()
    exif[0x0112] = tag
    assert difference(load_photo(saved(PICTURE.transpose(stored), kind, exif=exif)), RGB) < 6


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIF", "WEBP", "PPM", "GIF", "TIFF"])
@pytest.mark.parametrize("share", [0, 0.1, 0.8])
def test_a_cut_off_file_is_named_in_one_line(tmp_path, kind, share):
    whole, path = saved(PICTURE, kind), tmp_path / "Zoë.jpg"
    path.write_bytes(whole[: int(len(whole) * share)])
    with pytest.raises(PhotoError, match=r"^.*Zoë.jpg .*$") as raised:
        load_photo(path)
    assert raised.value.reason is Reason.UNREADABLE


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded():
    with pytest.raises(PhotoError, match="over 51 megapixels"):
        load_photo(b"P5 12600 9450 255 ")


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_very_large_picture_is_shrunk_and_still_opens_upright(kind, monkeypatch):
    monkeypatch.setattr(photo, "_LARGEST_KEPT", RGB.size // 6)
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    loaded = load_photo(saved(PICTURE.transpose(Turn.ROTATE_90), kind, exif=exif))
    assert difference(loaded, RGB[::2, ::2]) < 6


def test_folders_list_photos_naturally_and_pass_over_stray_files(tmp_path):
    names = ["2.JPG", "10.png", "._2.JPG", "Thumbs.db", "notes.txt", "more/1.HIF", "@eaDir/3.jpg"]
    for path in (tmp_path / "李雷" / name for name in names):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    (tmp_path / ".DS_Store").touch()
    assert [path.name for path in photos_in(tmp_path)] == ["2.JPG", "10.png", "1.HIF"]
    assert list(people_in(tmp_path)) == ["李雷"]
    with pytest.raises(FacelatchError, match="no subfolders"):
        people_in(tmp_path / "李雷" / "more")
