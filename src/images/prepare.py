"""Pictures as people bring them, made into what every provider takes.

Other people's files come here only in a child process: see `src.documents.pictures`.
"""

import contextlib
import io
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from src.core.files import FileError
from src.core.messages import Image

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


class UnknownFormat(FileError):
    pass


class Prepared(Struct, frozen=True):
    images: tuple[Image, ...]
    notes: tuple[str, ...] = ()  # for the model, on what they do not show
    lacks_slices: bool = False  # that it would get if there were room
    pages_shown: int | None = None  # if that is not all of them


def prepare_pages(name: str, data: bytes, at_most: int) -> Prepared:
    """As many pages as fit in `at_most` pictures, and always the first."""
    pages = count_pages(name, data)
    prepared = prepare_page(name, data, 0, at_most)
    shown = 1
    while shown < pages and len(prepared.images) < at_most:
        try:
            page = prepare_page(name, data, shown, at_most)
        except FileError:  # said when that page is asked for
            break
        if len(prepared.images + page.images) > at_most:
            break
        prepared = Prepared(prepared.images + page.images, prepared.notes + page.notes)
        shown += 1
    if pages == 1:
        return prepared
    note = f"[Pages shown: {'all' if shown == pages else f'the first {shown} of'} {pages}.]"
    prepared = replace(prepared, notes=(*prepared.notes, note))
    return prepared if shown == pages else replace(prepared, pages_shown=shown)


def count_pages(name: str, data: bytes) -> int:
    """Only a TIFF, such as a fax, has several. A damaged page counts, to be reported as such."""
    pages = 1
    with contextlib.suppress(FileError), _opened(name, data) as source:
        while source.format == "TIFF":
            pages += 1
            try:
                source.seek(pages - 1)
            except EOFError:
                return pages - 1
    return pages


def prepare_page(name: str, data: bytes, index: int, at_most: int) -> Prepared:
    """Upright, within `MAX_EDGE` and `MAX_BYTES`, and without metadata such as a location.

    A tall one is cut from the top down, since shrunk it would be illegible.
    """
    notes = []
    with _opened(name, data) as source:
        if index:  # else a HEIC would leave its main picture
            source.seek(index)
        is_photo = source.format in ("JPEG", "MPO", "HEIF")
        limit = MAX_PHOTO_MEGAPIXELS if is_photo else MAX_MEGAPIXELS
        if source.width * source.height > limit * 1_000_000:
            raise _too_many_pixels(name)
        # A phone's JPEG has further frames too, but for depth and brightness.
        if source.format not in ("TIFF", "MPO") and getattr(source, "is_animated", False):
            notes.append("[An animation: only its first frame is shown.]")
        needed = _slices_needed(*_upright(source).size)
        count = min(needed, at_most, MAX_SLICES)
        slices = [_shrink(each) for each in _slices(source, count)]
    if count > 1:
        notes.append(f"[A tall picture in {count} slices, from the top down.]")
    if count < needed:
        notes.append(f"[It needs {needed} slices but got {count}: small text may be illegible.]")
    images = tuple(_encode(pixels, is_photo) for pixels in slices)
    return Prepared(images, tuple(notes), lacks_slices=count < min(needed, MAX_SLICES))


@contextlib.contextmanager
def _opened(name: str, data: bytes) -> Iterator["Pixels"]:
    from PIL import Image as Pillow
    from PIL import UnidentifiedImageError

    formats = _FORMATS
    if data[4:8] == b"ftyp":
        from pi_heif import register_heif_opener  # type: ignore[import-untyped]

        register_heif_opener()
        formats += ("HEIF",)
    try:
        with Pillow.open(io.BytesIO(data), formats=formats) as source:
            yield source
    except Pillow.DecompressionBombError:
        raise _too_many_pixels(name) from None
    except UnidentifiedImageError:
        raise UnknownFormat(f"{name} is not a readable picture. PNG or JPEG would work.") from None
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, TypeError):  # Pillow's
        raise FileError(f"{name} is damaged, or needs too much memory to be shown.") from None


def _too_many_pixels(name: str) -> FileError:
    return FileError(
        f"{name} has too many pixels: the limit is {MAX_MEGAPIXELS} million, "
        f"or {MAX_PHOTO_MEGAPIXELS} million for JPEG and HEIC."
    )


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


def _slices_needed(width: int, height: int) -> int:
    if height <= max(MAX_EDGE, width * _TALL):
        return 1
    return math.ceil(height / max(_SLICE_HEIGHT, width * 1.5))


def _slices(source: "Pixels", count: int) -> Iterator["Pixels"]:
    if count <= 1:
        yield source
        return
    width, height = source.size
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
