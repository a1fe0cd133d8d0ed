import io
import random

import pytest
from PIL import Image

from src.core.files import FileError
from src.images.prepare import MAX_BYTES, prepare_pages
from tests.stack.drawing import picture


def shown(data):
    [image] = prepare_pages("photo", data, 1).images
    pixels = Image.open(io.BytesIO(image.data))
    assert pixels.get_format_mimetype() == image.media_type in ("image/png", "image/jpeg")
    assert len(image.data) < MAX_BYTES
    return pixels


def test_a_phone_photo_is_turned_shrunk_and_stripped():
    exif = Image.Exif()
    exif[0x0112], exif[0x0110] = 6, "a camera"
    pixels = shown(picture((4000, 3000), format="JPEG", exif=exif))
    assert pixels.size == (1500, 2000)
    assert not pixels.getexif()


@pytest.mark.parametrize(
    ("format", "mode", "color", "grey"),
    [
        ("PNG", "RGBA", (0, 0, 0, 0), 255),
        ("PNG", "I;16", 32896, 128),
        ("PNG", "1", 0, 0),
        ("GIF", "L", 128, 128),
        ("JPEG", "CMYK", (0, 0, 0, 0), 255),
        ("WEBP", "RGB", "white", 255),
        ("TIFF", "L", 128, 128),
        ("BMP", "RGB", "black", 0),
    ],
)
def test_formats_and_modes_keep_their_look(format, mode, color, grey):
    pixels = shown(picture(format=format, mode=mode, color=color))
    assert (pixels.size, pixels.getpixel((9, 9))) == ((64, 64), (grey,) * 3)


def test_noise_is_brought_under_the_byte_limit():
    buffer = io.BytesIO()
    Image.frombytes("RGB", (2000, 2000), random.Random(1).randbytes(12_000_000)).save(buffer, "BMP")
    assert shown(buffer.getvalue()).size == (2000, 2000)


def test_a_sliver_keeps_a_pixel():
    assert shown(picture((9000, 1))).size == (2000, 1)


@pytest.mark.parametrize("edge", [7000, 14000])
def test_a_small_file_of_too_many_pixels_is_refused(edge):
    with pytest.raises(FileError, match="too many pixels"):
        prepare_pages("bomb.png", picture((edge, edge), 0, mode="1")[:200], 1)


@pytest.mark.parametrize(
    ("data", "said"),
    [(picture((500, 500))[:300], "damaged"), (b"", "not a readable"), (b"%!PS-Adobe-3.0", "not a")],
    ids=["cut", "empty", "postscript"],
)
def test_what_is_no_picture_says_so(data, said):
    with pytest.raises(FileError, match=said):
        prepare_pages("x.png", data, 1)


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "MPO"])
def test_an_animation_says_that_it_is_one(format):
    data = picture(format=format, save_all=True, append_images=[Image.new("RGB", (64, 64))])
    prepared = prepare_pages("a", data, 8)
    assert len(prepared.images) == 1
    assert ("first frame" in str(prepared.notes)) == (format != "MPO")
    assert not prepare_pages("a", picture(format=format), 8).notes
