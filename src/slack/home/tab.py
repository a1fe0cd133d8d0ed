"""Publishes a person's Home tab, and does what its buttons and its form ask for."""

import html
from collections.abc import Callable

from src import commands
from src.commands import Call
from src.commands.memos import delete_memo
from src.jobs.types import HomeOpened, ViewUsed
from src.notices import notice
from src.runtime.tasks import spawn
from src.slack.api.client import Json
from src.slack.home import connections, sections
from src.slack.inbound.commands import call_for
from src.slack.job_context import Asker, JobContext
from src.slack.reply import blocks
from src.slack.turn import sign_in

SAVE_INSTRUCTIONS = "bot:home.save_instructions"


def handle(context: JobContext, asker: Asker, job: HomeOpened | ViewUsed) -> None:
    call, outcome = call_for(context, asker, job), ""
    if isinstance(job, ViewUsed) and job.action == sections.EDIT_INSTRUCTIONS:
        if job.modal:
            context.slack.views_update(view_id=job.modal, view=_instructions_form(call))
            return
        outcome = notice("modal.unopened", asker.language)
    elif isinstance(job, ViewUsed) and job.action == sign_in.CODE:
        _, outcome = sign_in.confirm(context, asker, job.value)
    elif isinstance(job, ViewUsed) and job.action in ACTIONS:
        outcome = ACTIONS[job.action](call, job.value)
        call = call_for(context, context.identify(), job)  # the language may have changed
    filling = [spawn(section, call) for section in sections.SECTIONS]
    shown = [block for section in filling for block in section.result()]
    publish(context, [blocks.section(outcome), *shown] if outcome else shown)


def publish(context: JobContext, shown: list[Json]) -> None:
    """A click in a view names no channel, so the view carries that of the direct messages."""
    view = {"type": "home", "private_metadata": context.job.channel, "blocks": shown}
    context.slack.views_publish(user_id=context.job.sender.id, view=view)


def _instructions_form(call: Call) -> Json:
    title, current = notice("home.instructions", call.language), call.preferences().system
    if len(current) > blocks.INPUT_CHARS:
        too_long = notice("home.form.too_long", call.language, limit=blocks.INPUT_CHARS)
        return blocks.modal(title, call.place.channel, [blocks.section(too_long)])
    field = blocks.text_input(notice("home.form.label", call.language), current, optional=True)
    form = SAVE_INSTRUCTIONS, notice("home.button.save", call.language)
    return blocks.modal(title, call.place.channel, [field], form)


def _run(call: Call, command: str) -> str:
    """The tab itself shows what has changed, so only what it would not show is said."""
    reply = commands.run(call, html.escape(command, quote=False))  # as Slack sends what is typed
    if reply.refused:
        return f"⚠️ {reply.text}"
    return notice("home.asked", call.language) if command.startswith("chat ") else ""


def _delete_memo(call: Call, value: str) -> str:
    scope, _, key = value.partition(" ")
    delete_memo(call, scope, key)
    return ""


# By action id. Each is given the button's value, and returns a line for the top of the tab.
ACTIONS: dict[str, Callable[[Call, str], str]] = {
    sections.RUN: _run,
    sections.SET_MODEL: lambda call, model: _run(call, f"set model {model}"),
    sections.SET_LANGUAGE: lambda call, language: _run(call, f"set language {language}"),
    sections.DELETE_MEMO: _delete_memo,
    connections.CONNECT: connections.connect,
    connections.DISCONNECT: lambda call, name: commands.run(call, f"disconnect {name}").text,
    SAVE_INSTRUCTIONS: lambda call, text: _run(call, f"system {text.strip() or 'clear'}"),
}
