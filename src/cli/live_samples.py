"""What `doctor --live` posts: each block and Markdown form, and what must come back."""

import json
from typing import NamedTuple

from src.core.forms import Field, Form
from src.core.links import KnownLinks
from src.core.messages import ToolCall
from src.slack.api.client import Json
from src.slack.home.sections import heading
from src.slack.markdown import Pages, rich_text
from src.slack.markdown.layout import MAX_BYTES
from src.slack.reply import blocks, cards
from src.slack.reply.checklist import Checklist

_LINK = "https://example.com/"


class Sample(NamedTuple):
    """`has` and `lacks` are sought in the JSON of the blocks, and `reads` in what a model gets."""

    assumption: str
    blocks: list[Json]
    has: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()


def samples(bot_user: str, channel: str) -> list[Sample]:
    return [*_markdown_forms(bot_user, channel), *_blocks(bot_user)]


def markdown(text: str) -> list[Json]:
    """As an answer is sent."""
    pages = Pages(MAX_BYTES)
    pages.feed(text)
    return [{"type": "markdown", "text": page} for page in pages.render(final=True)]


def _markdown_forms(bot_user: str, channel: str) -> list[Sample]:
    bold, struck = '"bold": true', '"strike": true'
    return [
        Sample(
            "Bold, italics, strikes and code are styled.",
            markdown("**one** *two* ~~three~~ `four`"),
            has=(bold, '"italic": true', struck, '"code": true'),
            reads=("one", "two", "three", "four"),
        ),
        Sample("Bold ends before a Korean particle.", markdown("**매출(원)**은 늘었다"), (bold,)),
        Sample(
            "Two ranges with tildes strike nothing out.",
            markdown("3~5일, 10~20명"),
            lacks=(struck, "\\\\"),
        ),
        Sample(
            "A link has a label.", markdown(f"[label]({_LINK})"), _types("link"), reads=(_LINK,)
        ),
        Sample(
            "People and channels are mentioned.",
            [{"type": "markdown", "text": f"<@{bot_user}> <#{channel}>"}],
            _types("user", "channel"),
        ),
        Sample("The cursor is an emoji.", markdown("Writing :robot_face:"), _types("emoji")),
        Sample(
            "Headings and rules show.",
            markdown("## Title\n\none\n\n---\n\ntwo"),
            _types("header", "divider"),
            reads=("Title",),
        ),
        Sample(
            "Lists are numbered and nested.",
            markdown("1. one\n   - inner\n2. two"),
            ('"ordered"', '"bullet"', '"indent": 1'),
            reads=("one", "inner", "two"),
        ),
        Sample(
            "Quotes show, and code stays as it is.",
            markdown("> quoted\n\n```python\na = b < c & d\n```"),
            _types("rich_text_quote", "rich_text_preformatted"),
            reads=("quoted", "a = b < c & d"),
        ),
        Sample(
            "A table reads back with its cells.",
            markdown("| 지점 | Total |\n|---|--:|\n| 서울 | 1,200 |"),
            _types("table"),
            reads=("지점", "서울", "1,200"),
        ),
        Sample(
            f"A page holds {MAX_BYTES:,} bytes of Korean.",
            markdown("가나다 " * (MAX_BYTES // 10 - 1) + "끝"),
            reads=("끝",),
        ),
    ]


def _blocks(bot_user: str) -> list[Sample]:
    checklist = Checklist("en", KnownLinks())
    checklist.start([ToolCall("1", "get_current_time", "{}")])
    plan = checklist.plan(working=True, room=MAX_BYTES)
    plan["tasks"][0]["sources"] = [{"type": "url", "url": _LINK, "text": "example.com"}]
    form = Form("A form", (Field("Name", "value"),))
    buttons = blocks.actions(blocks.button("sample", "Button", "sample", "primary"))
    options = [{"text": blocks.plain_text(each), "value": each} for each in ("one", "two")]
    menu = {"type": "static_select", "action_id": "sample", "options": options}
    return [
        Sample(
            "Plain text and small print stay text.",
            [blocks.section("*a* <b> & c"), blocks.small_print("small")],
            _types("section", "context"),
            reads=("*a* <b> & c",),
        ),
        Sample("Small print can mention.", [blocks.with_mentions(f"<@{bot_user}>")], (bot_user,)),
        Sample("Rich text is accepted.", [rich_text("**one** two")], reads=("one", "two")),
        Sample(
            "An approval card has its buttons.",
            list(cards.card("A card", [form, "<as typed>"], buttons).blocks),
            _types("button"),
            reads=("value", "<as typed>"),
        ),
        Sample("Feedback buttons show.", [blocks.feedback("-", "en")], _types("feedback_buttons")),
        Sample("Steps show as a plan, with sources.", [plan], (*_types("plan"), "example.com")),
        Sample(
            "The parts of the Home tab and of forms are accepted.",
            [*heading("Heading"), blocks.section("Menu", menu), blocks.text_input("Input")],
            _types("header", "static_select", "plain_text_input"),
        ),
    ]


def _types(*names: str) -> tuple[str, ...]:
    return tuple(json.dumps({"type": name})[1:-1] for name in names)
