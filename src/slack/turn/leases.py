"""What a turn holds while it runs: its claim, a running slot and a place in line."""

import threading
import time
from concurrent.futures import Future

from src.jobs.services import Services
from src.jobs.types import Question
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store.claims import RENEW_SECONDS, Claim
from src.store.running import Line, Running
from src.store.stops import stop_requested

_STOP_POLL_SECONDS = 0.8
_RETRY_AGES = (10, 3600)  # seconds; a younger job is fresh, and an older one an edited message


class Hold:
    """A heartbeat renews the leases, and stops `work` when somebody asks for that."""

    def __init__(self, bot: Services, question: Question, work: Deadline) -> None:
        self._table, self._question, self._work = bot.table, question, work
        self.claim = Claim(bot.table, question.key)
        self.running = Running(bot.table, question.sender.id)
        self.line = Line(bot.table, question.place.conversation, question.ts)
        self.contested = False  # the table has failed, and let a second attempt in
        self._ended = threading.Event()
        self._heartbeat: Future[None] | None = None

    @property
    def may_have_leftovers(self) -> bool:
        """An attempt that died while the table was down left no claim. The job's age tells."""
        age = self.claim.first_taken - float(self._question.ts)
        return not self.claim.is_first or _RETRY_AGES[0] < age < _RETRY_AGES[1]

    def take(self, *, after_failure: bool = False) -> bool:
        if self.claim.take(after_failure=after_failure):
            self._heartbeat = spawn(self._beat, time.time())
        return self._heartbeat is not None

    def step_aside(self) -> None:
        """Let the next turn go ahead. The claim stays, so that a crash is still tidied up after."""
        self.line.leave()
        self.running.leave()

    def release(self, *, done: bool) -> None:
        self._ended.set()
        if self._heartbeat:
            self._heartbeat.result()
            (self.claim.finish if done else self.claim.release)()

    def _beat(self, began: float) -> None:
        question, renewed = self._question, time.monotonic()
        while not self._ended.wait(_STOP_POLL_SECONDS):
            if time.monotonic() - renewed > RENEW_SECONDS:
                renewed = time.monotonic()
                # A turn that has lost its claim goes on: it may have written over the other's text.
                if not (self.claim.renew() or self.contested):
                    log.warning("claim.contested", key=question.key)
                    self.contested = True
                self.running.renew()
                self.line.renew()
            if not self._work.reason and stop_requested(self._table, question, since=began):
                self._work.stop("stopped")
