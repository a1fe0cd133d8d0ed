"""The files of a conversation: uploads in Slack, local files in the terminal."""

from collections.abc import Callable
from typing import Protocol

from msgspec import Struct

from src.runtime.deadline import Deadline


class FileError(Exception):
    """A file cannot be had or read. The message names the cause, for the model to pass on."""

    @classmethod
    def too_large(cls, name: str, size: int, limit: int) -> "FileError":
        return cls(f"{name} is too large: {size:,} bytes, and the limit is {limit:,}.")


class Attachment(Struct, frozen=True, omit_defaults=True):
    id: str
    name: str
    media_type: str = ""  # as claimed by its source; `text/html` for a canvas
    size: int = 0
    by_bot: bool = False
    source: str = ""  # the `ts` of the message that carries it
    is_voice_clip: bool = False  # the asker spoke it into this message
    about: str = ""  # what Slack shows beside its name, such as an e-mail's sender


class Upload(Struct, frozen=True):
    name: str
    data: bytes
    alt_text: str = ""


class Files(Protocol):
    def listed(self) -> list[Attachment]:
        """Every file of this conversation, oldest first, the bot's own included."""
        ...

    def asked_about(self) -> list[Attachment]:
        """The files attached to the question itself."""
        ...

    def read(self, id: str, max_bytes: int, deadline: Deadline) -> bytes:
        """A listed file or a saved reference. Raises `FileError`, also past `max_bytes`."""
        ...

    def thumbnail(self, id: str, deadline: Deadline) -> bytes | None:
        """A rendering in a common format, where there is one."""
        ...

    def transcript(self, id: str, deadline: Deadline) -> str | None:
        """Slack's own transcript of a clip, where it has made one."""
        ...

    def share(self, id: str, make: Callable[[], Upload], deadline: Deadline) -> Attachment:
        """Give the asker a file. Raises `FileError`.

        If an earlier attempt at this turn has shared a file under `id`, `make` is not called.
        """
        ...

    def shared(self) -> list[Attachment]:
        """What `share` has given in this run."""
        ...
