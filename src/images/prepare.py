"""Pictures as people bring them, made into what every provider takes."""

import io
import math
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from src.core.files import FileError, Files
from src.core.messages import Image
from src.runtime.deadline import Deadline

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

MAX_EDGE = 2000
MAX_BYTES = 3_500_000
MAX_MEGAPIXELS = 40
MAX_PHOTO_MEGAPIXELS = 70  # phone cameras
MAX_SLICES = 8
_TALL = 2.5  # height over width; one screen of a phone is less
_SLICE_HEIGHT = 1500  # models shrink what is much taller
_MAX_PNG_BYTES = 1_500_000  # beyond this it is a photo, and several must fit one request
_FORMATS: tuple[str, ...] = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_decoding = threading.Lock()  # one at a time, to bound memory


class UnknownFormat(FileError):
    pass


def load(files: Files, id: str, name: str, max_bytes: int, deadline: Deadline) -> Image:
    """A file as one picture."""
    return load_slices(files, id, name, max_bytes, deadline, 1)[0]


def load_slices(
    files: Files, id: str, name: str, max_bytes: int, deadline: Deadline, at_most: int
) -> list[Image]:
    """By way of the file's thumbnail, if the format is one such as a camera's raw."""
    try:
        return prepare_slices(name, files.read(id, max_bytes, deadline), at_most)
    except UnknownFormat:
        if thumbnail := files.thumbnail(id, deadline):
            return prepare_slices(name, thumbnail, at_most)
        raise


def prepare(name: str, data: bytes) -> Image:
    """Upright, within `MAX_EDGE` and `MAX_BYTES`, and without metadata such as a location."""
    return prepare_slices(name, data, 1)[0]


def prepare_slices(name: str, data: bytes, at_most: int = MAX_SLICES) -> list[Image]:
    """The same, but a tall picture is cut from the top down, since shrunk it would be illegible."""
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    formats = _FORMATS
    if data[4:8] == b"ftyp":
        from pi_heif import register_heif_opener  # type: ignore[import-untyped]

        register_heif_opener()
        formats += ("HEIF",)
    try:
        with _decoding, Pillow.open(io.BytesIO(data), formats=formats) as source:
            is_photo = source.format in ("JPEG", "MPO", "HEIF")
            limit = MAX_PHOTO_MEGAPIXELS if is_photo else MAX_MEGAPIXELS
            if source.width * source.height > limit * 1_000_000:
                raise Pillow.DecompressionBombError
            slices = [_shrink(each) for each in _slices(_upright(source), at_most)]
    except Pillow.DecompressionBombError:
        raise FileError(
            f"{name} has too many pixels: the limit is {MAX_MEGAPIXELS} million, "
            f"or {MAX_PHOTO_MEGAPIXELS} million for JPEG and HEIC."
        ) from None
    except UnidentifiedImageError:
        raise UnknownFormat(f"{name} is not a readable picture. PNG or JPEG would work.") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError):  # by Pillow's decoders
        raise FileError(f"{name} is damaged and cannot be shown.") from None
    return [_encode(pixels, is_photo) for pixels in slices]


def letterbox(image: Image, size: tuple[int, int]) -> bytes:
    """A prepared picture as an RGB PNG, scaled to fit `size` and centred on black."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    pixels = Pillow.open(io.BytesIO(image.data))
    return _save(ImageOps.pad(pixels, size, color="black"), "PNG", compress_level=3)


def extension(data: bytes) -> str:
    """For what a drawing service returned: they do not all say, or keep to, a format."""
    from PIL import Image as Pillow

    kind = Pillow.open(io.BytesIO(data), formats=_FORMATS).format or "PNG"
    return kind.lower().replace("jpeg", "jpg")


def _upright(source: "Pixels") -> "Pixels":
    from PIL import ImageOps

    if max(source.size) <= min(source.size) * _TALL:  # else it may be cut, and need its pixels
        scale = min(1, MAX_EDGE / max(source.size))
        source.draft(None, (int(source.width * scale) or 1, int(source.height * scale) or 1))
    ImageOps.exif_transpose(source, in_place=True)
    return source


def _slices(source: "Pixels", at_most: int) -> Iterator["Pixels"]:
    width, height = source.size
    if at_most <= 1 or height <= max(MAX_EDGE, width * _TALL):
        yield source
        return
    count = min(at_most, math.ceil(height / max(_SLICE_HEIGHT, width * 1.5)))
    step = math.ceil(height / count)
    overlap = step // 20  # so that a line of text on the cut is whole in one of them
    for top in range(0, height, step):
        yield source.crop((0, max(0, top - overlap), width, min(height, top + step)))


def _shrink(source: "Pixels") -> "Pixels":
    from PIL import Image as Pillow

    if source.mode.startswith("I;16"):  # converting alone would clip it to white
        source = source.convert("I").point(lambda value: value / 257)
    mode = "RGBA" if source.has_transparency_data else "RGB"
    pixels = source if source.mode == mode else source.convert(mode)
    pixels.thumbnail((MAX_EDGE, MAX_EDGE))
    # On white, as Slack shows it: on black, a diagram's dark lines would vanish.
    page = Pillow.new("RGB", pixels.size, "white")
    page.paste(pixels, mask=pixels if mode == "RGBA" else None)
    return page


def _encode(pixels: "Pixels", is_photo: bool) -> Image:
    if not is_photo and len(png := _save(pixels, "PNG", compress_level=3)) <= _MAX_PNG_BYTES:
        return Image(png, "image/png")
    attempts = (_save(pixels, "JPEG", quality=quality) for quality in (88, 60, 20))
    return Image(next(jpeg for jpeg in attempts if len(jpeg) < MAX_BYTES), "image/jpeg")


def _save(pixels: "Pixels", format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    pixels.save(buffer, format, **options)
    return buffer.getvalue()
