"""Finds the files that the model names."""

import unicodedata
from collections.abc import Sequence

from src.core.files import Attachment, FileError

_MAX_NAMED = 30
_PICTURE_NAMES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif")


def is_picture(file: Attachment) -> bool:
    """Any other file counts as a document, as does SVG, which is read as its source."""
    claimed = file.media_type.startswith("image/") and "svg" not in file.media_type
    return claimed or file.name.lower().endswith(_PICTURE_NAMES)


def pick(listed: Sequence[Attachment], names: Sequence[str]) -> list[Attachment]:
    """The files with these ids or names (suffix optional), each once. Of namesakes, the newer."""
    known = {_plain(file.name).rpartition(".")[0]: file for file in listed if "." in file.name}
    known |= {_plain(file.name): file for file in listed}
    known |= {_plain(file.id): file for file in listed}
    picked: dict[str, Attachment] = {}
    for name in names:
        file = known.get(_plain(name))
        if file is None:
            held = label(listed[::-1]) or "none"
            raise FileError(f"This conversation has no file {name!r}. Its files: {held}.")
        picked[file.id] = file
    return list(picked.values())


def label(files: Sequence[Attachment]) -> str:
    """Names that `pick` takes, with the id where a name alone would be ambiguous."""
    names = [_plain(file.name) for file in files]
    shown = [
        file.name if names.count(name) == 1 else f"{file.name} (id {file.id})"
        for file, name in zip(files[:_MAX_NAMED], names, strict=False)
    ]
    return ", ".join(shown) + ", ..." * (len(files) > _MAX_NAMED)


def _plain(name: str) -> str:
    # macOS stores Hangul decomposed, and models write it composed.
    return unicodedata.normalize("NFC", name).strip().casefold()
