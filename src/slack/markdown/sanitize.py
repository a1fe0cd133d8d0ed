"""One page of the model's Markdown, as Slack should get it.

Slack reads each message by itself, so each page is made safe by itself, after it has been cut.
"""

import re

from src.slack.markdown.guard import Guard, IsKnown
from src.slack.markdown.inline import SPAN, longest_ticks, mend_emphasis
from src.slack.markdown.layout import MAX_COLUMNS, Block, Layout, continuation, margin
from src.slack.markdown.mentions import disarm

MAX_INFO = 80
PIPE = re.compile(r"(?<!\\)\|")


def sanitize(layout: Layout, is_known: IsKnown | None) -> str:
    guard = Guard(layout.text, is_known)
    lines: list[str] = []
    done = 0
    for block in layout.blocks:
        lines += layout.lines[done : block.first]
        lines += _block(
            block, layout.lines[block.first : block.end], guard, block is layout.blocks[-1]
        )
        done = block.end
    page = disarm(_trimmed("\n".join(lines + layout.lines[done:])))
    if guard.lets_through(page):
        return disarm("\n".join(_fenced(_trimmed(layout.text).split("\n"))))
    return page


def _trimmed(text: str) -> str:
    return re.sub(r"\A\s*\n", "", text.rstrip())


def _block(block: Block, lines: list[str], guard: Guard, last: bool) -> list[str]:
    if block.kind == "fence":
        return _fence(block, lines, last)
    if block.kind in ("paragraph", "heading"):
        return [mend_emphasis(guard.rewrite("\n".join(lines)))]
    if block.kind != "table":
        return lines
    if block.columns > MAX_COLUMNS:
        return _fenced(lines, margin(lines[0]))
    return [_row(line, block.columns, guard) for line in lines]


def _fence(block: Block, lines: list[str], last: bool) -> list[str]:
    indent = continuation(lines[0])
    if len(block.info) > MAX_INFO:  # not a language, and it would not be displayed
        lines = [margin(lines[0]) + block.fence, indent + block.info, *lines[1:]]
    if block.closed or not last:
        return lines
    if len(lines) > 1 and not lines[-1].strip(" >"):
        lines = lines[:-1]
    return [*lines, indent + block.fence]


def _fenced(lines: list[str], start: str = "") -> list[str]:
    fence = "`" * max(3, longest_ticks("\n".join(lines)) + 1)
    indent = continuation(start)
    first = indent + lines[0][len(start) :]
    return [start + fence, first, *lines[1:], indent + fence]


def _row(line: str, columns: int, guard: Guard) -> str:
    start = margin(line)
    row = line[len(start) :]
    # Markdown drops the cells that the header has no column for.
    keep = columns + row.startswith("|")
    if any(cell.strip() for cell in PIPE.split(row)[keep:]):
        row = SPAN.sub(lambda span: PIPE.sub(r"\\|", span[0]), row)
    cells = PIPE.split(row)
    end = [cells.pop()] if len(cells) > keep and not cells[-1].strip() else []
    if len(cells) > keep:
        cells[keep - 1 :] = ["\\|".join(cells[keep - 1 :])]
    return start + "|".join([mend_emphasis(guard.rewrite(cell)) for cell in cells] + end)
