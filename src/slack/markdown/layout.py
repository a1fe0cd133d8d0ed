"""Where the blocks of a Markdown text lie, and how much of it one Slack message holds."""

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

# Slack takes 12,000 in a block, but a stream has been seen to stop at 10,600. This leaves room
# for the cursor and 600 bytes of other blocks.
MAX_BYTES = 9_750
MAX_BLOCKS = 45  # of 50: one for the cursor, four for the reply's own
MAX_ROWS = 100
MAX_COLUMNS = 20
MAX_NESTING = 20  # the parser skips what lies deeper

_LIST_MARKER = re.compile(r"(?:[-+*]|\d{1,9}[.)])(?=\s|$)")
_MARGIN = re.compile(rf"(?:[ \t>]|{_LIST_MARKER.pattern})*+")
_LEAVES = {"paragraph", "heading", "hr", "fence", "code_block", "table"}


class Block(Struct):
    kind: str  # one of _LEAVES
    first: int  # line
    end: int  # the line after its last
    bullets: tuple[int, ...]  # the columns of the markers of the list items around it
    fence: str = ""
    info: str = ""
    closed: bool = True
    columns: int = 0


@cache
def parser() -> "MarkdownIt":
    """Markdown as Slack reads it: HTML stays literal."""
    from markdown_it import MarkdownIt

    class AnyLink(MarkdownIt):
        def validateLink(self, url: str) -> bool:
            return True

        def normalizeLink(self, url: str) -> str:
            return url

    options = {"html": False, "maxNesting": MAX_NESTING}
    return AnyLink("commonmark", options).enable(["table", "strikethrough"])


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    blocks = MarkdownIt("commonmark", parser().options).enable("table")
    blocks.block.ruler.at("table", _table_outline, {"alt": ["paragraph"]})
    return blocks.disable(["inline", "text_join", "reference"])


def _table_outline(state: "StateBlock", first: int, end: int, silent: bool) -> bool:
    """A table's header and extent. The parser's own rule pads every row to the header's width."""
    from markdown_it.rules_block import table

    opening = len(state.tokens)
    found = table(state, first, min(end, first + 2), silent)
    if found and not silent:
        endings = state.md.block.ruler.getRules("blockquote")
        line, parent, state.parentType = first + 2, state.parentType, "table"
        while (
            line < end
            and state.src[state.bMarks[line] : state.eMarks[line]].strip()
            and state.sCount[line] >= state.blkIndent
            and not state.is_code_block(line)
            and not any(ending(state, line, end, True) for ending in endings)
        ):
            line += 1
        state.line, state.parentType = line, parent
        state.tokens[opening].map = [first, line]
    return found


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def fitting(text: str, max_bytes: int) -> int:
    """How many characters of `text` fit in `max_bytes`."""
    return len(text[:max_bytes].encode(errors="replace")[:max_bytes].decode(errors="ignore"))


def margin(line: str) -> str:
    """The indentation, quote marks and list markers that a line starts with."""
    match = _MARGIN.match(line)
    return match[0] if match else ""


def continuation(line: str) -> str:
    """The margin of a further line in the same quote or list item."""
    return re.sub(r"[^>\t]", " ", margin(line))


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = text.split("\n")
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.blocks: list[Block] = []
        self.top_lines: set[int] = set()  # where the outermost blocks start
        self.overflow: int | None = None  # the first offset past Slack's block and table limits
        self._expanded = self._tables = 0
        self._parse()

    def line_at(self, offset: int) -> int:
        return bisect_right(self.starts, offset) - 1

    def block_at(self, line: int) -> Block | None:
        index = bisect_right(self.blocks, line, key=lambda block: block.first) - 1
        return self.blocks[index] if index >= 0 and line < self.blocks[index].end else None

    def source(self, block: Block) -> str:
        return "\n".join(self.lines[block.first : block.end])

    def _parse(self) -> None:
        items: list[tuple[int, int]] = []  # the line and marker column of each open list item
        for token in _block_parser().parse(self.text + "\n"):
            kind = token.type.removesuffix("_open")
            if kind == "th":
                self.blocks[-1].columns += 1
            elif kind == "list_item_close":
                items.pop()
            if not token.map:
                continue
            first, end = token.map
            if kind == "list_item":
                markers = _LIST_MARKER.finditer(margin(self.lines[first]))
                columns = [each.end() - 1 for each in markers][
                    sum(at == first for at, _ in items) :
                ]
                items.append((first, columns[0] if columns else 0))
            elif kind in _LEAVES:
                block = Block(kind, first, end, tuple(column for _, column in items))
                if kind == "fence":
                    block.fence, block.info = token.markup, token.info
                    block.closed = token.content.count("\n") == end - first - 2
                self.blocks.append(block)
            self._count(kind, token.level, first, end)

    def _count(self, kind: str, level: int, first: int, end: int) -> None:
        if level == 0:
            self.top_lines.add(first)
            self._expanded += 1
        elif kind == "blockquote" or (kind in _LEAVES and kind != "paragraph"):
            self._expanded += 2  # itself, and the rest of the list or quote that it interrupts
        self._tables += kind == "table"
        if self.overflow is not None:
            return
        if self._expanded > MAX_BLOCKS or self._tables > 1:
            self.overflow = self.starts[first]
        elif kind == "table" and end - first - 1 > MAX_ROWS:
            self.overflow = self.starts[first + MAX_ROWS + 1]
