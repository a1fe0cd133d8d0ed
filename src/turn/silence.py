"""A follow-up that ends in silence must not have shown a word."""

from collections.abc import Callable

from src.core.history import is_narration
from src.core.messages import Event, Message, ReasoningDelta, TextDelta
from src.tools.context import ToolContext
from src.tools.silence import stay_silent
from src.turn.checkpoint import Checkpoint


class Silence(Exception):
    """It ends the run."""


def is_chosen(said: Message, so_far: Checkpoint, context: ToolContext) -> bool:
    """Whether the hop asks for silence, and that would hide nothing."""
    asks = {call.name for call in said.calls} == {stay_silent.spec.name} and is_narration(said.text)
    is_allowed = context.may_stay_silent is not None and context.may_stay_silent()
    return asks and is_allowed and not (so_far.kept or so_far.effects)


class HeldBack:
    """Holds a hop's first line back, since models write "You're welcome!" and then call."""

    def __init__(self, show: Callable[[Event], None]) -> None:
        self._show = show
        self._held: list[Event] = []
        self._text = ""

    def show(self, event: Event) -> None:
        self._held.append(event)
        if not isinstance(event, TextDelta | ReasoningDelta):
            self._text = ""
        elif is_narration(self._text):
            self._text += event.text if isinstance(event, TextDelta) else ""
            if is_narration(self._text):
                return
        self.release()

    def release(self) -> None:
        held, self._held = self._held, []
        for event in held:
            self._show(event)
