"""Signing in from Slack: the private link, its code, and the paused turns that then go on."""

import contextlib

from msgspec.structs import replace

from src.jobs.types import Click, Question, Scheduled
from src.mcp.links import OPEN_SECONDS, Links, Waiting
from src.notices import notice
from src.runtime import log
from src.slack.api.client import SlackError, unless_refused
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks, private
from src.slack.reply.blocks import Content
from src.slack.reply.posts import post
from src.slack.turn import approval
from src.store import journal
from src.store.table import TableError
from src.store.tasks import Tasks

CONNECT, OPEN_LINK, CODE = "connect", "sign_in_link", "sign_in_code"
ACTIONS = (blocks.SIGN_IN, CONNECT, OPEN_LINK, CODE)


def link_message(context: JobContext, asker: Asker, server: str) -> Content:
    """With a new link, for the asker's eyes alone."""
    language = asker.language
    if not context.settings.public_url:
        return blocks.saying(notice("sign_in.no_address", language))
    address = _links(context).make(server, context.job.key, asker.person.name, language)
    return link_content(server, address, language)


def link_content(server: str, address: str, language: str) -> Content:
    """A button, since Slack would fetch an address in the text."""
    label = notice("button.sign_in", language)
    button = blocks.button(OPEN_LINK, label, server, "primary") | {"url": address}
    field = {
        "type": "input",
        "dispatch_action": True,  # Enter sends it like a click
        "label": blocks.plain_text(notice("sign_in.code", language)),
        "element": {"type": "plain_text_input", "action_id": CODE, "max_length": 20},
    }
    words = notice("sign_in.link", language, server=server, minutes=OPEN_SECONDS // 60)
    return blocks.saying(words, blocks.actions(button), field)


def invite(context: JobContext, asker: Asker, paused: approval.Approval, card: str) -> None:
    """Once the card is shown. If this fails, the card's button does the same."""
    if paused.state == "pending":
        try:
            _invite(context, asker, paused, card)
        except (TableError, SlackError) as error:
            log.warning("sign_in.uninvited", error=type(error).__name__)


def pause_task(context: JobContext, asker: Asker, run: Question, server: str) -> None:
    """Nobody is there to sign in, and whether somebody has is nobody else's business."""
    assert isinstance(run.first_trigger, Scheduled)
    id, owner = run.first_trigger.task, run.sender.id
    Tasks(context.table).change(owner, id, lambda task: replace(task, next_run=None, begun=0))
    log.warning("task.paused", task=id, why="sign_in")
    words = notice("sign_in.task_paused", asker.language, server=server, id=id)
    button = blocks.button(CONNECT, notice("button.sign_in", asker.language), server, "primary")
    note = blocks.saying(f"{run.heading}\n{words}".strip(), blocks.actions(button))
    metadata = {"event_type": "task_paused", "event_payload": {"task": id}}

    def tell() -> None:
        with unless_refused():
            post(context.slack, owner, None, note, metadata)

    journal.once(context.table, f"{run.key} sign-in", type(None), tell)


def handle(context: JobContext, asker: Asker, click: Click) -> None:
    """One of `ACTIONS`. Slack reports a click on the link too, which needs nothing."""
    if click.action == CODE:
        is_right, words = confirm(context, asker, click.value)
        private.tell(context.slack, click, blocks.saying(words), replace=is_right)
    elif click.action == blocks.SIGN_IN:
        paused = approval.find(context.table, click.value)
        if paused and paused.question.sender.id != click.sender.id:
            context.tell(asker, "approval.not_yours")
        elif paused and paused.state == "pending" and not paused.expired:
            _invite(context, asker, paused, click.message_ts)
        else:
            context.tell(asker, "approval.gone")
    elif click.action == CONNECT:
        server = context.settings.mcp_servers.get(click.value)
        if server and server.oauth:
            private.tell(context.slack, click, link_message(context, asker, click.value))
        else:
            context.tell(asker, "approval.gone")


def confirm(context: JobContext, asker: Asker, code: str) -> tuple[bool, str]:
    """Whether the code is right, and what to say. The turns that waited for it go on."""
    links = _links(context)
    if (link := links.confirm(code, context.job.key)) is None:
        return False, notice("sign_in.wrong_code", asker.language)
    log.info("sign_in.done", server=link.server)
    for turn in links.waiting_for(link.server):
        approval.signed_in(context, turn.approval, turn.card, asker.language)
        with contextlib.suppress(TableError):  # going on twice does nothing
            links.stop_waiting(turn)
    return True, notice("sign_in.approved", asker.language, server=link.server)


def _invite(context: JobContext, asker: Asker, paused: approval.Approval, card: str) -> None:
    server, question = paused.checkpoint.sign_in, paused.question
    _links(context).wait(Waiting(server, question.key, card))
    beside_the_card = replace(question, thread_ts=question.reply_to, response_url="")
    private.tell(context.slack, beside_the_card, link_message(context, asker, server))


def _links(context: JobContext) -> Links:
    return Links(context.settings, context.table, context.job.sender.id)
