"""The steps of one turn. `app.answer` calls them in order."""

import contextlib
import time
from concurrent.futures import Future
from types import TracebackType

from src.core.messages import Event
from src.jobs.services import Services
from src.jobs.types import Question
from src.notices import notice
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.slack.api.client import RATE_WINDOW_SECONDS, SlackError
from src.slack.inbound import scheduled
from src.slack.inquiry import Inquiry
from src.slack.job_context import JobContext
from src.slack.reply.blocks import Content
from src.slack.reply.writer import Reply
from src.slack.stragglers import Stragglers, just_before
from src.slack.turn import approval
from src.slack.turn.leases import Hold
from src.slack.turn.report import report
from src.store.activity import is_debugging
from src.store.conversations import StoredTurn
from src.store.table import TableError
from src.turn.runner import Answer

LAST_WORD_SECONDS = RATE_WINDOW_SECONDS  # kept back for the final text and for tidying up
LINE_SHARE = 0.5  # of the time that is left, the most that is spent waiting for earlier turns


class Turn:
    """As a context, it sees to it that every way out ends in an answer, a notice or a retry."""

    def __init__(self, bot: Services, question: Question, deadline: Deadline) -> None:
        self._bot, self._question, self._began = bot, question, time.time()
        left = deadline.remaining()
        self._work = deadline.within(left - min(LAST_WORD_SECONDS, left / 3))
        self._visit = JobContext(bot, question, deadline)
        self._hold = Hold(bot, question, self._work)
        self._inquiry = Inquiry(self._visit, question, self._hold.claim)
        self._debugging = spawn(self._read_ahead)
        self._reply: Reply | None = None
        self._replied = False

    def claim(self, *, after_failure: bool = False) -> bool:
        return self._hold.take(after_failure=after_failure)

    def admit(self, *, to_give_up: bool = False) -> bool:
        """The allowlists and the throttle. A refusal is answered here."""
        settings, question, visit = self._bot.settings, self._question, self._visit
        has_room = self._hold.running.enter(question.key, settings.max_throttle_count)
        if question.task and not to_give_up and not scheduled.may_run(visit, question):
            return False
        if not visit.sender_allowed:
            visit.tell("not_allowed")
            return False
        self._reply = Reply(visit, question, self._work, self._inquiry.links)
        if self._hold.may_have_leftovers:
            self._reply.take_over(self._hold.claim.first_taken)
        if not visit.channel_allowed:
            if settings.allowed_channel_message:
                self._deliver(
                    Answer(outcome="elsewhere"), Content(settings.allowed_channel_message)
                )
        elif not has_room:
            self.refuse("throttled", limit=settings.max_throttle_count)
        return visit.channel_allowed and has_room

    def recall(self) -> list[StoredTurn]:
        """Wait for the conversation's earlier turns, and read what they have left."""
        assert self._reply is not None
        memory, question = self._inquiry.memory, self._question
        is_next = self._hold.line.step_up()
        if is_next or not question.thread_ts:  # else a reply is growing where it would show
            self._reply.begin()
        stored = memory.stored_turns()
        stragglers = Stragglers(self._bot, question, memory.thread, self._bot_user)
        if not is_next or stragglers.expected():
            stored = self._wait_in_line(stragglers)
            self._reply.begin()
        log.verbose.set(self._debugging.result())
        return stored

    def ask(self, stored: list[StoredTurn]) -> Answer:
        assert self._reply is not None
        question = self._question
        if not self._hold.claim.is_first and approval.was_asked(self._bot, question):
            return Answer(outcome="paused")
        if any(message.results for turn in stored for message in turn.messages):
            self._reply.guard_links()
        if question.direct and question.typed and not (question.thread_ts or question.approval):
            return self._ask_unless_overtaking(stored, self._reply)
        return self._inquiry.ask(stored, self._work, self._reply.show)

    def reply(self, answer: Answer) -> None:
        """Show the final text and, meanwhile, remember the turn."""
        turn, card = self._inquiry.turn, None
        keeping = turn and spawn(self._inquiry.memory.keep, turn)
        try:
            if answer.outcome == "paused":
                paused = approval.pause(self._bot, self._question, turn, answer.proposals)
                card = approval.card(paused, self._visit.language)
            self._deliver(answer, card)
        finally:
            if keeping:
                keeping.result()

    def refuse(self, key: str, **fields: object) -> None:
        answer = Answer.refusal(key, self._visit.language, **fields)
        if approval.may_have_run(self._bot, self._question):  # "try again" alone could repeat it
            answer.notices.append(notice("approval.unknown", self._visit.language))
        self._deliver(answer)

    def __enter__(self) -> "Turn":
        return self

    def __exit__(
        self, kind: object, error: BaseException | None, trace: TracebackType | None
    ) -> bool:
        done = error is None
        try:
            if isinstance(error, Exception) and self._reply and not self._replied:
                self.refuse(_notice_for(error))
                done = True
        finally:
            clearing = spawn(self._reply.close) if self._reply else None
            self._hold.step_aside()
            for each in filter(None, [clearing, self._debugging]):
                each.exception()
            self._hold.release(done=done)
            self._visit.close()
            self._inquiry.memory.close()
        return done  # otherwise the error goes on to Lambda, which retries the job

    @property
    def _bot_user(self) -> str:
        return self._visit.directory.home.bot_user

    def _read_ahead(self) -> bool:
        """Today's spending, for the first hop's check, and whether an admin wants debug logs."""
        self._inquiry.spending.load()
        with contextlib.suppress(TableError):
            return is_debugging(self._bot.table)
        return False

    def _wait_in_line(self, stragglers: Stragglers) -> list[StoredTurn]:
        began = time.monotonic()
        try:
            patience = self._work.within(self._work.remaining() * LINE_SHARE)
            self._hold.line.wait(patience, stragglers.expected)
        except Interrupted:
            self._work.check()
        log.info("line.waited", ms=round((time.monotonic() - began) * 1000))
        self._inquiry.memory.read_thread()
        return self._inquiry.memory.stored_turns()

    def _ask_unless_overtaking(self, stored: list[StoredTurn], reply: Reply) -> Answer:
        """Top-level direct messages have no thread to read, so look while the model begins."""
        attempt = self._work.within(self._work.remaining())

        def look() -> Stragglers | None:
            before = just_before(self._visit.slack, self._question)
            stragglers = Stragglers(self._bot, self._question, before, self._bot_user)
            if not stragglers.expected():
                return None
            attempt.stop("abandoned")
            return stragglers

        def show(event: Event) -> None:
            if looking.result() is None:
                reply.show(event)

        looking: Future[Stragglers | None] = spawn(look)
        answer = self._inquiry.ask(stored, attempt, show)
        if stragglers := looking.result():
            return self._inquiry.ask(self._wait_in_line(stragglers), self._work, reply.show)
        return answer

    def _deliver(self, answer: Answer, card: Content | None = None) -> None:
        assert self._reply is not None
        self._replied = True
        if self._hold.contested:
            self._reply.take_over(self._hold.claim.first_taken)
        try:
            self._reply.finish(answer.notices, card)
        except SlackError as error:
            if error.retryable:
                raise
            answer.outcome = "undeliverable"
            self._visit.tell("undeliverable", code=error.code)
        if self._question.task:
            scheduled.note_outcome(self._visit, self._question, answer)
        report(self._bot, self._question, answer, self._began, self._reply.first_words_at)


def _notice_for(error: Exception) -> str:
    if isinstance(error, Interrupted):
        return error.notice
    if isinstance(error, TableError):
        return "no_storage"
    log.failure("turn.crashed", error)
    return "failed"
