"""The growing reply. A thread of its own writes to Slack, so that the model is never held up."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from src.core.links import KnownLinks
from src.core.messages import Event, Retracted, TextDelta, ToolsEnded, ToolsStarted
from src.jobs.types import Growing, InModal, PostedWhole, Question
from src.notices import notice
from src.notices.steps import status_of
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError
from src.slack.api.message import Marks
from src.slack.job_context import Asker, JobContext
from src.slack.reply.blocks import Content
from src.slack.reply.draft import Draft
from src.slack.reply.modal import Modal
from src.slack.reply.posts import BlocksRefused, Posts, ReplyTarget
from src.slack.reply.status import Status
from src.slack.reply.streams import Stream
from src.turn.checkpoint import Checkpoint

# All answers in a workspace share some 50 edits a minute, so previews slow down as one grows.
PAUSE_GROWTH, LONGEST_PAUSE = 1.6, 5.0
STREAM_PAUSE = 0.8  # appends have twice the budget
_CLOCK_SKEW = 5
_ANSWER_CHARS = 160  # more than announces a call, so it need not wait for the checklist's next edit


class ReplyWriter:
    def __init__(
        self,
        context: JobContext,
        question: Question,
        asker: Asker,
        work: Deadline,
        links: KnownLinks,
    ) -> None:
        settings, slack, installation = (
            context.settings,
            context.slack,
            context.directory.installation,
        )
        self._work, self._language, self._max_chars = work, asker.language, settings.max_len_slack
        self._timings, surface = settings.timings, question.surface
        self._has_previews = not isinstance(surface, PostedWhole)
        self._modal = (
            Modal(slack, question, surface.id, asker.language)
            if isinstance(surface, InModal)
            else None
        )
        self._draft = Draft(settings, question, asker.language, asker.preferences.thinking, links)
        self._status = Status(slack, settings, question)
        # A question that was not typed has our clock's time, which may be ahead of Slack's.
        since = float(question.ts) - (0 if question.typed else _CLOCK_SKEW)
        marks = Marks(question.reply_key, question.origin)
        target = ReplyTarget(question.channel, question.reply_to, marks, since)
        # Slack streams only in a thread, only to a person, and has no place for a heading.
        can_stream = question.reply_to and not (question.sender.bot_ids or question.heading)
        streams = bool(
            settings.slack_native_streaming and can_stream and isinstance(surface, Growing)
        )
        self._posts = Posts(slack, target, installation.bot_user, unmarked_too=streams)
        self._stream = (
            Stream(slack, question, installation.team, self._posts, work) if streams else None
        )
        self._changed = threading.Condition()
        self._events: list[Event | Checkpoint] = []
        self._unwritten = 0  # characters of text in `_events`
        self._ended = False
        self._writing: Future[None] | None = None
        self.first_words_at: float | None = None

    @property
    def posts(self) -> tuple[str, ...]:
        """The `ts` of each message that it shows."""
        return tuple(post.ts for post in self._posts.shown)

    def take_over(self, since: float) -> None:
        """Go on in whatever another attempt has left."""
        self._posts.mark_uncertain(since - _CLOCK_SKEW)
        self._status.assume_left_over()
        if self._stream and not self._stream.is_open:  # a stream could only begin a new message
            self._stream.abandon()

    def guard_links(self) -> None:
        """Before the first event: files and earlier tool results can steer the model too."""
        self._draft.guard_links()

    def resume(self, checkpoint: Checkpoint) -> None:
        """Before the first event: the checklist goes on from the steps that the turn has taken."""
        if any(message.calls for message in checkpoint.turn.messages):
            self._enqueue(checkpoint)

    def begin(self) -> None:
        self._status.show(notice("status.thinking", self._language))
        if self._modal:  # it has no status, so a preview takes the form's place at once
            self._enqueue(Retracted())

    def show(self, event: Event) -> None:
        if isinstance(event, ToolsStarted):
            self._status.show(status_of(event.calls, self._language))
        elif isinstance(event, ToolsEnded):
            self.begin()
        self._enqueue(event)

    def _enqueue(self, event: Event | Checkpoint) -> None:
        with self._changed:
            self._events.append(event)
            self._unwritten += len(event.text) if isinstance(event, TextDelta) else 0
            if self._has_previews:
                self._writing = self._writing or spawn(self._write_previews)
            self._changed.notify()

    def finish(self, notices: Sequence[str] = (), card: Content | None = None) -> None:
        """Show the final text. Raises `SlackError` if Slack will not take it."""
        self._end_previews()
        self._catch_up()
        if self._modal and card:  # its buttons need a message
            self._modal.point_to_messages()
        elif self._modal and self._modal.finish(self._draft.pages(final=True), notices):
            return

        def settle() -> None:
            contents = self._draft.finished(notices, card)
            self._close_stream(contents)
            self._posts.settle(contents, self._timings.slack_rate_window)

        self._write(settle)
        if mention := self._draft.mention(self._posts.posted):
            try:
                self._posts.settle([*self._draft.finished(notices, card), mention], patience=5)
            except (SlackError, BlocksRefused) as error:  # not worth answering all over again
                log.failure("mention.lost", error)

    def close(self) -> None:
        self._end_previews()
        if self._stream and self._stream.is_open:  # the next invocation goes on by edits
            self._stream.abandon()
        self._status.clear()

    def _end_previews(self) -> None:
        with self._changed:
            self._ended = True
            self._changed.notify()
        if writing := self._writing:
            self._writing = None
            if error := writing.exception():
                log.failure("preview.crashed", error)

    def _write_previews(self) -> None:
        pause, wait, refused = self._timings.first_preview_pause, 0.0, False
        slowdown = 1.0  # of the checklist, so that several long turns fit the budget together
        while self._await_next_preview(wait, refused):
            self._catch_up()
            self._draft.show_checklist_if_due()
            try:
                wait, refused, is_shown = 0, False, self._preview()
                if self._draft.awaits_answer:
                    wait = self._timings.checklist_pause * slowdown
                    slowdown = min(slowdown + 0.25, 3)
                elif is_shown:
                    wait = STREAM_PAUSE if self._stream and self._stream.usable else pause
                    pause = min(pause * PAUSE_GROWTH, LONGEST_PAUSE)
            except SlackError as error:
                if not error.retryable:  # nothing can be posted here, so the model's work is wasted
                    self._work.stop("abandoned")
                    return
                wait, refused = error.retry_after or pause, True

    def _await_next_preview(self, pause: float, refused: bool) -> bool:
        """False once the answer has ended."""

        # A full page has to be written anyway, and would hold up the last word.
        enough = _ANSWER_CHARS if self._draft.awaits_answer else self._max_chars

        def cannot_wait() -> bool:
            return not refused and self._unwritten > enough

        with self._changed:
            self._changed.wait_for(lambda: self._ended or cannot_wait(), pause)
            self._changed.wait_for(
                lambda: self._ended or self._events or refused, self._draft.until_checklist()
            )
            return not self._ended

    def _catch_up(self) -> None:
        with self._changed:
            events, self._events, self._unwritten = self._events, [], 0
        for event in events:
            self._draft.take(event)

    def _preview(self) -> bool:
        """False while there is nothing to show."""
        pages = self._draft.pages()
        if self._modal:
            self._modal.preview(pages, self._draft.activity)
            return bool(pages)
        posted = self.first_words_at is not None
        if not posted and not any(character.isalnum() for page in pages for character in page):
            pages = []  # marks alone, such as `**`, are not yet words
        if not self._draft.growing(pages, posted=posted):
            return False

        def preview() -> None:
            if not self._stream_on(pages):
                self._posts.preview(self._draft.growing(pages, posted=posted))

        self._write(preview)
        return self.first_words_at is not None

    def _write(self, write: Callable[[], None]) -> None:
        """Write, more plainly each time Slack refuses blocks. The first post ends the status."""
        is_first = self.first_words_at is None
        ended_by_post = is_first and self._status.before_post()
        while True:
            try:
                write()
                break
            except BlocksRefused as refusal:
                self._draft.refused(refusal.index)
        if is_first and (self._posts.shown or (self._stream and self._stream.is_open)):
            self.first_words_at = time.time()
            only_posted = not (self._posts.ever_in_doubt or self._stream)
            self._status.after_post(ended_by_post and only_posted)

    def _stream_on(self, pages: list[str]) -> bool:
        """Carry the last page by Slack's own stream. False if edits have to do."""
        stream = self._stream
        if stream is None or not stream.usable:
            return False
        settled = self._draft.settled(pages[:-1])
        has_leftovers = len(self._posts.shown) > len(settled)  # of a retry
        if not pages or has_leftovers or self._draft.shows_checklist:
            stream.abandon()
            return False
        if stream.is_open and len(self._posts.shown) < len(settled):
            self._close_stream(settled)
        self._posts.preview(settled, growing=False)
        if stream.usable and len(self._posts.shown) == len(settled):
            stream.grow(pages[-1], self._max_chars)
        return stream.usable

    def _close_stream(self, contents: list[Content]) -> None:
        if self._stream and self._stream.is_open:
            streamed = contents[len(self._posts.shown) :]
            self._stream.close(streamed[0] if streamed else Content(""))
