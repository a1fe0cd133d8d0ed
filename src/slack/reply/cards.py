"""Approval cards. All of a call is shown, as text that Slack does not interpret."""

from collections.abc import Sequence

from src.core.forms import Form, Preview
from src.slack.api.client import Json
from src.slack.reply import blocks
from src.slack.reply.blocks import Content


def card(heading: str, previews: Sequence[Preview], *more: Json) -> Content:
    """Calls that await a decision, or have had one."""
    return blocks.saying(heading, *map(_block, previews), *more)


def _block(preview: Preview) -> Json:
    parts = _form(preview) if isinstance(preview, Form) else [_boxed(preview)]
    return {"type": "rich_text", "elements": parts}


def _form(form: Form) -> list[Json]:
    parts = [_line(_bold(form.title))]
    for field in form.fields:
        if field.is_long:
            parts += [_line(_bold(f"{field.label}:")), _boxed(field.value)]
        else:
            parts.append(_line([*_bold(f"{field.label}: "), *blocks.literal(field.value)]))
    return parts


def _bold(text: str) -> list[Json]:
    return [piece | {"style": {"bold": True}} for piece in blocks.literal(text)]


def _line(elements: list[Json]) -> Json:
    return {"type": "rich_text_section", "elements": elements}


def _boxed(text: str) -> Json:
    return {"type": "rich_text_preformatted", "elements": blocks.literal(text or " ")}
