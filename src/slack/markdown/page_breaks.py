"""Where a page ends, and what the next one must start with to go on in the same way."""

import re
import unicodedata
from collections.abc import Iterator

from src.slack.markdown.inline import extents
from src.slack.markdown.layout import Block, Layout, continuation, margin
from src.slack.markdown.mentions import INVISIBLE
from src.slack.markdown.sanitize import PIPE

LEAST_SHARE = 3  # a page holds at least a third of what it could, whatever the cut costs

_SENTENCE_END = re.compile(
    r"(?<![0-9])[.!?…][\"'”’)\]*_]{0,4}[ ]+|[。！？]|(?<=[다요까죠][.!?])(?=[가-힣])"  # noqa: RUF001
)
_SPACE = re.compile(r"[ \t]+")
_BLOCK_START = re.compile(r"[ \t]*(?:[-+*#=_]+(?:\s|$)|>|```|~~~|\d{1,9}[.)](?:\s|$))|[ ]{4}|\t")
# Joiners, skin tones, tags, and the vowels and finals of decomposed Hangul.
_JOINS_LEFT = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f\u1160-\u11ff]")
_FLAG_HALVES = "".join(map(chr, range(0x1F1E6, 0x1F200)))


def best_cut(layout: Layout, floor: int, limit: int) -> int:
    """The best offset from `floor` to `limit`: the last one of the best kind."""
    first = layout.line_at(floor - 1) + 1
    lines = range(layout.line_at(limit), first - 1, -1)
    for kind in (_starts_section, _starts_block):
        for line in lines:
            if kind(layout, line):
                return layout.starts[line]
    whole = _inside_spans(layout, floor, limit)
    for offset in _within_blocks(layout, lines, floor, limit):
        if not whole[offset]:
            return offset
    return cut_anywhere(layout.text, floor, limit)


def cut_anywhere(text: str, floor: int, limit: int) -> int:
    for separator in "\n ":
        if (found := text.rfind(separator, floor - 1, limit)) >= 0:
            return found + 1
    return next(_between_graphemes(text, max(floor, limit - 50), limit), limit)


def _starts_section(layout: Layout, line: int) -> bool:
    return line in layout.top_lines and _starts_block(layout, line)


def _starts_block(layout: Layout, line: int) -> bool:
    """A heading stays with what it heads."""
    block = layout.block_at(line)
    if not block or block.first != line:
        return False
    above = layout.block_at(line - 1) or layout.block_at(line - 2)
    return not above or above.kind != "heading" or block.kind == "heading"


def _within_blocks(layout: Layout, lines: range, floor: int, limit: int) -> Iterator[int]:
    for line in lines:
        block = layout.block_at(line)
        if block and line in _inner_lines(block):
            yield layout.starts[line]
    for pattern in (_SENTENCE_END, _SPACE):
        for match in reversed(list(pattern.finditer(layout.text, floor, limit))):
            line = layout.line_at(match.end())
            if match.end() > layout.starts[line] + len(margin(layout.lines[line])):
                yield match.end()
    yield from _between_graphemes(layout.text, floor, limit)


def _inner_lines(block: Block) -> range:
    """The lines that leave some of the block's content on both sides of a cut before them."""
    if block.kind == "fence":
        return range(block.first + 2, block.end - block.closed)
    return range(block.first + (3 if block.kind == "table" else 1), block.end)


def _inside_spans(layout: Layout, floor: int, limit: int) -> bytearray:
    inside = bytearray(len(layout.text) + 1)
    for block in layout.blocks:
        at = layout.starts[block.first]
        if block.kind in ("fence", "code_block") or at > limit or layout.starts[block.end] < floor:
            continue
        rows = layout.lines[block.first : block.end]
        for text in rows if block.kind == "table" else [layout.source(block)]:
            for start, end in extents(text):
                inside[at + start + 1 : at + end] = b"\1" * (end - start - 1)
            at += len(text) + 1
    return inside


def _between_graphemes(text: str, floor: int, limit: int) -> Iterator[int]:
    for offset in range(limit, floor - 1, -1):
        before, after = text[offset - 1], text[offset : offset + 1] or " "
        if before == "\u200d" or _JOINS_LEFT.match(after) or unicodedata.category(after)[0] == "M":
            continue
        if after in _FLAG_HALVES and (offset - len(text[:offset].rstrip(_FLAG_HALVES))) % 2:
            continue
        yield offset


def reopening(layout: Layout, cut: int) -> tuple[str, int]:
    """What to put before the text after `cut`, and how much of that text's margin it replaces."""
    line = layout.line_at(cut)
    block = layout.block_at(line)
    if not block:
        return "", 0
    column = cut - layout.starts[line]
    text, opener = layout.lines[line], layout.lines[block.first]
    if not column and (line == block.first or block.kind not in ("fence", "table")):
        own = margin(text)
        nested = _nested(own, block)
        return (nested, len(own)) if nested != own else ("", 0)
    indent = continuation(opener)
    start = _nested(indent, block)
    shield = INVISIBLE if column and _BLOCK_START.match(text, column) else ""
    if block.kind == "fence":
        if block.closed and line == block.end - 1:
            return "", len(text) - column
        language = re.match(r"\s*([\w+#.-]{1,30})(?:\s|$)", block.info)
        head = f"{start}{block.fence}{language[1] if language else ''}\n"
        closes = text[column:].strip().startswith(block.fence)
        return head + (indent + shield * closes if column else ""), 0
    if block.kind == "table" and line > block.first + 1:
        head = f"{start}{opener[len(indent) :]}\n{layout.lines[block.first + 1]}\n"
        cells = len(PIPE.findall(text[:column].lstrip(" >").removeprefix("|")))
        return head + (indent + "| " * (cells + 1) if column else ""), 0
    return start + (shield if block.kind != "code_block" else ""), 0


def _nested(indent: str, block: Block) -> str:
    """Four spaces outside a list would make code, so the lists around the block are reopened."""
    if "    " not in indent and "\t" not in indent:
        return indent
    if indent.startswith("\t") and block.bullets:
        indent = indent.expandtabs(4)
    return "".join(
        "+" if column in block.bullets and indent[column : column + 2] == "  " else character
        for column, character in enumerate(indent)
    )
