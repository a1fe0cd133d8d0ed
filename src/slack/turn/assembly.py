"""The `load` and `run` steps: all that the runner needs, put together from Slack."""

from collections.abc import Sequence
from concurrent.futures import Future

from msgspec import Struct
from msgspec.structs import replace

from src.core.links import KnownLinks
from src.jobs.types import Posted, Question, Resumed, Scheduled
from src.runtime.tasks import spawn
from src.slack.acting.actions import SlackActions
from src.slack.api.files import SlackFiles
from src.slack.api.message import SlackMessage
from src.slack.inbound import scheduled
from src.slack.job_context import Asker
from src.slack.reading import here
from src.slack.reading.audience import Audience
from src.slack.reading.conversation import Recalled, earlier_than
from src.slack.reading.transcript import Transcript
from src.slack.reading.workspace import SlackWorkspace
from src.slack.reply.writer import ReplyWriter
from src.slack.turn import late_files, loading, remembering
from src.slack.turn.attempt import Attempt
from src.slack.turn.steering import Steering
from src.store.spending import Spending
from src.tools.context import ToolContext
from src.turn import memos, runner
from src.turn.outcome import Notice, Refused, Result, Withdrawn


class Gathered(Struct, frozen=True):
    """What was read, side by side, while the question was admitted."""

    asker: Asker
    thread: Future[list[SlackMessage] | None]
    recalled: Recalled
    waiting: Sequence[Question]  # in the mailbox, behind it
    spending: Spending


def load_and_run(
    attempt: Attempt, gathered: Gathered, links: KnownLinks, reply: ReplyWriter
) -> Result:
    """Load the conversation and the turn so far, and run it."""
    asker, recalled, waiting = gathered.asker, gathered.recalled, gathered.waiting
    context, question, claim = attempt.context, attempt.question, attempt.leases.claim
    audience = Audience(context, question.place)
    transcript = Transcript(context, audience, asker.person)
    saved = loading.saved_checkpoint(context, question, claim, attempt.checkpoints)
    thread = gathered.thread.result()
    start = loading.starting_point(
        context, question, transcript, thread, recalled, saved, claim.owner
    )
    if start is None:
        is_clicked = isinstance(question.trigger, Resumed)
        return Result(Refused("approval.gone") if is_clicked else Withdrawn("deleted"))
    turn = start.checkpoint.turn
    if turn.looked_elsewhere and not audience.may_see(None):  # steps name channels and sources
        turn = turn.without_tool_data()
    earlier = earlier_than(context, transcript, audience, thread, recalled, turn)
    links.inherit([*earlier.links, *turn.links])
    links.inherit(link for memo in recalled.memos for link in memo.links)
    joining = [each.trigger.message for each in waiting if isinstance(each.trigger, Posted)]
    has_files = turn.files or any(message.get("files") for message in joining)
    has_results = any(message.results for message in [*earlier.messages, *turn.messages])
    if has_files or has_results or recalled.memos:
        reply.guard_links()
    reply.resume(replace(start.checkpoint, turn=turn))
    files = SlackFiles(context.slack, question.channel, question.reply_to, claim, start.attached)
    own_objects = [file for each in start.carriers for file in transcript.file_objects(each)]
    files.add([*earlier.files, *turn.files], [*earlier.file_objects, *own_objects])
    workspace = SlackWorkspace(
        context, question, audience, transcript, links, files, recalled.reset_at
    )
    links.cite_from(workspace.labels.permalink)
    steering = Steering(context, question, transcript, waiting, files, links)
    looking = late_files.look_for(context, question, thread)
    check = late_files.FileCheck(
        looking, context.settings.timings.late_files, attempt.work, reply.show
    )
    tools = ToolContext(
        settings=context.settings,
        preferences=asker.preferences,
        asker=asker.person,
        place=question.place,
        language=asker.language,
        turn=question.origin,
        deadline=check.work,
        table=context.table,
        spending=gathered.spending,
        files=files,
        workspace=workspace,
        actions=SlackActions(context, asker, audience, workspace, links),
        unattended=isinstance(question.first_trigger, Scheduled),
        may_stay_silent=steering.may_stay_silent if question.is_follow_up else None,
        links=links,
    )

    def will_resume(ending: Result) -> bool:
        return attempt.may_go_on(ending) or scheduled.is_held_back(context, question, ending)

    hooks = runner.Hooks(check.show, attempt.checkpoints.save, steering.new_input, will_resume)
    before = [
        *here.introduction(context, attempt.ahead.channel),
        *memos.as_messages(recalled.memos),
        *earlier.messages,
    ]
    audience.be_patient(attempt.work)
    spawn(remembering.note_start, context, question)
    result = runner.run(tools, before, start.checkpoint, hooks)
    if fuller := check.start_over_from:
        return load_and_run(attempt, replace(gathered, thread=fuller), links, reply)
    gaps = {"read_part": workspace.read_part, "searched_part": workspace.searched_part}
    notes = [Notice(key) for key, holds in gaps.items() if holds and result.answered]
    result = replace(result, notes=(*result.notes, *notes))
    return scheduled.judged(question, result, workspace.read_failed)
