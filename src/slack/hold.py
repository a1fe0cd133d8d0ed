"""What a turn holds while it runs: its claim, a running slot and a place in line."""

import threading
import time
from concurrent.futures import Future

from src import log
from src.bot import Bot
from src.deadline import Deadline
from src.jobs import Question
from src.store.claims import RENEW_SECONDS, Claim
from src.store.lines import Line, Running
from src.store.stops import stop_requested
from src.threads import spawn

_STOP_POLL_SECONDS = 0.8


class Hold:
    """A heartbeat renews the leases, and stops `work` when somebody asks for that."""

    def __init__(self, bot: Bot, question: Question, work: Deadline) -> None:
        self._table, self._question, self._work = bot.table, question, work
        self.claim = Claim(bot.table, question.key)
        self.running = Running(bot.table, question.sender.id)
        self.line = Line(bot.table, question.place.conversation, question.ts)
        self.lost = False  # to another attempt, which now owns the reply
        self._ended = threading.Event()
        self._heartbeat: Future[None] | None = None

    def take(self, *, after_failure: bool = False) -> bool:
        if self.claim.take(after_failure=after_failure):
            self._heartbeat = spawn(self._beat, time.time())
        return self._heartbeat is not None

    def release(self, *, done: bool) -> None:
        self._ended.set()
        if self._heartbeat:
            self._heartbeat.result()
            if not self.lost:  # else these leases are the other attempt's too
                self.line.leave()
                self.running.leave()
            (self.claim.finish if done else self.claim.release)()

    def _beat(self, began: float) -> None:
        question, renewed = self._question, time.monotonic()
        while not self._ended.wait(_STOP_POLL_SECONDS):
            if time.monotonic() - renewed > RENEW_SECONDS:
                renewed = time.monotonic()
                if not self.claim.renew():
                    log.warning("claim.lost", key=question.key)
                    self.lost = True
                    return self._work.stop("abandoned")
                self.running.renew()
                self.line.renew()
            if not self._work.reason and stop_requested(self._table, question, since=began):
                self._work.stop("stopped")
        return None
