"""The conversation before a question: Slack's thread, merged with the stored turns.

Slack is the record of what people wrote, so edits and deletions count. The table adds what Slack
does not show, tool calls and their results, for as long as the thread reads as it did then.
"""

import contextlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from src.core import history
from src.core.files import Attachment
from src.core.messages import Message, Text
from src.core.people import Place
from src.core.quoting import in_quotes
from src.core.text import one_line
from src.jobs.types import message_key
from src.runtime import log
from src.runtime.tasks import spawn
from src.slack.api.client import Json, SlackError
from src.slack.api.message import SlackMessage, read_thread
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.transcript import Transcript
from src.store.conversations import Conversation, Remembered, StoredTurn
from src.store.memos import Memo
from src.store.spans import Span, spans_of
from src.store.table import TableError
from src.turn import prompt
from src.turn.attachments import spoken

UNREAD = "[The thread could not be read just now. fetch_thread_history may work.]"
GAP = "[{count} earlier messages are left out here. fetch_thread_history has them.]"
EXPIRED = (
    "[You talked with this person until {until}, and that conversation is not shown here. If they "
    'refer to it, read_history(since="{since}") brings it back, your answers included.]'
)
IN_THREAD = "[The next request was made in the thread under {root}.]"


class Recalled(Struct, frozen=True):
    """What the table holds of a conversation."""

    remembered: Remembered = Remembered()
    reset_at: str = ""
    expired: Span | None = None  # the direct conversation before this one
    memos: list[Memo] = []


class Earlier(Struct, frozen=True):
    """What the model reads before a turn, and what comes with it."""

    messages: list[Message]
    files: list[Attachment]
    file_objects: list[Json]
    links: list[str]  # digests


def fetch_thread(context: JobContext, ts: str | None) -> list[SlackMessage] | None:
    """Empty if it has been deleted. None outside a thread, or if Slack does not give it."""
    if ts is None:
        return None
    try:
        return read_thread(context.slack.with_patience(6), context.job.channel, ts)
    except SlackError as error:
        log.warning("thread.unread", code=error.code)
        return [] if error.code == "thread_not_found" else None


def recall(context: JobContext, place: Place) -> Recalled:
    if not (place.in_thread or place.direct or place.thread):
        return Recalled()
    conversation = Conversation(context.table, context.settings, place)
    with contextlib.suppress(TableError):
        reading = spawn(conversation.read)
        top_level = spawn(_top_level, context, place) if place.direct and place.thread else None
        spans = spawn(spans_of, context.table, place.user) if place.direct else None
        reset_at, remembered, expired = conversation.reset_at(), Remembered(), None
        with contextlib.suppress(TableError):  # a reset holds even if the turns are unreadable
            remembered = reading.result()
            if top_level and not reset_at:
                remembered = _after_the_top_level(top_level.result(), place, remembered)
            if spans and (known := spans.result()) and not place.thread:
                expired = _since(reset_at, known.expired(remembered.turns))
        return Recalled(remembered, reset_at, expired)
    return Recalled()


def checksum(thread: Sequence[SlackMessage], turn: StoredTurn, bot_user: str) -> int:
    """Of what people had written that the turn was to read."""
    sources = turn.sources
    read = (m for m in thread if m.ts in sources or (m.ts < turn.ts and m.user != bot_user))
    return sum(message.checksum for message in read if message.is_spoken)


def earlier_than(
    context: JobContext,
    transcript: Transcript,
    audience: Audience,
    thread: Sequence[SlackMessage] | None,
    recalled: Recalled,
    turn: StoredTurn,
) -> Earlier:
    """All that came before `turn`, and what was answered while it was on its way."""
    job, limit = context.job, context.settings.max_history_chars
    stored = [
        t for t in recalled.remembered.turns if t.ts > recalled.reset_at and t.key != turn.key
    ]
    if any(each.looked_elsewhere for each in stored) and not audience.may_see(None):
        stored = [each.without_tool_data() if each.looked_elsewhere else each for each in stored]
    in_table = [each for each in stored if not thread or each.ts < (job.thread_ts or "")]
    shown = _visible(thread or [], job.channel, turn, stored, recalled.reset_at)
    if shown and in_table:
        limit //= 2
    kept = history.trim_turns([each.messages for each in in_table], limit)
    messages = _expiry_note(recalled.expired, transcript.asker.timezone)
    for index, each in enumerate(kept, len(in_table) - len(kept)):
        messages += [*_thread_note(in_table, index), *each]

    current = [each for each in stored if _is_current(each, thread or [], transcript, turn.ts)]
    root = [message for message in shown[:1] if message.ts == job.thread_ts]
    replies = transcript.newest_that_fit(shown[len(root) :], limit)
    if shown:
        transcript.learn_names([*replies, *root])
        turns = _merged([*root, *replies], current, job.channel, transcript)
        messages += _fitted(turns, len(root), len(shown) - len(root) - len(replies), limit)
    elif job.thread_ts and thread is None:
        messages.append(Message.of("user", UNREAD))
    carriers = [message for message in shown if message.body.keys() & {"files", "attachments"}]
    return Earlier(
        messages,
        files=[f for each in in_table for f in each.files]
        + [file for message in carriers for file in transcript.files(message)],
        file_objects=[file for message in carriers for file in transcript.file_objects(message)],
        links=[link for each in [*in_table, *current] for link in each.links]
        + [link for message in [*root, *replies] for link in transcript.links(message)],
    )


def _since(reset_at: str, span: Span | None) -> Span | None:
    return Span(max(span.first, reset_at), span.last) if span and span.last > reset_at else None


def _expiry_note(span: Span | None, timezone: str) -> list[Message]:
    if span is None:
        return []
    since = prompt.local_time(span.first, timezone).partition(" ")[2].replace(" ", "T")
    until = prompt.local_time(span.last, timezone)
    return [Message.of("user", EXPIRED.format(since=since, until=until))]


def _thread_note(turns: Sequence[StoredTurn], index: int) -> list[Message]:
    """Turns are in order of time, so "shorter, please" may not mean the answer just before it."""
    thread = turns[index].thread
    if not thread or (index and thread in (turns[index - 1].ts, turns[index - 1].thread)):
        return []
    root = next((turn.messages[0].text for turn in turns if turn.ts == thread), None)
    words = in_quotes(one_line(root, 160), {}) if root else "an earlier message"
    return [Message.of("user", IN_THREAD.format(root=words))]


def _top_level(context: JobContext, place: Place) -> list[StoredTurn]:
    return Conversation(context.table, context.settings, replace(place, thread=None)).turns()


def _after_the_top_level(
    turns: Sequence[StoredTurn], place: Place, below: Remembered
) -> Remembered:
    """A thread under a direct message goes on from the conversation that led to it."""
    if not any(turn.ts == place.thread for turn in turns):
        return below
    # Events keep these up to date, and the messages that joined them are not in the thread.
    leading = [replace(turn, checksum=None) for turn in turns if turn.ts <= (place.thread or "")]
    return replace(below, turns=leading + below.turns)


def _visible(
    thread: Sequence[SlackMessage],
    channel: str,
    turn: StoredTurn,
    stored: Sequence[StoredTurn],
    reset_at: str,
) -> list[SlackMessage]:
    asked_at = {message_key(channel, message.ts): message.ts for message in thread}
    asked_at |= {each.key: each.ts for each in stored}
    until, sources = max(each.ts for each in [turn, *stored]), turn.sources

    def counts(message: SlackMessage) -> bool:
        is_of_the_turn = message.ts in sources or message.marks.question == turn.key
        when = asked_at.get(message.marks.question, message.ts)
        return message.is_spoken and not is_of_the_turn and reset_at < when <= until

    return list(filter(counts, thread))


def _is_current(
    turn: StoredTurn, thread: Sequence[SlackMessage], transcript: Transcript, now: str
) -> bool:
    """Whether nothing that it read or posted has been edited or deleted since."""
    # A post that is newer than the question may also be newer than this copy of the thread.
    is_posted = all(ts > now or any(m.ts == ts for m in reversed(thread)) for ts in turn.posts)
    return is_posted and turn.checksum in (None, checksum(thread, turn, transcript.bot_user))


def _fitted(turns: list[list[Message]], roots: int, left_out: int, limit: int) -> list[Message]:
    """The root and the newest replies that fit `limit`, with any gap between them marked."""
    opening = history.trim_turns(turns[:roots], limit // 2)
    later = turns[len(opening) :]
    kept = history.trim_turns(later, limit - sum(map(history.size, opening)))
    missing = left_out + len(later) - len(kept)
    gap = [[Message.of("user", GAP.format(count=missing))]] if missing else []
    return [message for turn in [*opening, *gap, *kept] for message in turn]


def _merged(
    messages: Sequence[SlackMessage],
    stored: Sequence[StoredTurn],
    channel: str,
    transcript: Transcript,
) -> list[list[Message]]:
    """One list per message of a person, with the bot's answer to it."""
    people = {m.ts: m for m in messages if not transcript.is_own(m)}
    asked = {message_key(channel, ts) for ts in people}
    answers: defaultdict[str, list[SlackMessage]] = defaultdict(list)
    for message in filter(transcript.is_own, messages):
        answers[message.marks.question or message.ts].append(message)  # an upload stands alone
    known = {
        turn.key: turn
        for turn in stored
        if (turn.posts or answers.get(turn.key))
        and (turn.key in asked if turn.typed else turn.about in ("", *(m.ts for m in messages)))
    }
    joined = {ts for turn in known.values() for ts in turn.sources if ts != turn.ts}

    heard = {m.source: spoken(m) for turn in known.values() for m in turn.messages if m.source}

    def said(message: SlackMessage, to_bot: bool) -> Message:
        words = heard[message.ts] if heard.get(message.ts) and transcript.files(message) else ""
        if to_bot and message.user == transcript.asker.id:
            typed = transcript.as_input(message).message
            return replace(typed, parts=(*typed.parts, Text(words))) if words else typed
        return Message.of("user", transcript.quoted(message, words.strip()))

    def answer(key: str) -> list[Message]:
        if turn := known.get(key):
            rest = (each for each in turn.messages if each.source != turn.ts)
            return [said(people[m.source], True) if m.source in people else m for m in rest]
        posts = answers.get(key, [])
        texts = [prompt.with_files(transcript.text(post), transcript.files(post)) for post in posts]
        return [Message.of("assistant", "\n\n".join(texts))] if any(texts) else []

    turns = []
    for message in messages:
        if message.ts in people:
            if message.ts not in joined:
                given = answer(message_key(channel, message.ts))
                turns.append([said(message, to_bot=bool(given)), *given])
        elif (key := message.marks.question or message.ts) not in asked:
            turns += [answer(key)] if answers[key][0] is message else []
    return turns
