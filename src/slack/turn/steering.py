"""What the asker writes while their turn has a hop ahead joins it there."""

import contextlib
import itertools
from collections.abc import Sequence

from msgspec.structs import replace

from src.core.links import KnownLinks, digests_in
from src.core.messages import Message
from src.jobs.mailbox import Mailbox
from src.jobs.types import Posted, Question, Scheduled
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError
from src.slack.api.files import SlackFiles
from src.slack.job_context import JobContext
from src.slack.reading.conversation import fetch_thread, recall
from src.slack.reading.transcript import Transcript
from src.slack.turn.attempt import Attempt
from src.slack.turn.loading import message_of
from src.store.claims import Claim
from src.store.conversations import UserInput
from src.store.table import TableError
from src.turn.checkpoint import Checkpoint, Checkpoints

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


def pass_on_effects(attempt: Attempt, ended: Checkpoint | None, mailbox: Mailbox) -> None:
    """The question is deleted. The first message that joined it goes on from what was done since.

    Its job finds the checkpoint as a retry would, and so does none of that again.
    """
    table, lease = attempt.context.table, attempt.context.settings.timings.lease
    with contextlib.suppress(TableError):
        if (ended := ended or attempt.checkpoints.load()) is None:
            return
        sources = ended.turn.sources - {attempt.question.ts}
        heir = next((each for each in mailbox.waiting() if each.ts in sources), None)
        if heir and (start := _as_turn_of(heir, ended)).effects:
            Checkpoints(table, heir.key, heir.sender.id).save(start)
            if (claim := Claim(table, heir.key, lease)).take():
                claim.release()


def _as_turn_of(heir: Question, ended: Checkpoint) -> Checkpoint:
    """Only the asker's messages and which effects there were: the rest may quote deleted words."""
    turn, done = ended.turn.without_tool_data(), {result.call_id for result in ended.effects}
    messages = []
    for message in itertools.dropwhile(lambda each: each.source != heir.ts, turn.messages):
        calls = tuple(call for call in message.calls if call.id in done)
        results = tuple(result for result in message.results if result.call_id in done)
        if message.source or calls or results:
            messages.append(message if message.source else Message(message.role, calls + results))
    said = {message.source: message.text for message in messages if message.source}
    files = [file for file in turn.files if file.source in said]
    links = [link for link in digests_in("\n".join(said.values())) if link in ended.turn.links]
    own = replace(turn, key=heir.key, ts=heir.ts, typed=True, about="", posts=())
    return Checkpoint(replace(own, messages=messages, files=files, links=links))
