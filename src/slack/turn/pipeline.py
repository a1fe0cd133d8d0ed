"""The steps of one turn in Slack. Every way out is an answer, a notice or another attempt.

trigger -> claim -> admit -> load -> run -> deliver -> remember
                              ^       |
                              +-- checkpoint: approval, time limit, crash
"""

import contextlib
import time

from msgspec.structs import replace

from src.core.links import KnownLinks
from src.jobs.mailbox import Mailbox
from src.jobs.types import Question, Resumed, Scheduled, message_key
from src.runtime import log
from src.runtime.tasks import spawn
from src.slack.api import profiles
from src.slack.inbound import admission, scheduled
from src.slack.job_context import Asker, JobContext
from src.slack.reading import here
from src.slack.reading.conversation import Recalled, fetch_thread, recall
from src.slack.reply.blocks import Content
from src.slack.turn import corrections, remembering, steering
from src.slack.turn.assembly import Gathered, load_and_run
from src.slack.turn.attempt import Ahead, Attempt, Done, GoesOn, Postponed, Waits
from src.slack.turn.delivery import deliver, is_answered, open_reply, unfinished
from src.slack.turn.leases import TurnLeases
from src.store.spending import Spending
from src.store.table import TableError
from src.turn import memos, runner
from src.turn.checkpoint import Checkpoints
from src.turn.outcome import Failed, Refused, Result, Withdrawn


def answer(context: JobContext, question: Question, *, gave_up: bool = False) -> None:
    """Raises if the job should be tried again. With `gave_up`, only tells whoever is waiting."""
    services, left = context.services, context.deadline.remaining()
    leases, mailbox = TurnLeases(services, question), Mailbox(services, question.place)
    ahead = _look_ahead(context, question)
    if question.place.opens_thread and not gave_up:  # it is sure not to wait
        spawn(runner.warm_up, services.settings)
    if not leases.claim.take(after_failure=gave_up):
        corrections.on_repeated_mention(context, question)
        return mailbox.hand_over_next(question.depth)  # its owner may have died just before that
    kept_back = min(services.settings.timings.slack_rate_window, left / 3)
    checkpoints = Checkpoints(services.table, question.key, question.sender.id)
    work = context.deadline.within(left - kept_back)
    attempt = Attempt(context, question, leases, checkpoints, work, time.time(), ahead)
    try:
        with leases.renewed(work):
            ending = _give_up(attempt) if gave_up else _take_turn(attempt, mailbox)
    except BaseException:
        leases.claim.release()
        raise
    match ending:
        case Waits():
            leases.claim.give_back()
            mailbox.hand_over_next(question.depth)  # the running turn may have ended meanwhile
        case GoesOn():
            leases.claim.release()
            context.hand_over(question)
        case Postponed():
            with contextlib.suppress(TableError):
                checkpoints.prolong()
            leases.claim.release()
        case Done(result):
            _close(attempt, mailbox, result)
    return None


def _look_ahead(context: JobContext, question: Question) -> Ahead:
    is_listed, user = admission.is_listed(context.settings, question), question.sender.id
    profile = spawn(profiles.load, context.directory, context.table, user, keep=is_listed)
    return Ahead(profile, spawn(here.look_up, context))


def _take_turn(attempt: Attempt, mailbox: Mailbox) -> Done | Waits | GoesOn | Postponed:
    context, question, leases = attempt.context, attempt.question, attempt.leases
    is_fresh = leases.claim.is_first and question.depth == 0
    # A new mention at the top level has no turn before it, and nothing below it to read yet.
    is_new = is_fresh and question.place.opens_thread
    below = question.reply_to if question.typed and not (is_fresh or question.direct) else None
    thread = spawn(fetch_thread, context, question.thread_ts or below)
    entering = spawn(_enter, attempt, mailbox)
    if not is_new and entering.result() is None:  # before it costs anything more
        return Waits()
    if not corrections.may_run(context, question):
        return Done()
    if leases.claim.is_unchecked and is_answered(attempt, thread.result()):
        entering.result()
        return Done()
    spawn(runner.warm_up, context.settings)  # a cold SDK loads while Slack and the table are read
    recalling = None if is_new else spawn(recall, context, question.place)
    spending = Spending(context.table, context.settings, question.sender.id)
    saved_memos = spawn(memos.load, context.table, context.settings, question.place)
    budget, has_room = spawn(spending.load), spawn(_has_room, attempt)
    try:
        asker = context.identify(attempt.ahead.profile)
    finally:  # or the slot and the mailbox could be entered after they have been left
        has_room.result()
        waiting = entering.result()
    if waiting is None:
        return Waits()
    if refusal := _admit(attempt, asker):
        return refusal
    attempt = replace(attempt, context=context.with_limits_for(asker))

    links = KnownLinks()
    with contextlib.closing(open_reply(attempt, asker, links)) as reply:
        try:
            if has_room.result():
                reply.begin()
                budget.result()
                recalled = recalling.result() if recalling else Recalled()
                recalled = replace(recalled, memos=saved_memos.result())
                gathered = Gathered(asker, thread, recalled, waiting, spending)
                result = load_and_run(attempt, gathered, links, reply)
            else:
                result = Result(
                    Refused("throttled", {"limit": context.settings.max_throttle_count})
                )
        except TableError:
            result = unfinished(attempt, "no_storage")
        except Exception as error:
            log.failure("turn.crashed", error)
            result = unfinished(attempt, "failed")
        if _goes_on(attempt, result):
            return GoesOn()
        if scheduled.is_held_back(context, question, result):
            log.info("task.postponed", key=question.key, why=result.name)
            return Postponed()
        return Done(deliver(attempt, asker, reply, result))


def _enter(attempt: Attempt, mailbox: Mailbox) -> list[Question] | None:
    """What waits behind the question. None if it has to wait itself."""
    context, question = attempt.context, attempt.question
    # A scheduled run stays out: it may sit out a rate limit, and must hold nobody up.
    if isinstance(question.trigger, Scheduled) or not admission.is_listed(
        context.settings, question
    ):
        return []
    entering = replace(question, may_join=not attempt.leases.may_have_leftovers)
    if (waiting := mailbox.enter(entering)) is None:
        remembering.note_waiting(context, question)
    return waiting


def _admit(attempt: Attempt, asker: Asker) -> Done | None:
    """The allowlists, and a scheduled run's rights. A refusal is answered here."""
    context, question = attempt.context, attempt.question
    if isinstance(question.first_trigger, Scheduled):
        if not scheduled.may_run(context, asker, question, question.first_trigger):
            return _withdraw(attempt, asker)
    elif not admission.sender_allowed(context):
        if not admission.is_from_bot(context):
            context.tell(asker, "not_allowed")
        return Done()
    elif not admission.channel_allowed(context.settings, question.channel):
        if words := context.settings.allowed_channel_message:
            with contextlib.closing(open_reply(attempt, asker, KnownLinks())) as reply:
                deliver(attempt, asker, reply, Result(Withdrawn("elsewhere")), Content(words))
        return Done()
    return None


def _has_room(attempt: Attempt) -> bool:
    """Nobody is there to ask again for a scheduled run, and begun work is not left half done."""
    is_new = attempt.leases.claim.is_first and not isinstance(attempt.question.trigger, Resumed)
    if is_new and not isinstance(attempt.question.trigger, Scheduled):
        return attempt.leases.running.enter(attempt.context.settings.max_throttle_count)
    return attempt.leases.running.enter(limit=10**6)


def _goes_on(attempt: Attempt, result: Result) -> bool:
    """Stores the checkpoint if so."""
    if not (result.checkpoint and attempt.may_go_on(result)):
        return False
    try:
        attempt.checkpoints.save(result.checkpoint)
    except TableError:
        return False
    log.info("turn.goes_on", key=attempt.question.key, tokens=result.tokens, tools=result.tools)
    return True


def _close(attempt: Attempt, mailbox: Mailbox, result: Result | None) -> None:
    """In an order in which a crash at any point loses no message and answers none twice."""
    context, question = attempt.context, attempt.question
    sources: set[str] = set()
    if result and result.outcome == Withdrawn("deleted"):
        # With a deleted question goes the answer, so what had joined it needs one of its own.
        steering.pass_on_effects(attempt, result.checkpoint, mailbox)
    elif result and result.checkpoint:
        sources = result.checkpoint.turn.sources
    joined = [message_key(question.channel, ts) for ts in sorted(sources - {question.ts})]
    mailbox.mark_joined(joined)
    attempt.leases.claim.finish()
    mailbox.leave(question, joined)
    with contextlib.suppress(TableError):
        attempt.checkpoints.discard()
    if result and isinstance(question.first_trigger, Scheduled):
        scheduled.note_outcome(context, question, question.first_trigger, result)


def _give_up(attempt: Attempt) -> Done:
    """The retries are used up, or the job is too old."""
    context, asker = attempt.context, attempt.context.identify(attempt.ahead.profile)
    is_run = isinstance(attempt.question.first_trigger, Scheduled)
    if not is_run and (refusal := _admit(attempt, asker)):
        return refusal
    if not corrections.may_run(context, attempt.question):
        return Done()
    if not admission.channel_allowed(context.settings, attempt.question.channel):
        return Done(Result(Failed("gave_up")))
    with contextlib.closing(open_reply(attempt, asker, KnownLinks())) as reply:
        return Done(deliver(attempt, asker, reply, unfinished(attempt, "gave_up")))


def _withdraw(attempt: Attempt, asker: Asker) -> Done:
    """Remove what an earlier attempt has begun to write."""
    if not attempt.leases.claim.is_first:
        with contextlib.closing(open_reply(attempt, asker, KnownLinks())) as reply:
            deliver(attempt, asker, reply, Result(Withdrawn("cancelled")))
    return Done()
