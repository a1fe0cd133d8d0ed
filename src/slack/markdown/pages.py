"""A growing answer as a row of pages, each the text of one `markdown` block in one message."""

from src.slack.markdown.cleaning import Cleaner, Permalink
from src.slack.markdown.guard import IsKnown
from src.slack.markdown.layout import MAX_BYTES, Layout, fitting, size
from src.slack.markdown.page_breaks import LEAST_SHARE, best_cut, reopening
from src.slack.markdown.preview import without_unfinished
from src.slack.markdown.sanitize import sanitize

_LOOKAHEAD = 300  # enough to see the end of a span that crosses the end of the page


class Pages:
    """With `is_known_link`, every other address is shown as code.

    `permalink` gives the address of the message with a label such as `m12`, or None. With it,
    `[words](m12)` and `[m12]` become links, and an unknown label leaves only the words.
    """

    def __init__(
        self,
        max_chars: int,
        is_known_link: IsKnown | None = None,
        permalink: Permalink | None = None,
    ) -> None:
        if max_chars < 50:
            raise ValueError("a page needs room for at least 50 characters")
        self._room = min(max_chars, MAX_BYTES)
        self._cleaner = Cleaner(permalink)
        cited = self._cleaner.cited
        self._is_known = (lambda url: url in cited or is_known_link(url)) if is_known_link else None
        self._settled: list[str] = []
        self._deltas: list[str] = []
        self._half_break = ""  # a carriage return, whose line feed may follow
        self._tail = ""  # what is on no settled page
        self._reopened = ""  # the fence, table header or margin that the tail continues
        self._preview = ""
        self._reach = self._room + _LOOKAHEAD  # how much of the tail is worth parsing at first

    def feed(self, delta: str) -> None:
        self._deltas.append(delta)

    def render(self, final: bool = False) -> list[str]:
        """All pages so far. Only the last can change, and none is blank."""
        deltas, self._deltas = self._deltas, []
        new = self._half_break + "".join(deltas)
        self._half_break = "\r" if new.endswith("\r") and not final else ""
        new = new.removesuffix(self._half_break).replace("\r\n", "\n").replace("\r", "\n")
        text = self._tail + self._cleaner.feed(new, final)
        shown = text if final else without_unfinished(text)
        at = 0
        while True:
            layout, complete = self._window(shown, at)
            last = self._page(layout) if complete and layout.overflow is None else None
            if last is not None:
                break
            at += self._settle(layout)
        self._tail = text[at:]
        # A page that has been posted must not vanish while its only word is held back.
        self._preview = last or ("" if final else self._preview)
        return [*self._settled, self._preview] if self._preview else [*self._settled]

    def _window(self, text: str, at: int) -> tuple[Layout, bool]:
        """More than a page from `at`, or all that is left, and whether that may be one page."""
        reach = self._reach
        while True:
            layout = Layout(self._reopened + text[at : at + reach])
            if at + reach >= len(text):
                return layout, len(layout.text.rstrip()) <= self._room
            crowded = layout.overflow is not None and layout.overflow < len(layout.text) * 0.75
            if crowded or reach >= self._room + _LOOKAHEAD:
                return layout, False
            reach = min(reach * 2, self._room + _LOOKAHEAD)

    def _page(self, layout: Layout) -> str | None:
        """None if it does not fit."""
        page = self._sanitized(layout)
        return page if self._excess(page, layout) <= 1 else None

    def _sanitized(self, layout: Layout) -> str:
        blank = not layout.text[len(self._reopened) :].strip()
        return "" if blank else sanitize(layout, self._is_known)

    def _excess(self, page: str, source: Layout) -> float:
        """The share of Slack's tightest limit that `page` takes."""
        excess = max(len(page) / self._room, size(page) / MAX_BYTES)
        if excess > 1:
            return excess
        layout = source if page == source.text.strip("\n") else Layout(page)
        return excess if layout.overflow is None else 1.25

    def _settle(self, layout: Layout) -> int:
        """Make a page of the start of `layout`, and say how much of the tail it took."""
        least = len(self._reopened) + 1
        limit = min(self._room, fitting(layout.text, MAX_BYTES), layout.overflow or self._room)
        while True:
            limit = max(limit, least)
            cut = best_cut(layout, least + (limit - least) // LEAST_SHARE, limit)
            head = Layout(layout.text[:cut])
            page = self._sanitized(head)
            excess = self._excess(page, head)
            if excess <= 1:
                break
            if cut == least:  # what was reopened leaves no room
                self._reopened = ""
                return 0
            limit = min(cut - 1, int(cut / excess * 0.98))
        if page:
            self._settled.append(page)
        taken = cut - len(self._reopened)
        reopened, replaced = reopening(layout, cut)
        affordable = len(reopened) <= self._room // 2 and size(reopened) <= MAX_BYTES // 2
        self._reopened = reopened if affordable else ""
        self._preview = ""
        self._reach = min(2 * taken + 20, self._room + _LOOKAHEAD)
        return taken + replaced * affordable
