"""Acting in Slack: a post in the asker's name, and a canvas."""

import re
from typing import Annotated

from src.core.files import Upload
from src.core.forms import Form
from src.notices import notice
from src.tools.context import Actions, ToolContext
from src.tools.registry import ToolError, tool

MAX_CANVAS_BYTES = 500_000  # half of Slack's limit, since making the text safe may lengthen it
MAX_TITLE_CHARS = 150


def _in_slack(context: ToolContext) -> bool:
    return context.actions is not None


def _may_post(context: ToolContext) -> bool:
    return _in_slack(context) and context.asker.can_click and not context.place.is_a_colleagues


def _post_form(context: ToolContext, to: str, text: str) -> Form:
    destination, mentions = _actions(context).destination(to), _actions(context).mentions(text)
    shown = mentions.text
    for markup, name in mentions.names.items():
        shown = shown.replace(markup, name)
    values = {"to": destination.name, "mentions": ", ".join(mentions.names.values()), "text": shown}
    fields = [(notice(f"form.{key}", context.language), v) for key, v in values.items() if v]
    title = notice("form.post", context.language)
    return Form.of(title, fields, to=destination.id, text=mentions.text)


@tool(offered=_may_post, preview=_post_form, timeout=40)
def post_message(
    context: ToolContext,
    to: Annotated[str, "A channel or a person, by id or name"],
    text: Annotated[str, "Markdown. `<@id>` mentions a person, `@handle` a user group"],
) -> str:
    """Send a message elsewhere in Slack for the asker, who approves it with a button."""
    destination = _actions(context).destination(to)  # rights may have gone while the card waited
    _actions(context).post(destination, text)
    return f"Posted to {destination.name}."


@tool(offered=_in_slack, timeout=60)
def create_canvas(context: ToolContext, title: str, markdown: str) -> str:
    """Give this conversation an editable Slack document: minutes, a plan, a long text."""
    title = " ".join(title.split())
    if not 0 < len(title) <= MAX_TITLE_CHARS:
        raise ToolError(f"The title needs 1 to {MAX_TITLE_CHARS} characters.")
    data = markdown.encode(errors="replace")
    if not markdown.strip() or len(data) > MAX_CANVAS_BYTES:
        raise ToolError(f"The text needs 1 to {MAX_CANVAS_BYTES:,} bytes.")
    if address := _actions(context).canvas(title, data.decode()):
        context.links.add(address)
        return f"The canvas is made. Give its link, and do not repeat its content: {address}"
    name = re.sub(r"[^\w ()-]+", "_", title)[:60] + ".md"
    shared = context.files.share(context.call, lambda: Upload(name, data), context.deadline)
    return f"No canvas can be made here, so the person has been given the file {shared.name}."


def _actions(context: ToolContext) -> Actions:
    assert context.actions is not None  # or the tool is not offered
    return context.actions
