"""LLM_FALLBACK: a second model that finishes the turn when the first cannot."""

from collections.abc import Iterator

from msgspec.structs import replace

from src.core.messages import HopEnded, ModelEvent, Retracted, TextDelta
from src.core.model import Fault, Model, ModelError, Request
from src.runtime import log
from src.runtime.deadline import Deadline

# Not a refusal or a filter, which are answers, nor a refused key, which should be noticed.
TAKES_OVER: tuple[Fault, ...] = (
    "outage",
    "rate_limit",
    "quota",
    "unknown_model",
    "wrong_path",
    "not_enabled",
    "cut",
)


class WithFallback:
    def __init__(self, first: Model, second: Model) -> None:
        self._first, self._second = first, second
        self._fallen = False

    def stream(self, request: Request, deadline: Deadline) -> Iterator[ModelEvent]:
        if not self._fallen:
            spoke = False
            try:
                for event in self._first.stream(request, deadline):
                    spoke = spoke or isinstance(event, TextDelta)
                    yield event
                return
            except ModelError as error:
                if error.fault not in TAKES_OVER:
                    raise
                log.warning("model.fallback", model=error.model, fault=error.fault, code=error.code)
            self._fallen = True
            if spoke:
                yield Retracted()
        for event in self._second.stream(request, deadline):
            yield replace(event, by_fallback=True) if isinstance(event, HopEnded) else event
