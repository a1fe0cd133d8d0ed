"""Checks the asker's budget before each hop, and counts the hop however it ends."""

from collections.abc import Iterator

from src.core import history
from src.core.messages import HopEnded, ModelEvent, ReasoningDelta, TextDelta
from src.core.model import Model, ModelError, Request, budget_tokens, estimate_tokens
from src.runtime.deadline import Deadline
from src.store.spending import Spending


class Metered:
    def __init__(self, model: Model, spending: Spending) -> None:
        self._model, self._spending = model, spending
        self.tokens = 0

    def stream(self, request: Request, deadline: Deadline) -> Iterator[ModelEvent]:
        self._spending.check_tokens()
        read, written, reported = len(request.system) + history.size(request.messages), 0, 0
        try:
            for event in self._model.stream(request, deadline):
                if isinstance(event, TextDelta | ReasoningDelta):
                    written += len(event.text)
                elif isinstance(event, HopEnded):
                    reported = budget_tokens(event.usage)
                yield event
        except ModelError as error:
            if not written and error.fault not in ("empty", "output_limit", "refusal", "filtered"):
                read = 0  # turned away at the door, which costs nothing
            raise
        finally:
            if spent := reported or estimate_tokens(read + written):
                self.tokens += spent
                self._spending.add_tokens(spent)
