"""An answer in the terminal: rendered Markdown on a screen, plain text in a pipe."""

import re
import sys
import time
from typing import TYPE_CHECKING

from src.core.history import is_narration
from src.core.messages import (
    Event,
    Kept,
    ReasoningDelta,
    Retracted,
    TextDelta,
    ToolsEnded,
    ToolsStarted,
)
from src.core.text import one_line
from src.slack.markdown.cleaning import MarkerFilter

if TYPE_CHECKING:
    from rich.live import Live

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_REDRAW_SECONDS = 0.08
_STEP_CHARS = 100


def inert(text: str) -> str:
    """Without the control characters by which text could steer a terminal."""
    return _CONTROLS.sub("", text)


def aside(text: str, end: str = "\n") -> None:
    """On stderr, so that stdout holds only the answer."""
    print(inert(text), file=sys.stderr, end=end, flush=True)


def agrees(question: str) -> bool:
    """Ask, and take only a yes for one. ㅛ is the Y key on a Korean layout."""
    aside(question, end="")
    return sys.stdin.readline().strip().lower() in ("y", "yes", "ㅛ", "네", "예")


class Screen:
    def __init__(self, *, stream: bool, steps: bool, reasoning: bool) -> None:
        self._stream, self._steps, self._reasoning = stream, steps, reasoning
        self._text, self._piped = "", 0
        self._markers = MarkerFilter()
        self._live: Live | None = None
        self._drawn_at = 0.0
        self._mid_thought = False

    def show(self, event: Event) -> None:
        if not isinstance(event, ReasoningDelta):
            self._end_thought()
        match event:
            case TextDelta():
                self._text += inert(self._markers.feed(event.text))
                if self._stream:
                    self._preview()
            case ReasoningDelta() if self._reasoning:
                aside(event.text, end="")
                self._mid_thought = True
            case Kept():
                self.finish()
                print(flush=True)
                self._text, self._piped = "", 0
            case Retracted():
                self._markers = MarkerFilter()
                self._end_preview()
                if self._piped:
                    print(flush=True)
                self._text, self._piped = "", 0
            case ToolsStarted() if self._steps:
                for call in event.calls:
                    aside(f"→ {call.name} {one_line(call.arguments, _STEP_CHARS)}")
            case ToolsEnded() if self._steps:
                for result in event.message.results:
                    aside(f"{'✗' if result.is_error else '✓'} {one_line(result.text, _STEP_CHARS)}")

    def finish(self) -> None:
        self._end_thought()
        self._end_preview()
        self._text += inert(self._markers.feed("", final=True))
        if not self._text.strip():
            return
        if sys.stdout.isatty():
            from rich.console import Console
            from rich.markdown import Markdown

            Console().print(Markdown(self._text, hyperlinks=False))
        else:
            print(self._text[self._piped :].rstrip("\n"), flush=True)

    def _preview(self) -> None:
        if not sys.stdout.isatty():
            if not is_narration(self._text):  # a pipe cannot take words back
                print(self._text[self._piped :], end="", flush=True)
                self._piped = len(self._text)
        elif time.monotonic() - self._drawn_at > _REDRAW_SECONDS:
            self._draw_tail()
            self._drawn_at = time.monotonic()

    def _draw_tail(self) -> None:
        """Only as much as fits the screen, so that a long answer costs no more per redraw."""
        from rich.live import Live
        from rich.markdown import Markdown
        from rich.segment import SegmentLines

        if self._live is None:
            self._live = Live(transient=True, auto_refresh=False)
            self._live.start()
        console = self._live.console
        before, _, tail = self._text[: -console.height * console.width].rpartition("\n")
        tail += self._text[-console.height * console.width :]
        reopened = "```\n" if before.count("```") % 2 else ""
        lines = console.render_lines(Markdown(reopened + tail, hyperlinks=False), pad=False)
        self._live.update(SegmentLines(lines[2 - console.height :], new_lines=True), refresh=True)

    def _end_thought(self) -> None:
        """End the reasoning's line, or the preview would be drawn over it."""
        if self._mid_thought:
            aside("\n")
            self._mid_thought = False

    def _end_preview(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None
