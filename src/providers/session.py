"""One model for one turn: the prompt made valid, the ending judged, and second tries."""

import contextlib
import re
import time
from collections.abc import Iterator, Sequence

import msgspec
from msgspec.structs import replace

from src.config import ModelChoice, Settings
from src.core import history
from src.core.messages import (
    HopEnded,
    Message,
    ModelEvent,
    Part,
    Replay,
    Retracted,
    Text,
    TextDelta,
    ToolCall,
    Usage,
)
from src.core.model import ModelError, Request, estimate_tokens
from src.core.quirks import quirks_of
from src.providers import prompt
from src.providers.adapter import Ending, Extra, Hop
from src.providers.factory import adapter_for
from src.providers.faults import ServiceError, unexpected
from src.providers.thinking import ThinkingFilter
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted

LONGEST_PAUSE_SECONDS = 3  # a service that asks for more is not tried again
QUICK_FAILURE_SECONDS = 10  # nor is one that took longer than this to fail
_NO_TOOLS = (
    "No tool can be used with this model, whatever is said above. Answer from the conversation "
    "and from what you know, and say so when something would need a tool."
)


class Session:
    def __init__(self, settings: Settings, choice: ModelChoice, setting: str) -> None:
        self._settings, self._choice, self._setting = settings, choice, setting
        self._refused: frozenset[Extra] = frozenset()
        self._effort: str = settings.reasoning_effort
        # Once `_original` had to be cut down, later hops begin with the same `_shortened`.
        self._original: Sequence[Message] = ()
        self._shortened: Sequence[Message] = ()

    def stream(self, request: Request, deadline: Deadline) -> Iterator[ModelEvent]:
        request = self._within_own_limits(request)
        retried = trimmed = False
        while True:
            deadline.check()
            began, spoke = time.monotonic(), False
            try:
                for event in self._attempt(request, deadline):
                    spoke = spoke or isinstance(event, TextDelta)
                    yield event
                return
            except ModelError as error:
                deadline.check()  # a read that we aborted fails in its own way
                error.model, error.setting = str(self._choice), self._setting
                if error.fault == "overflow" and not trimmed and self._trim(request, error):
                    trimmed = True
                elif self._gives_up_extra(error):
                    pass
                elif not (retried or spoke) and (pause := self._pause(error, began, deadline)):
                    retried = True
                    deadline.sleep(pause)
                else:
                    raise
                log.warning("model.retry", model=error.model, fault=error.fault, code=error.code)
            if spoke:
                yield Retracted()

    def _within_own_limits(self, request: Request) -> Request:
        """A fallback is handed a turn that was sized for another model, perhaps a larger one."""
        given, own = self._settings, self._settings.with_limits_of(self._choice)
        room = own.max_history_chars + 2 * own.max_doc_chars
        is_smaller = room < given.max_history_chars + 2 * given.max_doc_chars
        if is_smaller and history.size(messages := self._fitted(request)) > room:
            self._shorten(request, _trimmed(request, messages, room), 0)
        is_default = request.max_tokens == given.max_output_tokens
        wanted = own.max_output_tokens if is_default else request.max_tokens
        longest = quirks_of(self._choice.model).longest_output or wanted
        return replace(request, max_tokens=min(wanted, longest))

    def _attempt(self, request: Request, deadline: Deadline) -> Iterator[ModelEvent]:
        adapter = adapter_for(self._settings, self._choice.provider)
        if not self._choice.model:
            if not (served := adapter.models(deadline)):
                raise ModelError("unknown_model", "The server lists no model.")
            self._choice = replace(self._choice, model=served[0])
        messages = prompt.portable(self._fitted(request), str(self._choice))
        request = replace(request, messages=tuple(messages))
        if "tools" in self._refused:
            request = replace(request, tools=(), system=f"{request.system}\n\n{_NO_TOOLS}")
        if "system" in self._refused:
            request = prompt.without_system(request)
        if not request.tools:
            request = prompt.without_tools(request)
        hop = Hop(self._choice.model, request, self._effort, self._refused)
        thinks_aloud = self._choice.provider == "compatible" or hop.quirks.thinks_aloud
        text = ThinkingFilter(anywhere=thinks_aloud)
        with _unexpected_as_outage(), contextlib.closing(adapter.stream(hop, deadline)) as deltas:
            while True:
                try:
                    delta = next(deltas)
                except StopIteration as stopped:
                    ending = _checked(stopped.value)
                    break
                if not isinstance(delta.text, str):
                    raise unexpected("a delta that is not text")
                yield from text.feed(delta.text) if isinstance(delta, TextDelta) else (delta,)
        yield from text.finish()
        yield _ended(str(self._choice), request, text.answer, ending)

    def _fitted(self, request: Request) -> list[Message]:
        messages = list(request.messages)
        if request.messages[: len(self._original)] == self._original:
            messages[: len(self._original)] = self._shortened
        messages = history.repair(messages)
        pictures = prompt.pictures_in(messages)
        if "pictures" in self._refused:
            fit, why = 0, "this model cannot see pictures"
        else:
            fit, why = prompt.pictures_that_fit(pictures), "too many for one request"
        if fit < len(pictures):
            messages = prompt.without_oldest_pictures(messages, len(pictures) - fit, why)
            self._original, self._shortened = request.messages, messages
        return messages

    def _trim(self, request: Request, error: ModelError) -> bool:
        """False if nothing can be left out."""
        messages = self._fitted(request)
        # There is one more try, so go by the token counts where the error gives them.
        counts = [int(count) for count in re.findall(r"(?<![\w-])[1-9]\d{3,7}\b", str(error))]
        share = min(0.5, 0.7 * min(counts) / max(counts)) if counts else 0.5
        shorter = _trimmed(request, messages, int(history.size(messages) * share))
        surplus = len(prompt.pictures_in(shorter)) // 2
        if not surplus and history.size(shorter) >= history.size(messages):
            return False
        self._shorten(request, shorter, surplus)
        return True

    def _shorten(self, request: Request, shorter: list[Message], surplus_pictures: int) -> None:
        self._original = request.messages
        self._shortened = prompt.without_oldest_pictures(shorter, surplus_pictures, "no room")

    def _gives_up_extra(self, error: ModelError) -> bool:
        """Any model id is passed through, so what a model accepts is not always known ahead."""
        extra = error.refuses if isinstance(error, ServiceError) else None
        if extra is None or extra in self._refused:
            return False
        if extra == "reasoning" and self._effort == "none":
            self._effort = "low"  # the model always reasons, and would do more of it unasked
        else:
            self._refused |= {extra}
        log.warning("model.refuses", model=error.model, what=extra)
        return True

    def _pause(self, error: ModelError, began: float, deadline: Deadline) -> float:
        """How long to wait before the one retry; 0 if it is not worth making."""
        asked = error.retry_after if isinstance(error, ServiceError) else 0
        pause = max(self._settings.timings.model_retry_pause, asked)
        quick = time.monotonic() - began < QUICK_FAILURE_SECONDS and "Timeout" not in error.code
        fits = pause <= LONGEST_PAUSE_SECONDS and deadline.remaining() > pause + 2
        return pause if error.retryable and quick and fits else 0


def _trimmed(request: Request, messages: list[Message], size: int) -> list[Message]:
    # The last hop's closing note is no turn of its own: the question has to outlive it.
    end = len(messages) if request.may_call_tools else max(1, len(messages) - 1)
    return history.trim(messages[:end], size) + messages[end:]


@contextlib.contextmanager
def _unexpected_as_outage() -> Iterator[None]:
    """An adapter trips over a stream of the wrong shape in any number of ways."""
    try:
        yield
    except (ModelError, Interrupted):
        raise
    except Exception as error:
        log.failure("model.unexpected", error)
        raise unexpected(type(error).__name__) from error


def _checked(ending: Ending) -> Ending:
    """Adapters pass on what JSON gave them, whatever its type."""
    plain = msgspec.to_builtins((ending.calls, ending.usage))
    calls, usage = msgspec.convert(plain, tuple[list[ToolCall], Usage], strict=False)
    return replace(ending, calls=calls, usage=usage)


def _ended(model: str, request: Request, text: str, ending: Ending) -> HopEnded:
    calls = ending.calls if request.may_call_tools and not ending.truncated else []
    if not text and not calls:
        raise ModelError("output_limit" if ending.truncated else "empty")
    parts: tuple[Part, ...] = (Text(text), *calls) if text else tuple(calls)
    message = Message("assistant", parts, Replay(model, ending.native) if calls else None)
    usage = ending.usage
    if not usage.total:  # a server that reports none must not lift the daily limit
        read = len(request.system) + history.size(request.messages)
        usage = Usage(estimate_tokens(read), estimate_tokens(history.size([message])))
    return HopEnded(message, usage, model, ending.truncated, sources=ending.sources)
