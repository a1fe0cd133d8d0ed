"""What a turn reads before the model is called, all at once, and what it stores afterwards."""

import contextlib
from concurrent.futures import Future

from msgspec.structs import replace

from src.core.links import KnownLinks
from src.core.messages import Message
from src.jobs.services import Services
from src.jobs.types import Question
from src.runtime import log
from src.runtime.tasks import spawn
from src.slack.api.client import Json, Slack, SlackError, read_thread
from src.slack.api.files import SlackFiles, resolved
from src.slack.reading import conversation as context
from src.slack.reading.text import files_of
from src.slack.reading.transcript import Transcript
from src.store.conversations import Conversation, StoredTurn
from src.store.table import TableError


class Memory:
    def __init__(self, bot: Services, slack: Slack, question: Question) -> None:
        self._bot, self._slack, self._question = bot, slack, question
        self._conversation = Conversation(bot.table, bot.settings, question.place)
        self.top_level = Conversation(bot.table, bot.settings, replace(question.place, thread=None))
        self._thread: Future[list[Json] | None] | None = None
        self.reset_at = ""
        self.read_thread()

    def read_thread(self) -> None:
        """Begin to read the thread, afresh."""
        if self._question.thread_ts:
            self._thread = spawn(self._thread_or_none, self._question.thread_ts)

    @property
    def thread(self) -> list[Json]:
        return (self._thread and self._thread.result()) or []

    def stored_turns(self) -> list[StoredTurn]:
        """Those before the question. To be read once it is the question's turn."""
        question = self._question
        if not (question.thread_ts or question.direct):
            return []  # a mention in a channel begins a conversation
        turns: list[StoredTurn] = []
        with contextlib.suppress(TableError):
            turns, self.reset_at = self._conversation.turns(), self._conversation.reset_at()
            if question.direct and question.thread_ts and not self.reset_at:
                turns = self._leading_up_to(question.thread_ts) + turns
        return [t for t in turns if self.reset_at < t.ts < question.ts and t.key != question.origin]

    def prompt(
        self, stored: list[StoredTurn], transcript: Transcript, files: SlackFiles, links: KnownLinks
    ) -> list[Message]:
        """The conversation and then the question. Its files and links go to `files` and `links`."""
        question, limit = self._question, self._bot.settings.max_history_chars
        links.update(question.task_links)
        for turn in stored:
            links.update(turn.links)
        thread = context.visible(self.thread, question, self.reset_at)
        asked = question.message | {"files": self._resolved(question.message.get("files", []))}
        in_table = [t for t in stored if not self.thread or t.ts < (question.thread_ts or "")]
        files.add(file for turn in in_table for file in turn.files)
        subject = [question.about] if question.about else []
        for message in [*thread, *subject, asked]:
            files.add(transcript.files(message), files_of(message))
        files.asked = transcript.files(question.about or asked)

        earlier = context.from_stored(in_table, limit // 2 if thread else limit)
        if thread:
            room = limit // 2 if in_table else limit
            earlier += context.from_thread(thread, stored, question, transcript, room)
        elif question.thread_ts and not self.thread:
            earlier.append(Message.of("user", context.UNREAD))
        transcript.learn_names([*subject, asked])
        return [*earlier, context.request_for(question, asked, transcript)]

    def keep(self, turn: StoredTurn) -> None:
        try:
            self._conversation.remember(turn)
        except TableError:
            log.warning("memory.lost", key=turn.key)

    def close(self) -> None:
        if self._thread:
            self._thread.exception()

    def _leading_up_to(self, root: str) -> list[StoredTurn]:
        """A thread under a direct message goes on from the conversation that led to it."""
        turns = self.top_level.turns()
        return [t for t in turns if t.ts <= root] if any(t.ts == root for t in turns) else []

    def _resolved(self, files: list[Json]) -> list[Json]:
        return [resolved(self._slack, file) for file in files]

    def _thread_or_none(self, ts: str) -> list[Json] | None:
        try:
            return read_thread(self._slack.with_patience(6), self._question.channel, ts)
        except SlackError as error:
            log.warning("thread.unread", code=error.code)
            return None
