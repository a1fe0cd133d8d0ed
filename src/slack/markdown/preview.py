"""The last page, while it is still being written."""

import re

from src.slack.markdown.inline import emphases, extents, masked
from src.slack.markdown.layout import MAX_BYTES, Layout, fitting
from src.slack.markdown.page_breaks import LEAST_SHARE, best_cut

_MOST_HELD = 500
_UNFINISHED = re.compile(
    r"(?:!?\[[^\[\]\n]*+\]\([^)\s]*+"  # a link
    r"|<?(?:https?:|www\.)[^\s>)]*+"  # an address
    r"|(?<![^\n])[ >]*+(?:[-+*#=_`~|][-+*#=_`~|: ]*+|```\w++)"  # a line of nothing but marks
    r")\Z"
)


def without_unfinished(text: str) -> str:
    """Without a last bit that would flicker from one look to another."""
    match = _UNFINISHED.search(text, max(0, len(text) - _MOST_HELD))
    return text[: match.start()] if match else text


def with_cursor(page: str, cursor: str) -> str:
    if not cursor:
        return page
    layout = Layout(page)
    block = layout.block_at(len(layout.lines) - 1)
    in_prose = block and (block.kind == "paragraph" or layout.lines[-1].startswith("#"))
    defines = re.match(r"\s*\[.*\]:", layout.lines[-1])
    return page + (" " if in_prose and not defines else "\n\n") + cursor


def steady(page: str, max_chars: int | None = None) -> str:
    """The start of an unfinished page that later text is very unlikely to change.

    With the `max_chars` of its `Pages`, it also stops short of what may yet move to the next page.
    """
    layout = Layout(page)
    end = _steady_end(layout)
    if max_chars:
        # Characters to come are taken to be as wide as those so far.
        room = min(max_chars, fitting(page * (MAX_BYTES // max(1, len(page)) + 1), MAX_BYTES))
        if end > room // LEAST_SHARE:
            end = best_cut(layout, max(1, room // LEAST_SHARE), end)
    return page[:end].rstrip()


def _steady_end(layout: Layout) -> int:
    last = len(layout.lines) - 1
    block = layout.block_at(last)
    if not block:
        return layout.starts[last]
    if block.kind == "fence":  # its closing line may be ours
        return _before_last_word(layout.text, max(0, layout.starts[last] - 1))
    if block.kind == "table" or layout.lines[last].lstrip(" >").startswith("|"):
        return layout.starts[last]
    start, text = layout.starts[block.first], layout.source(block)
    mask = masked(text)
    # A span that is still open may be rewritten from its start.
    opened = [opener.start() for opener, closer in emphases(mask) if not closer]
    opened += [m.start() for m in re.finditer(r"`|\[[^\]]*+(?:\]\([^)]*+|\])?\Z|<\S[^>]*+\Z", mask)]
    opened += [m.start() for m in re.finditer(r"\\`", text)]
    end = min([_before_last_word(text, len(text)), *opened])
    for span_start, span_end in sorted(extents(text), reverse=True):
        if span_start < end < span_end:
            end = span_start
    return start + end


def _before_last_word(text: str, end: int) -> int:
    return max(text.rfind(" ", 0, end), text.rfind("\n", 0, end)) + 1
