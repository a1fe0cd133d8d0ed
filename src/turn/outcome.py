"""How a run ends, and what people are told of it."""

from typing import ClassVar

from msgspec import Struct

from src.notices import notice
from src.runtime import log
from src.turn import memos
from src.turn.checkpoint import Checkpoint


class Notice(Struct, frozen=True):
    key: str
    fields: dict[str, object] = {}

    def words(self, language: str) -> str:
        return notice(self.key, language, **self.fields)


class Answered(Struct, frozen=True):
    name: ClassVar[str] = "answered"


class Truncated(Struct, frozen=True):
    name: ClassVar[str] = "truncated"


class Paused(Struct, frozen=True):
    """Until the asker decides on the checkpoint's proposals."""

    name: ClassVar[str] = "paused"


class Withdrawn(Struct, frozen=True):
    """There is nothing to answer, such as when the question has been deleted."""

    name: str


class Stopped(Struct, frozen=True):
    name: ClassVar[str] = "stopped"


class OutOfTime(Struct, frozen=True):
    name: ClassVar[str] = "timeout"
    progressed: bool = False  # so it is worth going on from the checkpoint


class Refused(Notice, frozen=True):
    """By a limit or a rule: nothing is broken."""


class Failed(Notice, frozen=True):
    """An operator should hear of it."""


Outcome = Answered | Truncated | Stopped | OutOfTime | Refused | Failed | Paused | Withdrawn


class Result(Struct, frozen=True):
    outcome: Outcome
    checkpoint: Checkpoint | None = None  # none if the turn never began
    notes: tuple[Notice, ...] = ()
    tools: tuple[str, ...] = ()
    tokens: int = 0

    @property
    def name(self) -> str:
        """For the logs."""
        return self.outcome.key if isinstance(self.outcome, Notice) else self.outcome.name

    @property
    def answered(self) -> bool:
        return isinstance(self.outcome, Answered | Truncated)

    @property
    def failed(self) -> bool:
        return isinstance(self.outcome, Failed | OutOfTime)

    def notices(self, language: str) -> list[str]:
        """The small print under the answer, or all that is said if there is none."""
        said = [note.words(language) for note in self.notes]
        match self.outcome:
            case Refused() | Failed():
                said.append(self.outcome.words(language))
            case Truncated() | Stopped() | OutOfTime():
                said.append(notice(self.outcome.name, language))
        if self.failed:
            said[-1] += " " + notice("request_id", language, id=log.request_id.get())
        if self.checkpoint:
            said += memos.changes(self.checkpoint.turn.messages, language)
        effects = self.checkpoint.effects if self.checkpoint else []
        if any(each.in_doubt for each in effects) and not isinstance(self.outcome, Paused):
            said.append(notice("effect.unknown", language))
        done = dict.fromkeys(each.name for each in effects if not each.is_error)
        if "cancel_task" in done:  # so that injected text cannot cancel one unseen
            said.append(notice("task.was_cancelled", language))
        if done and not isinstance(self.outcome, Answered | Truncated | Paused):
            # "Ask again" alone would have it done twice.
            said.append(notice("effect.done", language, tools=", ".join(done)))
        return list(map(log.scrub, said))
