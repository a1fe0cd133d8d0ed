"""One run of the agent for one person, the same for Slack and the terminal.

It chooses the model and the tools, and turns every way that a run can end into an `Answer`.
"""

import contextlib
import hashlib
import threading
import time
from collections.abc import Callable, Sequence

from msgspec import Struct, field

from src import agent, mcp, providers
from src.config import ModelChoice, Settings
from src.core.messages import (
    Event,
    HopEnded,
    Message,
    Paused,
    Proposal,
    Retracted,
    TextDelta,
    ToolResult,
    ToolsEnded,
    ToolsStarted,
)
from src.core.model import ModelError, Request
from src.notices import CATALOGUE, notice
from src.runtime import log
from src.runtime.deadline import Interrupted
from src.runtime.loading import without_collection
from src.store.spending import OverBudget
from src.tools import built_in
from src.tools.context import ToolContext
from src.tools.toolbox import Toolbox
from src.turn import prompt
from src.turn.budget import Metered

DENIED = "Not run: the person denied it. Do not try it again unless they ask."
LOST = "It was started, but whether it went through is not known. Do not repeat it."
_warm: set[str] = set()
_warming = threading.Lock()


class Answer(Struct, kw_only=True):
    outcome: str = "answered"  # or `paused`, or the key of the notice that says what went wrong
    notices: list[str] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)  # what the run adds to the conversation
    proposals: tuple[Proposal, ...] = ()
    tools: list[str] = field(default_factory=list)
    tokens: int = 0

    @classmethod
    def refusal(cls, key: str, language: str, **fields: object) -> "Answer":
        return cls().end(key, language, **fields)

    @property
    def failed(self) -> bool:
        """Whether an operator should hear of it."""
        faults = ("failed", "gave_up", "timeout", "undeliverable", "no_storage", "model.")
        return self.outcome.startswith(faults)

    def end(self, key: str, language: str, **fields: object) -> "Answer":
        self.outcome = key
        words = notice(key, language, **fields)
        if self.failed:
            words += " " + notice("request_id", language, id=log.request_id.get())
        self.notices.append(log.scrub(words))
        return self


def warm_up(settings: Settings) -> None:
    """Load what the first hop needs, once. A second caller waits for the first."""
    with _warming:
        if settings.llm_provider not in _warm:
            with without_collection():
                providers.warm_up(settings)
                built_in()
            _warm.add(settings.llm_provider)


def answer(
    context: ToolContext, messages: Sequence[Message], show: Callable[[Event], None]
) -> Answer:
    """What was written before a stop or a failure is kept. Raises only if the reader is gone."""
    result, language = Answer(), context.language
    if any(outcome.in_doubt for outcome in messages[-1].results):  # of calls just approved
        result.notices.append(notice("approval.unknown", language))
    model = Metered(providers.open_model(context.settings, _picked(context)), context.spending)
    unfinished: list[str] = []
    hop_began = time.monotonic()
    try:
        warm_up(context.settings)  # SDKs trip over modules that another thread is loading
        steps = context.settings.agent_max_steps
        events = agent.run(
            model, _request(context, messages), _toolbox(context), context.deadline, steps
        )
        with contextlib.closing(events):
            for event in events:
                show(event)
                match event:
                    case TextDelta():
                        unfinished.append(event.text)
                    case Retracted():
                        unfinished.clear()
                    case HopEnded():
                        unfinished.clear()
                        _note_hop(result, event, language, time.monotonic() - hop_began)
                    case ToolsStarted():
                        result.tools += [call.name[:64] for call in event.calls]
                    case ToolsEnded():
                        result.messages.append(event.message)
                        hop_began = time.monotonic()
                    case Paused():
                        result.outcome, result.proposals = "paused", event.proposals
    except BrokenPipeError:
        raise
    except Exception as error:
        _note_failure(result, error, context)
    if unfinished:
        result.messages.append(Message.of("assistant", "".join(unfinished) + "\n[unfinished]"))
    result.tokens = model.tokens
    return result


def carry_out(context: ToolContext, proposals: Sequence[Proposal]) -> list[ToolResult]:
    """Run approved calls. The caller sees to it that this happens once."""
    message, _ = _toolbox(context).run([each.call for each in proposals], approved=True)
    return message.results


def not_run(proposals: Sequence[Proposal], why: str) -> list[ToolResult]:
    calls = [proposal.call for proposal in proposals]
    return [ToolResult(c.id, c.name, why, is_error=True, in_doubt=why == LOST) for c in calls]


def with_results(messages: Sequence[Message], results: Sequence[ToolResult]) -> list[Message]:
    """A paused run's messages, with the results that it was waiting for."""
    late = {result.call_id: result for result in results}
    parts = tuple(late.get(result.call_id, result) for result in messages[-1].results)
    return [*messages[:-1], Message("tool", parts)]


def status_of(event: ToolsStarted, language: str) -> str:
    known = (key for call in event.calls if (key := f"status.{call.name}") in CATALOGUE)
    return notice(next(known, "status.working"), language)


def pseudonym(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()[:32]


def _picked(context: ToolContext) -> ModelChoice | None:
    """The person's own choice of model, for as long as the operator allows it."""
    allowed = context.settings.model_choices
    return next((choice for choice in allowed if str(choice) == context.preferences.model), None)


def _toolbox(context: ToolContext) -> Toolbox:
    tools = (*built_in(), *mcp.tools(context)) if context.preferences.agent else ()
    return Toolbox(tools, context)


def _request(context: ToolContext, messages: Sequence[Message]) -> Request:
    settings, chosen = context.settings, context.preferences
    return Request(
        system=prompt.system_prompt(settings, chosen),
        messages=tuple(messages),
        max_tokens=chosen.max_tokens or settings.max_output_tokens,
        temperature=settings.default_temperature
        if chosen.temperature is None
        else chosen.temperature,
        top_p=settings.default_top_p if chosen.top_p is None else chosen.top_p,
        show_reasoning=chosen.thinking,
        user=pseudonym(context.asker.id),
    )


def _note_hop(result: Answer, hop: HopEnded, language: str, seconds: float) -> None:
    result.messages.append(hop.message)
    log.info(
        "hop.end",
        model=hop.model,
        ms=round(seconds * 1000),
        calls=len(hop.message.calls),
        input_tokens=hop.usage.input_tokens,
        cached_tokens=hop.usage.cached_tokens,
        output_tokens=hop.usage.output_tokens,
    )
    if not hop.message.calls:
        if hop.by_fallback:
            result.notices.append(notice("fallback", language, model=hop.model))
        if hop.truncated:
            result.end("truncated", language)


def _note_failure(result: Answer, error: Exception, context: ToolContext) -> None:
    match error:
        case Interrupted():
            result.end(error.notice, context.language)
        case OverBudget():
            resets = context.asker.clock_at(error.resets)
            result.end("over_budget", context.language, limit=error.limit, resets=resets)
        case ModelError():
            log.failure(
                "model.failed", error, fault=error.fault, code=error.code, model=error.model
            )
            key = f"model.{error.fault}"
            result.end(key, context.language, model=error.model, setting=error.setting)
        case _:
            log.failure("agent.crashed", error)
            result.end("failed", context.language)
