"""The Block Kit that the bot builds. Text goes in as plain text, so that it stays text."""

import re
from collections.abc import Sequence

from msgspec import Struct

from src.core.text import shorten
from src.jobs.types import Question
from src.notices import notice
from src.slack.api.client import Json
from src.slack.markdown import escape
from src.slack.reading.blocks import OWN_BLOCK_PREFIX

STOP, FEEDBACK, SIGN_IN = "stop", "feedback", "sign_in"
APPROVE, ALLOW, DENY = "approve", "allow", "deny"
INPUT_CHARS = 3000
_BLOCK_CHARS = 2900  # a section holds 3,000


class Content(Struct, frozen=True):
    """What one message shows."""

    text: str  # the notification; without blocks, the message itself
    blocks: tuple[Json, ...] = ()


def plain_text(text: str) -> Json:
    # Slack does not parse plain text, but nothing is staked on that: a ping gets a zero-width gap.
    inert = re.sub(r"<(?=!(?:channel|here|everyone|subteam|group))", "<\u200b", text)
    return {"type": "plain_text", "text": inert, "emoji": False}


def section(text: str, control: Json | None = None) -> Json:
    beside = {"accessory": control} if control else {}
    return {"type": "section", "text": plain_text(text), **beside}


def saying(text: str, *more: Json) -> Content:
    """A message of the bot's own words."""
    sections = map(section, _pieces(text))
    return Content(escape(shorten(text, 300)), (*sections, *more))


def small_print(text: str) -> Json:
    return {"type": "context", "elements": [plain_text(text)]}


def with_mentions(words: str) -> Json:
    """Small print of the bot's own, in which mentions are live."""
    return {"type": "context", "elements": [{"type": "mrkdwn", "text": words, "verbatim": True}]}


def aside(name: str, text: str) -> Json:
    """Small print that the model does not read back."""
    return small_print(text) | {"block_id": OWN_BLOCK_PREFIX + name}


def literal(text: str) -> list[Json]:
    """Elements of rich text that show it as it is."""
    return [{"type": "text", "text": plain_text(piece)["text"]} for piece in _pieces(text)]


def mention(people: Sequence[str], about: str, language: str) -> Content:
    """Notifies people of an answer that came to name them by an edit. `about` is escaped."""
    words = notice("mentioned", language, people=" ".join(f"<@{each}>" for each in people))
    return Content(about, (with_mentions(words) | {"block_id": f"{OWN_BLOCK_PREFIX}mention"},))


def verbatim(text: str) -> list[Json]:
    boxes = ({"type": "rich_text_preformatted", "elements": [each]} for each in literal(text))
    return [{"type": "rich_text", "elements": [box]} for box in boxes]


def button(action: str, label: str, value: str, style: str = "") -> Json:
    element = {"type": "button", "action_id": action, "text": plain_text(label), "value": value}
    return element | ({"style": style} if style else {})


def actions(*buttons: Json) -> Json:
    return {"type": "actions", "elements": list(buttons)}


def stop(question: Question, language: str) -> Json:
    value = f"{question.sender.id} {question.key}"
    shown = actions(button(STOP, notice("button.stop", language), value))
    return shown | {"block_id": OWN_BLOCK_PREFIX + STOP}


def text_input(label: str, initial: str = "", *, optional: bool = False) -> Json:
    element = {"type": "plain_text_input", "action_id": "text", "multiline": True}
    element |= {"max_length": INPUT_CHARS} | ({"initial_value": initial} if initial else {})
    return {"type": "input", "label": plain_text(label), "element": element, "optional": optional}


def modal(title: str, channel: str, shown: list[Json], form: tuple[str, str] | None = None) -> Json:
    """`form` is its action and its button's label. What is done in a view names no channel."""
    submit = {"callback_id": form[0], "submit": plain_text(form[1])} if form else {}
    view = {"type": "modal", "title": plain_text(title), "private_metadata": channel}
    return {**view, "blocks": shown, **submit}


def feedback(key: str, language: str) -> Json:
    def choice(verdict: str) -> Json:
        label = {"type": "plain_text", "text": notice(f"button.{verdict}", language)}
        return {"text": label, "value": f"{verdict} {key}"}

    buttons = {
        "type": "feedback_buttons",
        "action_id": FEEDBACK,
        "positive_button": choice("good"),
        "negative_button": choice("bad"),
    }
    return {"type": "context_actions", "elements": [buttons]}


def _pieces(text: str) -> list[str]:
    return [text[at : at + _BLOCK_CHARS] for at in range(0, len(text), _BLOCK_CHARS)]
