"""An `app_mention` may come without its message's files, and its twin later or never.

To ask Slack first would slow every plain question. So the model begins at once, and in the rare
case that the message turns out to have more, its words are dropped and the turn starts over.
"""

import contextlib
from collections.abc import Callable
from concurrent.futures import Future

from src.core.messages import Event
from src.jobs.types import Command, Posted, Question
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.slack.api.client import Json, SlackError
from src.slack.api.message import SlackMessage, read_channel
from src.slack.job_context import JobContext
from src.slack.reading.conversation import fetch_thread

Thread = list[SlackMessage] | None


class FileCheck:
    """For one run, which gets `work` as its deadline and `show` as its hook."""

    def __init__(
        self,
        reading: Future[Thread] | None,
        patience: float,
        work: Deadline,
        show: Callable[[Event], None],
    ) -> None:
        self._reading, self._patience, self._show = reading, patience, show
        self.work = work.within(work.remaining())
        self.start_over_from: Future[Thread] | None = None

    def show(self, event: Event) -> None:
        """The first event waits for Slack, which is as a rule quicker than the model."""
        if reading := self._reading:
            self._reading = None
            with contextlib.suppress(Interrupted):
                if self.work.within(self._patience).wait(reading):
                    self.start_over_from = reading
                    self.work.stop("abandoned")
        if self.start_over_from:
            raise Interrupted("abandoned")
        self._show(event)


def look_for(context: JobContext, question: Question, thread: Thread) -> Future[Thread] | None:
    """None if the event, or a `thread` that has been read, leaves no doubt."""
    trigger = question.trigger
    if thread is None and isinstance(trigger, Posted) and trigger.may_lack_files:
        return spawn(_if_it_has_more, context, SlackMessage.of(trigger.message))
    return None


def of_command(context: JobContext) -> list[Json]:
    """The files of a command that came as a mention."""
    job = context.job
    if job.direct or not (isinstance(job, Command) and job.message):
        return []
    thread = fetch_thread(context, job.thread_ts or job.ts) or []
    return [file for each in thread if each.ts == job.ts for file in each.body.get("files", ())]


def _if_it_has_more(context: JobContext, told: SlackMessage) -> Thread:
    job = context.job
    if job.thread_ts:
        listed = fetch_thread(context, job.thread_ts) or []
    else:  # by another method than threads are read with, whose rate limit this would use up
        slack = context.slack.with_patience(0, quick=True)
        try:
            listed = list(
                read_channel(slack, job.channel, oldest=told.ts, latest=told.ts, inclusive=True)
            )
        except SlackError:
            listed = fetch_thread(context, job.ts) or []
    now = next((message for message in listed if message.ts == told.ts), told)
    has_more = now.checksum != told.checksum and (now.has_files or "edited" in now.body)
    return listed if has_more else None
