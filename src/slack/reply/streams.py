"""Slack's own stream methods, for one page at a time. Any trouble hands the page back to edits."""

from collections.abc import Sequence

from src.jobs.types import Question
from src.runtime.deadline import Deadline
from src.slack.api.client import Json, Slack, SlackError
from src.slack.markdown import steady
from src.slack.reply.blocks import Content
from src.slack.reply.posts import THREAD_GONE, Post, Posts, require_in_thread


class Stream:
    def __init__(
        self, slack: Slack, question: Question, team: str, posts: Posts, work: Deadline
    ) -> None:
        self._slack, self._question, self._team = slack.with_patience(0, quick=True), question, team
        self._posts, self._work = posts, work
        self._ts: str | None = None
        self._sent = ""
        self.usable = True

    @property
    def is_open(self) -> bool:
        return self._ts is not None

    def grow(self, page: str, max_chars: int) -> None:
        """Send what has become steady of the unfinished page."""
        text = steady(page, max_chars)
        if self._sent.startswith(text) or not text.strip():
            return
        try:
            if not text.startswith(self._sent):
                raise SlackError("text_changed")  # a stream can only be appended to
            if self._ts:
                new = text[len(self._sent) :]
                self._slack.chat_appendStream(
                    channel=self._question.channel, ts=self._ts, markdown_text=new
                )
            else:
                self._ts = self._start(text)
            self._sent = text
        except SlackError as error:
            if error.code == "ratelimited" and self._ts:
                raise
            self._note(error)
            self.abandon()

    def close(self, content: Content) -> None:
        """End the stream so that it shows what `content` would show as an ordinary message."""
        body, *furniture = content.blocks or [{}]
        if self._ts and body.get("type") == "markdown" and body["text"].startswith(self._sent):
            try:
                self._stop(body["text"][len(self._sent) :], furniture)
                self._posts.add(Post(self._ts, content))
                self._ts, self._sent = None, ""
                return
            except SlackError as error:
                self._note(error)
        self.abandon()

    def abandon(self) -> None:
        """Leave the message to be edited from now on."""
        self.usable = False
        if self._ts:
            try:
                self._stop("", ())
            except SlackError:
                self._posts.mark_uncertain()  # another turn may have closed it as its own
            self._posts.add(Post(self._ts))
        self._ts, self._sent = None, ""

    def _start(self, text: str) -> str:
        sender = self._question.sender
        started = self._slack.chat_startStream(
            channel=self._question.channel,
            thread_ts=self._question.reply_to or "",
            markdown_text=text,
            recipient_user_id=sender.id,
            recipient_team_id=sender.team or self._team,
        )
        require_in_thread(self._slack, started, self._question.reply_to)
        return str(started["ts"])

    def _stop(self, rest: str, furniture: Sequence[Json]) -> None:
        self._slack.chat_stopStream(
            channel=self._question.channel,
            ts=self._ts or "",
            markdown_text=rest or None,
            blocks=list(furniture) or None,
            metadata=self._posts.metadata,
        )

    def _note(self, error: SlackError) -> None:
        if error.code == "stopped_by_user":
            self._work.stop("stopped")
        self._posts.thread_is_gone |= error.code == THREAD_GONE
        if error.in_doubt and self._ts is None:
            self._posts.mark_uncertain()
