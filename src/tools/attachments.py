"""Finds the files that the model names."""

import unicodedata
from collections.abc import Sequence

from src.core.files import Attachment, FileError
from src.tools.context import ToolContext

_MAX_NAMED = 30
_PICTURE_NAMES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif", ".avif")
_RECORDING_NAMES = (".m4a", ".mp3", ".mp4", ".mov", ".wav", ".ogg", ".opus", ".flac", ".webm")


def is_recording(file: Attachment) -> bool:
    """Source code may be labelled as video by its suffix, as TypeScript is."""
    return (
        file.is_voice_clip
        or file.media_type.startswith("audio/")
        or file.media_type in ("video/mp4", "video/quicktime", "video/webm")
        or file.name.lower().endswith(_RECORDING_NAMES)
    )


def is_picture(file: Attachment) -> bool:
    """Any other file counts as a document, as does SVG, which is read as its source."""
    claimed = file.media_type.startswith("image/") and "svg" not in file.media_type
    return claimed or file.name.lower().endswith(_PICTURE_NAMES)


def find_files(context: ToolContext, names: Sequence[str]) -> list[Attachment]:
    """As `pick`, from the conversation or else from what its audience can see in Slack."""

    def find(name: str) -> Attachment:
        try:
            return pick(context.files.listed(), [name])[0]
        except FileError:
            if context.workspace and (file := context.workspace.find_file(name, context.deadline)):
                return file
            raise

    return list({file.id: file for file in map(find, names)}.values())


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
    return ", ".join(shown) + (", ..." if len(files) > _MAX_NAMED else "")


def _plain(name: str) -> str:
    # macOS stores Hangul decomposed, and models write it composed.
    return unicodedata.normalize("NFC", name).strip().casefold()
