"""The terminal's files: those named with `--file`, and those that the bot saves."""

import itertools
import mimetypes
from collections.abc import Callable, Iterable
from pathlib import Path

from src.core.files import Attachment, FileError, Upload
from src.runtime.deadline import Deadline


class LocalFiles:
    def __init__(self, attached: Iterable[Path] = (), earlier: Iterable[Attachment] = ()) -> None:
        self._attached = [_describe(path) for path in attached]
        self._earlier = list(earlier)
        self._shared: list[Attachment] = []

    def listed(self) -> list[Attachment]:
        return list({f.id: f for f in [*self._earlier, *self._attached, *self._shared]}.values())

    def asked_about(self) -> list[Attachment]:
        return self._attached

    def read(self, id: str, max_bytes: int, deadline: Deadline) -> bytes:
        path = Path(id)
        try:
            if (size := path.stat().st_size) > max_bytes:
                raise FileError.too_large(path.name, size, max_bytes)
            return path.read_bytes()
        except OSError as error:
            raise FileError(f"{path.name} cannot be read: {error.strerror}.") from None

    def thumbnail(self, id: str, deadline: Deadline) -> bytes | None:
        return None

    def transcript(self, id: str, deadline: Deadline) -> str | None:
        return None

    def share(self, id: str, make: Callable[[], Upload], deadline: Deadline) -> Attachment:
        """Save into the current folder, and never over another file."""
        upload = make()
        wanted = Path(Path(upload.name).name.lstrip(".") or "file")
        numbered = (wanted.with_stem(f"{wanted.stem}-{n}") for n in itertools.count(2))
        for path in itertools.chain([wanted], numbered):
            try:
                with path.open("xb") as file:
                    file.write(upload.data)
                break
            except FileExistsError:
                continue
            except OSError as error:
                raise FileError(f"{path} cannot be saved: {error.strerror}.") from None
        self._shared.append(saved := _describe(path, by_bot=True))
        return saved

    def shared(self) -> list[Attachment]:
        return self._shared


def _describe(path: Path, by_bot: bool = False) -> Attachment:
    media_type = mimetypes.guess_type(path.name)[0] or ""
    return Attachment(str(path.resolve()), path.name, media_type, path.stat().st_size, by_bot)
