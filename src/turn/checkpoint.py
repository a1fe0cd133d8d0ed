"""A turn so far. An approval, the time limit and a crash all resume from one."""

import time
from collections.abc import Iterable

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from src.core import history
from src.core.messages import Message, Part, Proposal, ToolCall, ToolResult
from src.store.conversations import StoredTurn
from src.store.records import Records
from src.store.table import Table
from src.tools.toolbox import lost_result

KEPT_SECONDS = 3600
DENIED = "Not run: the person denied it. Do not try it again unless they ask."
NOT_SIGNED_IN = "Not run: the person did not sign in. Do not try it again unless they ask."
_MAX_BYTES = 300_000  # of DynamoDB's 400 KB an item


class Checkpoint(Struct, frozen=True, omit_defaults=True):
    turn: StoredTurn
    kept: str = ""  # of this reply: what was written before a call, and stays
    proposals: tuple[Proposal, ...] = ()  # the calls that await a decision
    began: float = field(default_factory=time.time)  # this stretch of work, since any approval

    @property
    def effects(self) -> list[ToolResult]:
        """The results of the calls that change something."""
        results = (result for message in self.turn.messages for result in message.results)
        return [result for result in results if result.has_effect and not result.pending]

    @property
    def sign_in(self) -> str:
        """The system that it waits for a sign-in to, if that is why it is paused."""
        return self.proposals[0].sign_in if self.proposals else ""

    def with_messages(self, messages: Iterable[Message]) -> "Checkpoint":
        return replace(self, turn=replace(self.turn, messages=list(messages)))

    def with_results(self, results: Iterable[ToolResult]) -> "Checkpoint":
        """In the place of those that the last hop's calls have."""
        *earlier, last = self.turn.messages
        late = {result.call_id: result for result in results}
        parts = tuple(late.get(result.call_id, result) for result in last.results)
        return self.with_messages([*earlier, Message("tool", parts)])

    def decided(self, approved: bool) -> "Checkpoint":
        """Ready to go on, in a new reply. The caller sees to it that this happens once."""
        refusal = NOT_SIGNED_IN if self.sign_in else DENIED
        return self._after_pause(
            ToolResult(call.id, call.name, refusal, True, has_effect=approved, pending=approved)
            for call in (each.call for each in self.proposals)
        )

    def lost(self) -> "Checkpoint":
        """An attempt began the approved calls, and left no word of them."""
        results = self.turn.messages[-1].results
        reads = {r.call_id: r for r in results if r.sign_in and not r.has_effect}  # safe to repeat
        return self._after_pause(
            replace(reads[call.id], pending=True) if call.id in reads else lost_result(call)
            for call in (each.call for each in self.proposals)
        )

    def storable(self) -> "Checkpoint":
        """Small enough for an item. The longest reads go first, since they can be made again."""
        messages = history.storable(self.turn.messages)
        for limit in (_MAX_BYTES, 30_000, 3000, 300):
            fitted = self.with_messages(_without_reads_over(limit, each) for each in messages)
            if len(msgspec.json.encode(fitted)) <= _MAX_BYTES:
                return fitted
        (short,) = history.trim_turns([fitted.turn.messages], _MAX_BYTES // 8)
        return self.with_messages(map(_without_pending, short))  # their arguments may be cut

    def _after_pause(self, results: Iterable[ToolResult]) -> "Checkpoint":
        """The calls are the ones that were shown, whatever has been cut or withheld since."""
        *earlier, said, answered = self.turn.messages
        shown = {each.call.id: each.call for each in self.proposals}
        parts = (shown.get(p.id, p) if isinstance(p, ToolCall) else p for p in said.parts)
        whole = [*earlier, replace(said, parts=tuple(parts)), answered]
        return Checkpoint(self.with_messages(history.storable(whole)).with_results(results).turn)


def _without_reads_over(limit: int, message: Message) -> Message:
    def dropped(part: Part) -> Part:
        if isinstance(part, ToolResult) and not part.has_effect and len(part.text) > limit:
            # A refusal may be of a call that needs approval, which a pending one never asks for.
            return replace(part, text=history.NOT_KEPT, pending=part.pending or not part.is_error)
        return part

    return replace(message, parts=tuple(map(dropped, message.parts)))


def _without_pending(message: Message) -> Message:
    def settled(result: ToolResult) -> ToolResult:
        return replace(
            result,
            pending=False,
            in_doubt=result.in_doubt or (result.pending and result.has_effect),
        )

    return Message("tool", tuple(map(settled, message.results))) if message.results else message


class Checkpoints:
    """One per job that has had an effect or outlasted an invocation, until the job is done."""

    def __init__(self, table: Table, key: str, user: str) -> None:
        self._records, self._key, self._user = Records(table, "checkpoint", Checkpoint), key, user
        self._may_exist = False

    def load(self) -> Checkpoint | None:
        found = self._records.get(self._key)
        self._may_exist |= found is not None
        return found

    def save(self, checkpoint: Checkpoint) -> None:
        self._may_exist, stored = True, checkpoint.storable()
        self._records.update(self._key, lambda _: stored, ttl=KEPT_SECONDS, user=self._user)

    def prolong(self) -> None:
        """A run may be put off for longer than a checkpoint lasts, and would repeat its effects."""
        if self._may_exist and (found := self.load()):
            self.save(found)

    def discard(self) -> None:
        if self._may_exist:
            self._records.delete(self._key)
