"""Messages sent just before a question, whose jobs have not reached a worker yet.

A cold start can hold one job up while a later one finds a warm container. The line only orders
those who stand in it, so the later turn looks in Slack for who else is on the way.
"""

import contextlib
import time
from collections.abc import Collection, Sequence

from src.jobs.services import Services
from src.jobs.types import Question, message_key
from src.slack.api.client import Json, Slack, SlackError
from src.slack.inbound.events import SPOKEN
from src.slack.reply.posts import marks_of
from src.store.claims import is_done
from src.store.table import TableError

ON_THE_WAY_SECONDS = 5  # after that, a message is taken to have been ignored or lost


class Stragglers:
    def __init__(
        self, bot: Services, question: Question, messages: Sequence[Json], bot_user: str
    ) -> None:
        self._table, self._channel = bot.table, question.channel
        answered = {marks_of(message).get("question") for message in messages}
        self._awaited = {
            message["ts"]
            for message in messages
            if message["ts"] < question.ts
            and message.get("subtype") in SPOKEN
            and not message.get("bot_id")
            and (question.direct or f"<@{bot_user}" in message.get("text", ""))
            and message_key(question.channel, message["ts"]) not in answered
        }

    def expected(self, in_line: Collection[str] = ()) -> bool:
        self._awaited = {ts for ts in self._awaited if ts not in in_line and self._may_come(ts)}
        return bool(self._awaited)

    def _may_come(self, ts: str) -> bool:
        with contextlib.suppress(TableError):
            is_recent = time.time() - float(ts) < ON_THE_WAY_SECONDS
            return is_recent and not is_done(self._table, message_key(self._channel, ts))
        return False


def just_before(slack: Slack, question: Question) -> list[Json]:
    """The top-level messages of the last moments."""
    oldest = f"{float(question.ts) - ON_THE_WAY_SECONDS:.6f}"
    try:
        quick = slack.with_patience(0, timeout=1)
        found = quick.conversations_history(
            channel=question.channel, oldest=oldest, latest=question.ts
        )
    except SlackError:
        return []
    return list(found["messages"])
