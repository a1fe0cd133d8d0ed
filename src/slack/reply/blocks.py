"""The Block Kit that the bot builds. Text goes in as plain text, so that it stays text."""

import re

from msgspec import Struct

from src.core.text import shorten
from src.notices import notice
from src.slack.api.client import Json
from src.slack.markdown import escape
from src.slack.reading.text import OWN_BLOCK_PREFIX

STOP, FEEDBACK, APPROVE, DENY = "stop", "feedback", "approve", "deny"
_BLOCK_CHARS = 2900  # a section holds 3,000


class Content(Struct, frozen=True):
    """What one message shows."""

    text: str  # the notification; without blocks, the message itself
    blocks: tuple[Json, ...] = ()


def plain_text(text: str) -> Json:
    # Slack does not parse plain text, but nothing is staked on that: a ping gets a zero-width gap.
    inert = re.sub(r"<(?=!(?:channel|here|everyone|subteam|group))", "<\u200b", text)
    return {"type": "plain_text", "text": inert, "emoji": False}


def saying(text: str, *more: Json) -> Content:
    """A message of the bot's own words."""
    sections = ({"type": "section", "text": plain_text(piece)} for piece in _pieces(text))
    return Content(escape(shorten(text, 300)), (*sections, *more))


def small_print(text: str) -> Json:
    return {"type": "context", "elements": [plain_text(text)]}


def aside(name: str, text: str) -> Json:
    """Small print that the model does not read back."""
    return small_print(text) | {"block_id": OWN_BLOCK_PREFIX + name}


def literal(text: str) -> list[Json]:
    """Elements of rich text that show it as it is."""
    return [{"type": "text", "text": plain_text(piece)["text"]} for piece in _pieces(text)]


def verbatim(text: str) -> list[Json]:
    boxes = ({"type": "rich_text_preformatted", "elements": [each]} for each in literal(text))
    return [{"type": "rich_text", "elements": [box]} for box in boxes]


def button(action: str, label: str, value: str, style: str = "") -> Json:
    element = {"type": "button", "action_id": action, "text": plain_text(label), "value": value}
    return element | ({"style": style} if style else {})


def actions(*buttons: Json) -> Json:
    return {"type": "actions", "elements": list(buttons)}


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
