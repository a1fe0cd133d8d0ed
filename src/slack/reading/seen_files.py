"""Files outside the conversation: whatever this audience can see, the tools can open."""

import contextlib
import re
from collections.abc import Iterable

from msgspec.structs import replace

from src.core.files import Attachment, FileError
from src.slack.api.client import Json, Slack, unless_refused
from src.slack.api.files import SlackFiles, attachment, resolved
from src.slack.reading.audience import Audience
from src.tools.attachments import pick

_ID = re.compile(r"(?:^|[/( -])(F[A-Z]*\d[A-Z0-9]*|F[A-Z]{8,})(?:$|[/)?])")
_MAX_SHARES = 5


class SeenFiles:
    """Raises `SlackError`."""

    def __init__(self, slack: Slack, audience: Audience, files: SlackFiles) -> None:
        self._slack, self._audience, self._files = slack, audience, files
        self._seen: dict[str, tuple[str, Json]] = {}  # by id: its channel, and its object

    def note(self, channel: str, files: Iterable[Json]) -> None:
        self._seen |= {file["id"]: (channel, file) for file in files}

    def open(self, name: str) -> tuple[str, Attachment] | None:
        """By id, permalink or name. From then on it is one of the conversation's files."""
        found = self._among_seen(name)
        if found is None and (id := _ID.search(name.strip("<> "))):
            found = self.shared_here(id[1])
        if found is None:
            return None
        channel, file = found[0], resolved(self._slack, found[1])
        opened = replace(attachment(file), source="elsewhere")
        self._files.borrow(opened, file, lambda: self._is_open(channel))
        return channel, opened

    def shared_here(self, id: str) -> tuple[str, Json] | None:
        """The file and a channel that has it, if this audience may see one."""
        file: Json = {}
        with unless_refused():
            file = self._slack.files_info(file=id)["file"]
        shares = file.get("shares") or {}
        channels = [*shares.get("public", ()), *shares.get("private", ())]
        channels += [id for kind in ("channels", "groups", "ims") for id in file.get(kind) or ()]
        here = self._audience.place.channel
        if self._audience.place.is_a_colleagues:
            channels = [id for id in channels if id != here]
        if here in channels:
            return here, file
        visible = filter(self._audience.find, list(dict.fromkeys(channels))[:_MAX_SHARES])
        return next(((channel, file) for channel in visible), None)

    def _among_seen(self, name: str) -> tuple[str, Json] | None:
        oldest_first = sorted(self._seen.values(), key=lambda seen: seen[1].get("created") or 0)
        with contextlib.suppress(FileError):
            (file,) = pick([attachment(file) for _, file in oldest_first], [name])
            if self._is_open(self._seen[file.id][0]):
                return self._seen[file.id]
        return None

    def _is_open(self, channel: str) -> bool:
        return channel == self._audience.place.channel or bool(self._audience.channel(channel))
