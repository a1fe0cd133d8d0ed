"""A paused turn and its fate. The states only move forward, so an approved call runs at most once.

    pending -> approved -> started -> finished
            -> denied

A `TableError` is never swallowed here: without the table, nothing is approved or run.
"""

import time
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from src.core.messages import Proposal
from src.jobs.types import Question
from src.store.conversations import StoredTurn
from src.store.records import Records
from src.store.table import Table

OPEN_SECONDS = 30 * 60
State = Literal["pending", "approved", "denied", "started", "finished"]


class Approval(Struct, frozen=True, kw_only=True):
    question: Question
    turn: StoredTurn  # so far; it ends with the tool message that holds the calls' results
    proposals: tuple[Proposal, ...]
    open_until: float
    state: State = "pending"
    moved_by: str = ""  # tells the one who moved it from others who tried the same

    @property
    def expired(self) -> bool:
        return self.state == "pending" and time.time() > self.open_until


class Approvals:
    def __init__(self, table: Table) -> None:
        self._records = Records(table, "approval", Approval)

    def open(self, id: str, approval: Approval) -> None:
        user = approval.question.sender.id
        self._records.create(id, approval, ttl=2 * OPEN_SECONDS, user=user)

    def get(self, id: str) -> Approval | None:
        return self._records.get(id)

    def move(
        self, id: str, seen: Approval, state: State, by: str, turn: StoredTurn | None = None
    ) -> Approval | None:
        """Move on from the state in `seen`. Returns what is stored, whoever moved it."""

        def change(old: Approval | None) -> Approval | None:
            if old is None or old.state != seen.state or old.expired:
                return old
            return replace(old, state=state, moved_by=by, turn=turn or old.turn)

        return self._records.update(id, change, ttl=2 * OPEN_SECONDS, user=seen.question.sender.id)
