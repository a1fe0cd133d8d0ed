"""A page as a `rich_text` block, for a modal, which takes no `markdown` block."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from src.slack.markdown.layout import parser
from src.slack.markdown.mentions import PERSON

if TYPE_CHECKING:
    from markdown_it.token import Token

Element = dict[str, Any]
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


def rich_text(page: str) -> Element:
    """Lists and tables become lines of text, and headings bold."""
    parts: list[Element] = []
    line: list[Element] = []
    tokens, depth, lead = parser().parse(page), 0, ""

    def end_section() -> None:
        if line:
            parts.append({"type": "rich_text_section", "elements": [*line]})
        line.clear()

    for before, token in zip([None, *tokens], tokens, strict=False):
        if token.level == 0 and token.nesting >= 0:
            lead = "\n\n"
        match token.type:
            case "fence" | "code_block" if token.content.strip():
                end_section()
                code = [_text(token.content.rstrip("\n"))]
                parts.append({"type": "rich_text_preformatted", "elements": code})
            case "list_item_open":
                bullet = f"{token.info}." if token.info else "•"
                lead, depth = f"{lead or chr(10)}{'    ' * depth}{bullet} ", depth + 1
            case "list_item_close":
                depth -= 1
            case "tr_open" | "paragraph_open":
                lead = lead or "\n"
            case "th_open" | "td_open":
                lead = lead or " | "
            case "inline":
                is_title = before is not None and before.type in ("heading_open", "th_open")
                if lead := lead if line else lead.lstrip("\n"):
                    line.append(_text(lead))
                line.extend(_inline(token.children or [], {"bold"} if is_title else set()))
                lead = ""
    end_section()
    whole = [{"type": "rich_text_section", "elements": [_text(page)]}]
    return {"type": "rich_text", "elements": parts or whole}


def _inline(tokens: Sequence["Token"], styles: set[str]) -> Iterator[Element]:
    address = ""
    for token in tokens:
        if token.tag in _STYLES:
            style = {_STYLES[token.tag]}
            styles = styles | style if token.nesting > 0 else styles - style
        elif token.tag == "a":
            address = str(token.attrs.get("href", ""))
        elif token.type.endswith("break"):
            yield _text("\n")
        elif address and token.content:
            yield _text(token.content, styles) | {"type": "link", "url": address}
        elif token.type == "code_inline":
            yield _text(token.content, styles | {"code"})
        else:
            for at, piece in enumerate(re.split(PERSON, token.content)):
                if piece:
                    yield {"type": "user", "user_id": piece} if at % 2 else _text(piece, styles)


def _text(text: str, styles: set[str] | None = None) -> Element:
    style = {"style": dict.fromkeys(sorted(styles), True)} if styles else {}
    return {"type": "text", "text": text, **style}
