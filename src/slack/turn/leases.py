"""What a turn holds while it runs: its claim and a running slot."""

import contextlib
import threading
import time
from collections.abc import Iterator

from src.jobs.services import Services
from src.jobs.types import Posted, Question
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store.claims import Claim
from src.store.running import RunningSlot
from src.store.stops import stop_requested

_EDITED_AGE = 3600  # seconds; a job that old is an edited message, not a retry


class TurnLeases:
    def __init__(self, services: Services, question: Question) -> None:
        self._table, self._timings = services.table, services.settings.timings
        self._question, lease = question, self._timings.lease
        self.claim = Claim(services.table, question.key, lease)
        self.running = RunningSlot(services.table, question.sender.id, question.key, lease)
        self.contested = False  # the table has failed, and let a second attempt in

    @property
    def may_have_leftovers(self) -> bool:
        """An attempt that died while the table was down left no claim. The job's age tells."""
        age = self.claim.first_taken - float(self._question.ts)
        trigger = self._question.trigger
        is_edited = isinstance(trigger, Posted) and bool(trigger.edited_at)
        is_again = self._question.is_redo or is_edited or not self.claim.is_first
        return is_again or self._timings.fresh_job < age < _EDITED_AGE

    @contextlib.contextmanager
    def renewed(self, work: Deadline) -> Iterator[None]:
        """A heartbeat renews the leases, and stops `work` when somebody asks for that."""
        ended = threading.Event()
        heartbeat = spawn(self._beat, work, ended)
        try:
            yield
        finally:
            ended.set()
            heartbeat.result()
            self.running.leave()

    def _beat(self, work: Deadline, ended: threading.Event) -> None:
        question, renewed = self._question, time.monotonic()
        whose = (question.channel, question.reply_to, question.sender.id, question.key)
        while not ended.wait(self._timings.stop_poll):
            if time.monotonic() - renewed > self._timings.renew_every:
                renewed = time.monotonic()
                # A turn that has lost its claim goes on: it may have written over the other's text.
                if not (self.claim.renew() or self.contested):
                    log.warning("claim.contested", key=question.key)
                    self.contested = True
                self.running.renew()
            if not work.reason and stop_requested(self._table, *whose, self.claim.first_taken):
                work.stop("stopped")
