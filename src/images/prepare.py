"""Pictures as people bring them, made into what every provider takes."""

import io
import threading
from typing import TYPE_CHECKING, Any

from src.core.files import FileError, Files
from src.core.messages import Image
from src.runtime.deadline import Deadline

if TYPE_CHECKING:
    from PIL.Image import Image as Pixels

MAX_EDGE = 2000
MAX_BYTES = 3_500_000
MAX_MEGAPIXELS = 40
MAX_JPEG_MEGAPIXELS = 70  # phone cameras; a JPEG can be decoded at a fraction of its size
_MAX_PNG_BYTES = 1_500_000  # beyond this it is a photo, and several must fit one request
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "AVIF")
_decoding = threading.Lock()  # one at a time, to bound memory


class UnknownFormat(FileError):
    pass


def load(files: Files, id: str, name: str, max_bytes: int, deadline: Deadline) -> Image:
    """A file as a picture, by way of its thumbnail if the format is one such as HEIC."""
    try:
        return prepare(name, files.read(id, max_bytes, deadline))
    except UnknownFormat:
        if thumbnail := files.thumbnail(id, deadline):
            return prepare(name, thumbnail)
        raise


def prepare(name: str, data: bytes) -> Image:
    """Upright, within `MAX_EDGE` and `MAX_BYTES`, and without metadata such as a location."""
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    try:
        with _decoding, Pillow.open(io.BytesIO(data), formats=_FORMATS) as source:
            is_photo = source.format in ("JPEG", "MPO")
            limit = MAX_JPEG_MEGAPIXELS if is_photo else MAX_MEGAPIXELS
            if source.width * source.height > limit * 1_000_000:
                raise Pillow.DecompressionBombError
            pixels = _shrink(source)
    except Pillow.DecompressionBombError:
        raise FileError(
            f"{name} has too many pixels: the limit is {MAX_MEGAPIXELS} million, "
            f"or {MAX_JPEG_MEGAPIXELS} million for a JPEG."
        ) from None
    except UnidentifiedImageError:
        raise UnknownFormat(f"{name} is not a readable picture. PNG or JPEG would work.") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError):  # by Pillow's decoders
        raise FileError(f"{name} is damaged and cannot be shown.") from None
    if not is_photo and len(png := _save(pixels, "PNG", compress_level=3)) <= _MAX_PNG_BYTES:
        return Image(png, "image/png")
    attempts = (_save(pixels, "JPEG", quality=quality) for quality in (88, 60, 20))
    return Image(next(jpeg for jpeg in attempts if len(jpeg) < MAX_BYTES), "image/jpeg")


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


def _shrink(source: "Pixels") -> "Pixels":
    from PIL import Image as Pillow
    from PIL import ImageOps

    scale = min(1, MAX_EDGE / max(source.size))
    source.draft(None, (int(source.width * scale) or 1, int(source.height * scale) or 1))
    ImageOps.exif_transpose(source, in_place=True)
    if source.mode.startswith("I;16"):  # converting alone would clip it to white
        source = source.convert("I").point(lambda value: value / 257)
    mode = "RGBA" if source.has_transparency_data else "RGB"
    pixels = source if source.mode == mode else source.convert(mode)
    pixels.thumbnail((MAX_EDGE, MAX_EDGE))
    # On white, as Slack shows it: on black, a diagram's dark lines would vanish.
    page = Pillow.new("RGB", pixels.size, "white")
    page.paste(pixels, mask=pixels if mode == "RGBA" else None)
    return page


def _save(pixels: "Pixels", format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    pixels.save(buffer, format, **options)
    return buffer.getvalue()
