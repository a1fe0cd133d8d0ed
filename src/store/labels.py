"""Which message each label, such as `m12`, stands for in a conversation. It holds no text."""

import contextlib
import re
import threading
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from src.core.people import Place
from src.store.records import Records
from src.store.table import DAY, Table, TableError

KEPT_SECONDS = 31 * DAY  # far longer than the turns that cite them, or a number would be reused
MAX_STORED = 6000  # the newest; at some 50 bytes each they fit an item
_LABEL = re.compile(r"\[?m(\d{1,9})\]?")


class MessageId(NamedTuple):
    channel: str
    ts: str
    root: str = ""  # of its thread, if it is a reply


class _Stored(Struct, frozen=True):
    address: str = ""  # the workspace's
    first: int = 1
    messages: list[MessageId] = []


class Labels:
    """It reads the table only once a label is needed, and does without it in an outage."""

    def __init__(self, table: Table, place: Place) -> None:
        self._records, self._owner = Records(table, "labels", _Stored), place.owner
        # A thread under a direct message goes on from the turns above it, and so do its labels.
        self._key = place.user if place.direct else place.conversation
        self._lock = threading.Lock()
        self._address = ""
        self._messages: dict[int, MessageId] | None = None

    def give(self, messages: Sequence[MessageId], address: str) -> dict[MessageId, str]:
        """A message keeps its label, in a call that is made again and in a later turn."""
        with self._lock:
            known, self._address = self._known(), address
            numbers = {message: number for number, message in known.items()}
            new = [message for message in dict.fromkeys(messages) if message not in numbers]
            for number, message in enumerate(new, max(known, default=0) + 1):
                known[number], numbers[message] = message, number
            if new:
                self._store(known)
        return {message: f"m{numbers[message]}" for message in messages}

    def find(self, label: str) -> MessageId | None:
        if not (match := _LABEL.fullmatch(label.strip())):
            return None
        with self._lock:
            return self._known().get(int(match[1]))

    def permalink(self, label: str) -> str | None:
        if (message := self.find(label)) is None:
            return None
        link = f"{self._address}archives/{message.channel}/p{message.ts.replace('.', '')}"
        return f"{link}?thread_ts={message.root}&cid={message.channel}" if message.root else link

    def _known(self) -> dict[int, MessageId]:
        if self._messages is None:
            stored = _Stored()
            with contextlib.suppress(TableError):
                stored = self._records.get(self._key) or stored
            self._address = stored.address
            self._messages = dict(enumerate(stored.messages, stored.first))
        return self._messages

    def _store(self, known: dict[int, MessageId]) -> None:
        numbers = list(known)[-MAX_STORED:]
        new = _Stored(self._address, numbers[0], [known[number] for number in numbers])

        def extended(old: _Stored | None) -> _Stored | None:
            """What another turn has stored meanwhile stays as it is."""
            numbered = enumerate(old.messages, old.first) if old else ()
            return new if all(known.get(number) == each for number, each in numbered) else old

        with contextlib.suppress(TableError):
            self._records.update(self._key, extended, ttl=KEPT_SECONDS, user=self._owner)
