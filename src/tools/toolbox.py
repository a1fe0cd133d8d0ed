"""Runs one turn's tool calls. Whatever goes wrong becomes a result that the model can read."""

import itertools
import json
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any

from msgspec.structs import replace

from src.core.files import FileError
from src.core.forms import Form, Preview
from src.core.history import NOT_RUN, answered_calls
from src.core.messages import Message, Proposal, ToolCall, ToolResult, ToolSpec
from src.core.text import shorten
from src.runtime import log
from src.runtime.deadline import Interrupted
from src.runtime.tasks import spawn
from src.store.table import TableError
from src.tools.context import ToolContext
from src.tools.registry import OutcomeUnknown, Output, SignInNeeded, Tool, ToolError

MAX_CALLS_PER_HOP = 20
MAX_TOOLS = 128  # what OpenAI takes
MAX_PREVIEW_BYTES = 10_000  # what one Slack message can show whole
AWAITING_APPROVAL = "Not run: it needs the person's approval, which has not been given."
LOST = "It was started, but whether it went through is not known. Do not repeat it."
ASK_AGAIN = "Not run. Make the call again."
REPEATED = "Not run: you have made this very call. Use its result, or change it."
Running = tuple[ToolCall, Tool, dict[str, Any]]


class Toolbox:
    """`turn` is the messages of the turn so far: they number the calls and show repeats."""

    def __init__(self, tools: Iterable[Tool], context: ToolContext) -> None:
        self._context = context
        self._last_in_order: Future[ToolResult] | None = None
        self._tools = {
            tool.spec.name: tool
            for tool in tools
            if not tool.is_among(context.settings.disabled_tools) and tool.offered(context)
        }
        self.specs = tuple(
            replace(tool.spec, description=f"{tool.spec.description}\n{tool.hint(context)}".strip())
            for tool in self._tools.values()
        )

    def specs_in(self, turn: Sequence[Message]) -> tuple[ToolSpec, ...]:
        """With the tools that the turn has loaded or called; the latest, if there are too many."""
        loaded: dict[str, ToolSpec] = {}
        for call, result in itertools.chain.from_iterable(answered_calls(turn)):
            if tool := self._find(call.name):
                loads = None if result.is_error else tool.loads
                found = loads(_arguments(call)) if loads else [tool]
                loaded |= {each.spec.name: each.spec for each in found}
        more = [spec for name, spec in loaded.items() if name not in self._tools]
        return (*self.specs, *more[len(self.specs) - MAX_TOOLS :])

    def run(
        self, calls: Sequence[ToolCall], turn: Sequence[Message] = ()
    ) -> tuple[Message, tuple[Proposal, ...]]:
        """Run the calls at the same time. Return their results, and those that await approval."""
        self._context.deadline.check()
        step = sum(message.role == "tool" for message in turn)
        proposals: list[Proposal] = []
        admitted, results, made = {}, {}, _still_standing(turn)
        for index, call in enumerate(calls):
            try:
                if index >= MAX_CALLS_PER_HOP:
                    raise ToolError(f"Not run: at most {MAX_CALLS_PER_HOP} calls at once.")
                if _signature(call) in made:
                    raise ToolError(REPEATED)
                made.add(_signature(call))
                _, tool, arguments = running = self._admit(call)
                preview = tool.preview(self._context_of(step, index), arguments)
                if preview is None:
                    admitted[index] = running
                    continue
                if self._context.place.is_a_colleagues:
                    raise ToolError("Not run: it needs approval, and the asker is not here.")
                shown = "".join(map(str, [preview, *(each.preview for each in proposals)]))
                if len(shown.encode()) > MAX_PREVIEW_BYTES:
                    raise ToolError("Not run: the arguments are too long to show for approval.")
                proposals.append(_proposal(call, tool, arguments, preview))
                raise ToolError(AWAITING_APPROVAL)
            except Exception as error:
                results[index] = _failed(call, error)
        results |= _finished(self._start_all(step, admitted))
        ordered = [results[index] for index in range(len(calls))]
        if waiting := awaiting_sign_in(calls, ordered):  # one pause at a time
            ordered = [
                replace(each, text=ASK_AGAIN) if each.text == AWAITING_APPROVAL else each
                for each in ordered
            ]
        return Message("tool", tuple(ordered)), waiting or tuple(proposals)

    def run_pending(self, turn: Sequence[Message]) -> list[Message]:
        """The turn, with a result in the place of each pending one. Nothing is asked again."""
        messages = list(turn)
        hops = [at for at, message in enumerate(messages) if message.role == "tool"]
        started = {}
        for step, at in enumerate(hops):
            admitted, results = {}, dict(enumerate(turn[at].results))
            for index, call in enumerate(turn[at - 1].calls):
                try:
                    if results[index].pending:
                        admitted[index] = self._admit(call)
                except Exception as error:
                    results[index] = _failed(call, error)
            started[at] = results, self._start_all(step, admitted)
        for at, (results, running) in started.items():
            messages[at] = Message("tool", tuple((results | _finished(running)).values()))
        return messages

    def under_way(self, calls: Sequence[ToolCall], approved: bool = False) -> list[ToolResult]:
        """What stands for each result while the calls run, and for good after a crash."""
        results = []
        for call in calls:
            tool = self._find(call.name)
            effect = tool.effect if tool else "none"
            if not (approved or self._runs_unasked(call)):
                results.append(_failed(call, ToolError(ASK_AGAIN)))
            elif effect == "once":
                results.append(lost_result(call))
            else:
                waiting = _failed(call, ToolError(NOT_RUN))
                results.append(replace(waiting, pending=True, has_effect=effect != "none"))
        return results

    def longest_effect(self, calls: Sequence[ToolCall]) -> float:
        """Seconds that the slowest of the calls with an effect may take; 0 if all only read."""
        tools = (self._find(call.name) for call in calls)
        return max((tool.timeout for tool in tools if tool and tool.effect != "none"), default=0)

    def _runs_unasked(self, call: ToolCall) -> bool:
        try:
            _, tool, arguments = self._admit(call)
            return tool.preview(self._context, arguments) is None
        except Exception:  # `run` reports it
            return False

    def _find(self, name: str) -> Tool | None:
        """Also one that has not been loaded, which the model may know from an earlier turn."""
        if name in self._tools:
            return self._tools[name]
        offered = self._tools.values()
        hidden = (each for tool in offered for each in tool.hidden())
        known = itertools.chain(offered, hidden)
        return next((each for each in known if name in (each.spec.name, *each.former_names)), None)

    def _admit(self, call: ToolCall) -> Running:
        if (tool := self._find(call.name)) is None:
            raise ToolError(f"There is no tool {call.name!r}. Use: {', '.join(self._tools)}.")
        arguments = _arguments(call)
        if self._context.workspace and tool.members_only(self._context):
            self._context.workspace.require_full_members()
        return call, tool, arguments

    def _context_of(self, step: int, index: int) -> ToolContext:
        return replace(self._context, call=f"{self._context.turn} {step} {index}")

    def _start_all(
        self, step: int, admitted: Mapping[int, Running]
    ) -> dict[int, Future[ToolResult]]:
        running = {}
        for index, (call, tool, arguments) in admitted.items():
            before = self._last_in_order if tool.in_order else None
            context = self._context_of(step, index)
            running[index] = spawn(_run, context, call, tool, arguments, before)
            if tool.in_order:
                self._last_in_order = running[index]
        return running


def _finished(running: Mapping[int, Future[ToolResult]]) -> dict[int, ToolResult]:
    return {index: future.result() for index, future in running.items()}


def lost_result(call: ToolCall) -> ToolResult:
    return replace(_failed(call, OutcomeUnknown(LOST)), has_effect=True)


def awaiting_sign_in(
    calls: Sequence[ToolCall], results: Sequence[ToolResult]
) -> tuple[Proposal, ...]:
    pairs = zip(calls, results, strict=False)
    return tuple(Proposal(call, "", result.sign_in) for call, result in pairs if result.sign_in)


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = json.loads(call.arguments.strip() or "{}")
    except ValueError as error:
        raise ToolError(f"Bad arguments: not JSON ({error}).") from None
    if not isinstance(arguments, dict):
        raise ToolError("Bad arguments: expected a JSON object.")
    return arguments


def _proposal(call: ToolCall, tool: Tool, arguments: dict[str, Any], preview: Preview) -> Proposal:
    if isinstance(preview, Form) and preview.pinned:
        call = replace(call, arguments=json.dumps(arguments | preview.pinned, ensure_ascii=False))
    return Proposal(call, preview, may_be_allowed=tool.may_be_allowed)


def _run(
    turn: ToolContext,
    call: ToolCall,
    tool: Tool,
    arguments: dict[str, Any],
    before: Future[ToolResult] | None,
) -> ToolResult:
    if before:
        before.result()
    began = time.monotonic()
    # A scheduled run sits out Slack's rate limits, for as long as the turn has time.
    is_patient = turn.unattended and tool.transient
    deadline = turn.deadline.within(math.inf if is_patient else tool.timeout)
    context = replace(turn, deadline=deadline)
    try:
        output = deadline.wait(spawn(tool.run, context, arguments))
        output = Output(output) if isinstance(output, str) else output
        # Half a surrogate pair, as PDFs and JSON can hold, could be neither sent nor stored.
        text = shorten(output.text, tool.max_chars(context)).encode(errors="replace").decode()
        text = text.strip() or "(empty)"
        result = ToolResult(
            call.id, call.name, text, False, output.images, left_files=output.left_files
        )
    except Exception as error:
        result = _failed(call, error)
    finally:
        deadline.stop("abandoned")
    elapsed = round((time.monotonic() - began) * 1000)
    log.info("tool.end", tool=call.name, ms=elapsed, failed=result.is_error)
    if tool.effect != "none":
        return replace(result, has_effect=True)
    is_cut_short = result.is_error and turn.deadline.reason == "timeout"
    return replace(result, in_doubt=False, transient=tool.transient, pending=is_cut_short)


def _still_standing(turn: Sequence[Message]) -> set[str]:
    """Calls that it is no use to make again: a failure may pass, and a write outdates the past."""
    done: set[str] = set()
    in_doubt: set[str] = set()
    for pairs in answered_calls(turn):
        worked = [(call, result) for call, result in pairs if not result.is_error]
        if writes := {_signature(call) for call, r in worked if r.has_effect or r.left_files}:
            done = writes
        else:
            done |= {_signature(call) for call, _ in worked}
        in_doubt |= {_signature(call) for call, result in pairs if result.in_doubt}
    return done | in_doubt


def _signature(call: ToolCall) -> str:
    try:
        return json.dumps([call.name, _arguments(call)], sort_keys=True)
    except ToolError:
        return call.id


def _failed(call: ToolCall, error: Exception) -> ToolResult:
    match error:
        case ToolError() | FileError():
            text = log.scrub(shorten(str(error), 20_000))
        case Interrupted():
            text = f"The tool did not finish ({error.reason}). It may still have had an effect."
        case TableError():
            text = "The bot's storage is unavailable just now."
        case _:
            log.failure("tool.crashed", error, tool=call.name)
            text = f"The tool failed unexpectedly ({type(error).__name__})."
    in_doubt = isinstance(error, Interrupted | OutcomeUnknown)
    sign_in = error.system if isinstance(error, SignInNeeded) else ""
    return ToolResult(call.id, call.name, text, is_error=True, in_doubt=in_doubt, sign_in=sign_in)
