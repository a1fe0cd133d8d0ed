"""Many messages in a tool's result: one labelled line each, replies indented under their root."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from msgspec import Struct

from src.core.links import KnownLinks
from src.core.quoting import in_quotes
from src.core.text import shorten
from src.slack.api.directory import Directory
from src.slack.api.message import SlackMessage
from src.slack.reading.seen_files import SeenFiles
from src.slack.reading.transcript import Transcript
from src.store.labels import Labels, MessageId
from src.turn import prompt

MESSAGE_CHARS = 12_000
CITING = "To cite a message, write [words](label). read_history of a label opens its thread."
# A message's further lines must not pass for another message, or for a heading of ours.
_LOOKALIKE = re.compile(r"\n(?=\s*(?:\[m\d+\]|== |People:))")
_LABEL_AND_TIME = 17
# Where many messages are short, a time on each would be much of the result.
_MANY, _SHORT, _COARSE_MINUTES = 200, 50, 10


class Entry(Struct, frozen=True):
    channel: str
    message: SlackMessage
    remark: str = ""

    @property
    def id(self) -> MessageId:
        return MessageId(self.channel, self.message.ts, self.message.root)


class Lines:
    """What it writes becomes citable, and its links and files can be opened."""

    def __init__(
        self,
        directory: Directory,
        transcript: Transcript,
        labels: Labels,
        links: KnownLinks,
        files: SeenFiles,
    ) -> None:
        self._directory, self._transcript = directory, transcript
        self._labels, self._links, self._files = labels, links, files

    def prepare(self, entries: Sequence[Entry]) -> None:
        """Before `size` and `written`."""
        self._transcript.learn_many_names([entry.message for entry in entries])

    def size(self, entry: Entry, limit: int = MESSAGE_CHARS) -> int:
        author = self._transcript.author(entry.message)
        return len(self._body(entry, limit)) + len(author) + _LABEL_AND_TIME

    def written(self, entries: Sequence[Entry], place: str, limit: int = MESSAGE_CHARS) -> str:
        """Of one channel."""
        transcript, zone = self._transcript, ZoneInfo(self._transcript.asker.timezone)
        labels = self._labels.give([entry.id for entry in entries], self._directory.address)
        people = {e.message.user: transcript.author(e.message) for e in entries if e.message.user}
        namesakes = {name for name, count in Counter(people.values()).items() if count > 1}
        legend = [f"{_flat(name)} ({id})" for id, name in people.items() if name != id]
        lines = [f"People: {', '.join(legend)}"] if legend else []
        bodies = [self._body(entry, limit) for entry in entries]
        is_chatter = len(bodies) > _MANY and sum(map(len, bodies)) < _SHORT * len(bodies)
        step = _COARSE_MINUTES if is_chatter else 1
        lines += [f"== Times are given once in {step} minutes."] if is_chatter else []
        day, root, period = "", "", 0
        for entry, body in zip(entries, bodies, strict=True):
            message = entry.message
            moment = datetime.fromtimestamp(float(message.ts), zone)
            indent = "  " if root and message.root == root else ""
            root = root if indent else message.ts
            if (today := f"{moment:%a %Y-%m-%d}") != day:
                lines.append(f"{indent}== {today}")
            now = int(moment.timestamp()) // (60 * step)
            time = "" if (today, now) == (day, period) else f"{moment:%H:%M} "
            day, period, author = today, now, transcript.author(message)
            author = _flat(f"{author} ({message.user})" if author in namesakes else author)
            lines.append(f"{indent}[{labels[entry.id]}] {time}{author}: {body}")
            self._links.add_digests(transcript.links(message))
            self._files.note(entry.channel, transcript.file_objects(message))
        return in_quotes("\n".join(lines), {"in": place})

    def _body(self, entry: Entry, limit: int) -> str:
        message = entry.message
        text = shorten(self._transcript.text(message), limit)
        text = prompt.with_files(text, self._transcript.files(message))
        remarks = [f":{name}: x{count}" for name, (count, _) in message.reactions.items()]
        remark = "; ".join(filter(None, [*remarks, entry.remark]))
        whole = "\n".join(f"{text} ({remark})".splitlines() if remark else text.splitlines())
        return _LOOKALIKE.sub("\n> ", whole)


def _flat(name: str) -> str:
    return " ".join(re.sub(r"[\[\]:]", " ", name).split())[:80]
