"""One invocation's go at a question, and how it can end."""

import time
from concurrent.futures import Future

from msgspec import Struct

from src.core.people import Channel
from src.jobs.types import Question
from src.runtime.deadline import Deadline
from src.slack.job_context import JobContext
from src.slack.turn.leases import TurnLeases
from src.turn.checkpoint import Checkpoints
from src.turn.outcome import OutOfTime, Result


class Ahead(Struct, frozen=True):
    """What is looked up while the claim is taken. A warm process knows both, as a rule."""

    profile: Future[None]
    channel: Future[Channel | None]


class Attempt(Struct, frozen=True):
    """One invocation's go at a question, once it holds the claim."""

    context: JobContext
    question: Question
    leases: TurnLeases
    checkpoints: Checkpoints
    work: Deadline  # ends early enough for the last word, and when somebody presses Stop
    began: float
    ahead: Ahead

    def may_go_on(self, result: Result) -> bool:
        """In a new invocation, having run out of time in this one."""
        services, checkpoint = self.context.services, result.checkpoint
        return (
            checkpoint is not None
            and result.outcome == OutOfTime(progressed=True)
            and time.time() - checkpoint.began <= services.settings.timings.longest_turn
            and services.may_hand_over(self.question.depth)
        )


class Done(Struct, frozen=True):
    result: Result | None = None


class Waits(Struct, frozen=True):
    """It is in the mailbox."""


class GoesOn(Struct, frozen=True):
    """In a new invocation, from its checkpoint."""


class Postponed(Struct, frozen=True):
    """A limit has held a scheduled run back. Its task is still due, so the tick sends it again."""
