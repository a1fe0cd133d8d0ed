"""What the asker writes while their turn has a hop ahead joins it there."""

import contextlib
from collections.abc import Sequence

from src.core.links import KnownLinks
from src.jobs.mailbox import Mailbox
from src.jobs.types import Posted, Question, Scheduled
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError
from src.slack.api.files import SlackFiles
from src.slack.job_context import JobContext
from src.slack.reading.conversation import fetch_thread, recall
from src.slack.reading.transcript import Transcript
from src.slack.turn.loading import message_of
from src.store.conversations import UserInput

JOINED_REACTION = "heavy_plus_sign"


class Steering:
    def __init__(
        self,
        context: JobContext,
        question: Question,
        transcript: Transcript,
        waiting: Sequence[Question],
        files: SlackFiles,
        links: KnownLinks,
    ) -> None:
        self._context, self._question, self._transcript = context, question, transcript
        self._files, self._links = files, links
        self._seen_on_entering: Sequence[Question] | None = waiting
        self._is_mentioned = False

    def may_stay_silent(self) -> bool:
        return not self._is_mentioned

    def new_input(self, taken: set[str]) -> list[UserInput]:
        question, waiting = self._question, self._seen_on_entering
        self._seen_on_entering = None
        if isinstance(question.first_trigger, Scheduled):  # nobody is there to correct it
            return []
        if waiting is None:
            waiting = Mailbox(self._context.services, question.place).waiting()
        joining = [
            each
            for each in waiting
            if isinstance(each.trigger, Posted)
            and each.sender.id == question.sender.id
            and each.may_join
            and not each.is_redo
        ]
        self._is_mentioned |= not all(each.is_follow_up for each in joining)
        new = [each for each in joining if each.ts not in taken]
        return self._as_they_read_now(new) if new else []

    def _as_they_read_now(self, questions: Sequence[Question]) -> list[UserInput]:
        context, place = self._context, self._question.place
        reading = spawn(fetch_thread, context, place.thread)
        revisions = recall(context, place).remembered.revisions
        thread = reading.result()
        there = {message.ts: message for message in thread or () if message.is_spoken}
        inputs = []
        for each in questions:
            if thread is not None and each.ts not in there:
                continue  # deleted, or not yet listed: its own turn will tell
            message = there.get(each.ts) or message_of(context, each)
            self._transcript.learn_names([message])
            revision = revisions.get(each.ts)
            if said := revision.edited if revision else self._transcript.as_input(message):
                inputs.append(said)
                self._files.add(said.files, self._transcript.file_objects(message))
                self._links.inherit(said.links)
                spawn(self._react, each)
        return inputs

    def _react(self, joined: Question) -> None:
        with contextlib.suppress(SlackError):
            self._context.slack.reactions_add(
                channel=joined.channel, timestamp=joined.ts, name=JOINED_REACTION
            )
