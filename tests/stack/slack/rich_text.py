"""What Slack makes of a `markdown` block: it keeps `rich_text` and its kin, not the source.

Two things are in doubt, and the worse reading of each holds here: `\\~` keeps its backslash, and
two lone tildes strike out what lies between them.
"""

import functools
import json
import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_OPTIONS = {"html": False, "strikethrough_single_tilde": True}
_PARSER = MarkdownIt("commonmark", _OPTIONS).enable(["table", "strikethrough"])
_PARSER.disable("text_join")  # so that an escape can be told from the character
_PARSER.normalizeLink = _PARSER.normalizeLinkText = lambda url: url
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}
_LIVE = re.compile(
    r"<@(?P<user>[UW]\w+)>|<#(?P<channel>[CG]\w+)(?:\|[^<>]*)?>"
    r"|<!subteam\^(?P<usergroup>S\w+)(?:\|[^<>]*)?>|<!(?P<broadcast>here|channel|everyone)>"
    r"|(?<!\w):(?P<emoji>[a-z_+][a-z0-9_+-]*):(?!\w)|(?P<link>https?://[^\s<>]*[^\s<>.,;:!?)])"
)
_FIELDS = {"broadcast": "range", "emoji": "name", "link": "url"}


def read_back(blocks):
    """A message's blocks as the API returns them: a copy, in which each has a `block_id`."""
    found = []
    for block in blocks:
        if "child_blocks" in block:
            found.append(block | {"child_blocks": read_back(block["child_blocks"])})
            continue
        is_markdown = block.get("type") == "markdown"
        found += json.loads(_converted(block["text"]) if is_markdown else json.dumps([block]))
    return [{"block_id": f"auto{number}"} | block for number, block in enumerate(found)]


@functools.lru_cache(maxsize=1024)
def _converted(markdown):
    blocks = []
    for node in SyntaxTreeNode(_PARSER.parse(markdown)).children:
        if own := _own_block(node):
            blocks.append(own)
            continue
        if not blocks or blocks[-1]["type"] != "rich_text":
            blocks.append({"type": "rich_text", "elements": []})
        parts = blocks[-1]["elements"]
        if parts and parts[-1]["type"] == "rich_text_section" and node.type == "paragraph":
            parts[-1]["elements"] += [_text("\n\n"), *_inline(node)]
        else:
            parts += _parts(node)
    return json.dumps(blocks)


def _own_block(node):
    match node.type:
        case "heading":
            words = "".join(each.get("text") or each.get("url", "") for each in _inline(node))
            title = {"type": "plain_text", "text": words}
            return {"type": "header", "text": title, "level": min(int(node.tag[1]), 4)}
        case "hr":
            return {"type": "divider"}
        case "table":
            rows = [row for half in node.children for row in half.children]
            cells = [
                [{"type": "rich_text", "elements": _parts(cell)} for cell in row.children]
                for row in rows
            ]
            return {"type": "table", "rows": cells}
    return None


def _parts(node, indent=0):
    match node.type:
        case "fence" | "code_block":
            code = _part("preformatted", [_text(node.content.removesuffix("\n"))])
            return [code | ({"language": node.info} if node.info else {})]
        case "blockquote":
            return [_part("quote", _inline(node))]
        case "bullet_list" | "ordered_list":
            return _list(node, indent)
    return [_part("section", _inline(node))]


def _list(node, indent):
    """Rich text does not nest: what an item holds interrupts the list, which then goes on."""
    parts, current = [], None
    style = node.type.removesuffix("_list")
    for offset, item in enumerate(node.children, node.attrs.get("start", 1) - 1):
        if current is None:
            current = _part("list", []) | {"style": style, "indent": indent, "offset": offset}
            parts.append(current)
        leading = [each for each in item.children[:1] if each.type == "paragraph"]
        current["elements"].append(_part("section", _inline(leading[0]) if leading else []))
        for child in item.children[len(leading) :]:
            parts, current = parts + _parts(child, indent + 1), None
    return parts


def _inline(node, style=()):
    elements = []
    for child in node.children:
        match child.type:
            case "text":
                elements += _live(child.content, style)
            case "text_special":
                elements.append(_text("\\~" if child.markup == "\\~" else child.content, style))
            case "softbreak" | "hardbreak":
                elements.append(_text("\n"))
            case "code_inline" | "fence" | "code_block":
                elements.append(_text(child.content, (*style, "code")))
            case "link" | "image":
                label = "".join(each.content for each in child.walk() if not each.children)
                url = child.attrs.get("href", child.attrs.get("src"))
                elements.append(_text(label, style) | {"type": "link", "url": url})
            case kind if kind in _STYLES:
                elements += _inline(child, (*style, _STYLES[kind]))
            case _:
                elements += [*([_text("\n")] if elements else []), *_inline(child, style)]
    return elements


def _live(text, style):
    elements, done = [], 0
    for match in _LIVE.finditer(text):
        kind = match.lastgroup
        live = {"type": kind, _FIELDS.get(kind, f"{kind}_id"): match[kind]}
        elements += [_text(text[done : match.start()], style), live]
        done = match.end()
    return [each for each in [*elements, _text(text[done:], style)] if each.get("text") != ""]


def _text(text, style=()):
    return {"type": "text", "text": text} | ({"style": dict.fromkeys(style, True)} if style else {})


def _part(kind, elements):
    return {"type": f"rich_text_{kind}", "elements": elements}
