"""The sign of life while there is nothing to show."""

import contextlib
import threading
from concurrent.futures import Future

from src.config import Settings
from src.jobs.types import Commanded, Growing, Posted, Question
from src.runtime.tasks import spawn
from src.slack.api.client import Slack, SlackError
from src.slack.reading.text import read_message

REACTION = "eyes"
_TITLE_CHARS = 60
_REFRESH_SECONDS = 90  # Slack ends a status after two minutes, and a drawing may take that long


class Status:
    """Calls Slack from a thread of its own, so that neither the model nor the reply waits."""

    def __init__(self, slack: Slack, settings: Settings, question: Question) -> None:
        self._slack, self._question = slack.with_patience(0, quick=True), question
        self._for_whole_turn = settings.slack_agent_view
        self._has_place = question.reply_to is not None and isinstance(question.surface, Growing)
        self._changed = threading.Condition()
        self._wanted: str | None = None
        self._calling = self._ended = False
        self._status_up = self._reaction_up = False
        self._keeping: Future[None] | None = None

    def show(self, text: str) -> None:
        with self._changed:
            if self._ended or not self._has_place:
                return
            self._wanted = text
            self._keeping = self._keeping or spawn(self._keep_up)
            self._changed.notify()

    def assume_left_over(self) -> None:
        """A crashed attempt may have left either sign behind."""
        self._status_up = self._has_place
        self._reaction_up = self._question.typed

    def before_post(self) -> bool:
        """Set nothing more. True if the coming post will end the status by itself."""
        with self._changed:
            if self._for_whole_turn:
                return False
            self._ended = True
            self._changed.notify()
            return not self._calling

    def after_post(self, ended_by_post: bool) -> None:
        if ended_by_post:
            self._status_up = False
        if not self._for_whole_turn:
            self._keeping = spawn(self._clear_after, self._keeping)

    def clear(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()
        self._clear_after(self._keeping)

    def _keep_up(self) -> None:
        shown = None
        while True:
            with self._changed:
                self._calling = False
                self._changed.wait_for(
                    lambda: self._ended or self._wanted != shown,  # noqa: B023
                    _REFRESH_SECONDS,
                )
                if self._ended:
                    return
                shown, self._calling = self._wanted or "", True
            if not self._raise(shown) or self._for_whole_turn:
                self._calling = False
                return

    def _raise(self, text: str) -> bool:
        """False if Slack refuses statuses here. A reaction on the question then stands in."""
        was_up, self._status_up = self._status_up, True
        try:
            self._set(self._slack, text)
        except SlackError as error:
            self._status_up = was_up or error.in_doubt
            if error.retryable:
                return True
            if self._question.typed:
                self._reaction_up = True
                with contextlib.suppress(SlackError):
                    self._slack.reactions_add(**self._reaction)
            return False
        return True

    def _clear_after(self, earlier: Future[None] | None) -> None:
        if earlier:
            earlier.result()
        patient = self._slack.persistently()
        if self._status_up:
            with contextlib.suppress(SlackError):
                self._set(patient, "")
        if self._reaction_up:
            with contextlib.suppress(SlackError):
                patient.reactions_remove(**self._reaction)
        self._status_up = self._reaction_up = False

    def _set(self, slack: Slack, text: str) -> None:
        channel, thread = self._question.channel, self._question.reply_to or ""
        if self._for_whole_turn:  # this one takes no words
            state = "processing" if text else "active"
            slack.agents_sessions_setStatus(channel_id=channel, thread_ts=thread, status=state)
            if text:
                self._name_thread(thread)
        else:
            slack.assistant_threads_setStatus(
                channel_id=channel,
                thread_ts=thread,
                status=text,
                loading_messages=[text[:50]] if text else None,
            )

    def _name_thread(self, thread: str) -> None:
        """Agent view lists a person's threads by title."""
        question = self._question
        asked = question.trigger.message if isinstance(question.trigger, Posted | Commanded) else {}
        title = " ".join(read_message(asked, {}).split())[:_TITLE_CHARS]
        if title and question.direct and not question.thread_ts:
            with contextlib.suppress(SlackError):
                self._slack.agents_sessions_rename(
                    channel_id=question.channel, thread_ts=thread, title=title
                )

    @property
    def _reaction(self) -> dict[str, str]:
        return {"channel": self._question.channel, "timestamp": self._question.ts, "name": REACTION}
