"""The conversation before a question: Slack's thread, merged with the stored turns.

Slack is the record of what people wrote, so edits and deletions count. The table adds what Slack
does not show: tool calls and their results.
"""

from collections import defaultdict
from collections.abc import Sequence

from src.core import history
from src.core.messages import Message
from src.jobs.types import Question, message_key
from src.slack.api.client import Json
from src.slack.inbound.events import SPOKEN
from src.slack.reading.text import read_message
from src.slack.reading.transcript import Transcript, newest_that_fit
from src.slack.reply.posts import marks_of
from src.store.conversations import StoredTurn
from src.turn import prompt

UNREAD = "[The thread could not be read just now. fetch_thread_history may work.]"
GAP = "[{count} earlier messages are left out here. fetch_thread_history has them.]"


def from_stored(stored: Sequence[StoredTurn], limit: int) -> list[Message]:
    kept = history.trim_turns([turn.messages for turn in stored], limit)
    return [message for turn in kept for message in turn]


def visible(thread: Sequence[Json], question: Question, reset_at: str) -> list[Json]:
    """What came before the question, and answers to it that came while the question waited."""

    def counts(message: Json) -> bool:
        asked = marks_of(message).get("question", "")
        channel, _, ts = asked.partition(":")
        when = ts if channel == question.channel else message["ts"]
        return asked != question.origin and reset_at < when < question.ts

    return [m for m in thread if m.get("subtype") in SPOKEN and counts(m)]


def from_thread(
    thread: Sequence[Json],
    stored: Sequence[StoredTurn],
    question: Question,
    transcript: Transcript,
    limit: int,
) -> list[Message]:
    """The root and the newest replies that fit `limit`, with any gap between them marked."""
    root = [message for message in thread[:1] if message["ts"] == question.thread_ts]
    replies = newest_that_fit(thread[len(root) :], limit)
    transcript.learn_names([*replies, *root, question.message])
    turns = _merged([*root, *replies], stored, question.channel, transcript)

    opening = history.trim_turns(turns[: len(root)], limit // 2)
    later = turns[len(opening) :]
    kept = history.trim_turns(later, limit - sum(map(history.size, opening)))
    missing = len(thread) - len(root) - len(replies) + len(later) - len(kept)
    gap = [[Message.of("user", GAP.format(count=missing))]] if missing else []
    return [message for turn in [*opening, *gap, *kept] for message in turn]


def _merged(
    messages: Sequence[Json], stored: Sequence[StoredTurn], channel: str, transcript: Transcript
) -> list[list[Message]]:
    """One list per message of a person, with the bot's answer to it."""
    remembered = {turn.key: turn for turn in stored}
    asked = {message_key(channel, m["ts"]) for m in messages if not transcript.is_own(m)}
    answers: defaultdict[str, list[Json]] = defaultdict(list)
    for message in filter(transcript.is_own, messages):
        answers[_question_of(message)].append(message)

    def shown(posts: list[Json]) -> list[Message]:
        text = "\n\n".join(
            prompt.with_files(transcript.text(p), transcript.files(p)) for p in posts
        )
        return [Message.of("assistant", text)] if text.strip() else []

    turns = []
    for message in messages:
        if not transcript.is_own(message):
            key = message_key(channel, message["ts"])
            turn, posts = remembered.get(key), answers.get(key, [])
            answer = turn.messages[1:] if turn else shown(posts)
            turns.append([_said(message, transcript, to_bot=bool(turn or posts)), *answer])
            continue
        key = _question_of(message)
        if key not in asked and answers[key][0] is message:
            turn = remembered.get(key)
            # A question, or the subject of a reaction, that is missing has been deleted.
            if turn and not turn.typed and turn.about in ("", *(m["ts"] for m in messages)):
                turns.append(turn.messages)
            else:
                turns.append(shown(answers[key]))
    return turns


def _question_of(post: Json) -> str:
    """The key of the question that a post answers. An upload carries none, and stands alone."""
    return marks_of(post).get("question") or str(post["ts"])


def _said(message: Json, transcript: Transcript, to_bot: bool) -> Message:
    if to_bot and message.get("user") == transcript.asker.id:
        return request_in(message, message["ts"], transcript)
    return Message.of("user", transcript.quoted(message))


def request_in(message: Json, ts: str, transcript: Transcript) -> Message:
    text = transcript.text(message).removeprefix("@assistant")
    return prompt.request(transcript.asker, ts, text, transcript.files(message))


def request_for(question: Question, message: Json, transcript: Transcript) -> Message:
    """`message` is the question's own, with its files resolved."""
    if question.task:  # the model worded it, so its addresses do not become known ones
        return prompt.request(transcript.asker, question.ts, read_message(message, {}))
    if question.about:
        text = f"{transcript.text(message)}\n{transcript.quoted(question.about)}"
        return prompt.request(transcript.asker, question.ts, text)
    return request_in(message, question.ts, transcript)
