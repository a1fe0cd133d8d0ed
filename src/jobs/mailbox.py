"""A conversation's turns run one at a time. A later question is left here, and its job ends.

The running turn takes its asker's messages at its next hop, and hands the first of the rest over
when it ends. A question stays here until it runs or has been answered, so a crash loses none: the
tick hands over what is left. While the table is down, nobody waits.
"""

import contextlib
import time
from collections.abc import Callable, Collection

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from src.core.people import Place
from src.jobs.services import Services
from src.jobs.types import Posted, Question, RawMessage
from src.runtime import log
from src.store.claims import claim_on, mark_done
from src.store.records import Records
from src.store.table import DAY, TableError

_MAX_BYTES = 350_000  # DynamoDB's limit is 400 KB an item
_KEPT_FOR_TURNS = 5  # of Lambda's chain, so that a long turn can still go on


class _Contents(Struct, frozen=True, omit_defaults=True):
    running: str = ""  # a job's key; its claim says whether it is alive
    since: float = 0
    waiting: list[Question] = []  # oldest first
    joined: list[str] = []  # keys that the last turn answered too, for a duplicate on its way


class Mailbox:
    def __init__(self, services: Services, place: Place) -> None:
        self._services, self._place = services, place
        self._records = _records(services)

    def enter(self, question: Question) -> list[Question] | None:
        """Begin to run, and return what is waiting behind. None if the question has to wait."""
        key, owner = question.key, self._place.owner
        alone = _Contents(key, time.time())

        def entered(old: _Contents) -> _Contents:
            if key in (old.running, *old.joined):
                return old
            others = [each for each in old.waiting if each.key != key]
            if not old.running and all(question.ts <= each.ts for each in others):
                return replace(old, running=key, since=alone.since, waiting=others)
            new = replace(old, waiting=sorted([*others, question], key=lambda each: each.ts))
            if len(msgspec.json.encode(new)) > _MAX_BYTES:
                raise TableError("the mailbox is full")
            return new

        try:
            if self._records.create(self._place.conversation, alone, ttl=DAY, user=owner):
                return []
            contents = self._update(entered)
        except TableError:
            log.warning("mailbox.unavailable", key=key)
            return []
        return contents.waiting if contents.running == key else None

    def waiting(self) -> list[Question]:
        with contextlib.suppress(TableError):
            return self._read().waiting
        return []

    def is_busy(self) -> bool:
        contents = self._read()
        return bool(contents.running or contents.waiting)

    def mark_joined(self, keys: Collection[str]) -> None:
        """These have been answered along with the running turn."""
        with contextlib.suppress(TableError):
            for key in keys:
                mark_done(self._services.table, key)

    def revise(self, ts: str, message: RawMessage | None) -> None:
        """Give a waiting question its new words, or erase it if its message has been deleted."""

        def revised(old: _Contents) -> _Contents:
            waiting = []
            for each in old.waiting:
                if each.ts != ts or not isinstance(each.trigger, Posted):
                    waiting.append(each)
                elif message is not None:
                    waiting.append(replace(each, trigger=replace(each.trigger, message=message)))
            return replace(old, waiting=waiting)

        self._update(revised)

    def leave(self, question: Question, joined: Collection[str] = ()) -> None:
        with contextlib.suppress(TableError):
            if self._remove(question.key, joined).waiting:
                self.hand_over_next(question.depth)

    def hand_over_next(self, depth: int) -> None:
        """Start the first waiting question, unless a turn runs. The tick makes up for a failure."""
        if not self._services.may_hand_over(depth + _KEPT_FOR_TURNS):
            return
        try:
            if question := self._next():
                self._services.hand_over(question, depth)
        except Exception as error:
            log.failure("mailbox.stuck", error)

    def _next(self) -> Question | None:
        contents, timings = self._read(), self._services.settings.timings
        while contents.waiting:
            key = contents.running or contents.waiting[0].key
            claim = claim_on(self._services.table, key)
            held_until = claim.lease_until if claim else 0
            if contents.running:  # a dead turn keeps its place until Lambda's retry is due
                held_until = max(held_until, contents.since) + timings.retry_expected
            is_done = claim is not None and claim.done
            if not is_done and held_until > time.time():
                return None
            if not (is_done or contents.running):
                return contents.waiting[0]
            contents = self._remove(key)
        return None

    def _remove(self, key: str, joined: Collection[str] = ()) -> _Contents:
        def removed(old: _Contents) -> _Contents:
            waiting = [each for each in old.waiting if each.key != key and each.key not in joined]
            if old.running == key:
                return _Contents(waiting=waiting, joined=list(joined))
            return replace(old, waiting=waiting)

        return self._update(removed)

    def _read(self) -> _Contents:
        return self._records.get(self._place.conversation) or _Contents()

    def _update(self, change: Callable[[_Contents], _Contents]) -> _Contents:
        def changed(old: _Contents | None) -> _Contents | None:
            new = change(old or _Contents())
            if new == old:
                return old
            return None if new == _Contents() else new

        key, owner = self._place.conversation, self._place.owner
        return self._records.update(key, changed, ttl=DAY, user=owner) or _Contents()


def sweep(services: Services) -> None:
    """For the tick: hand over what a crash or a refusal has left waiting."""
    for contents in _records(services).due(int(time.time())):
        Mailbox(services, contents.waiting[0].place).hand_over_next(depth=0)


def _records(services: Services) -> Records[_Contents]:
    return Records(
        services.table,
        "mailbox",
        _Contents,
        lambda box: 0 if box.waiting else None,
        mostly_own=True,
    )
