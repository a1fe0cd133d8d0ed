"""Runs one turn's tool calls. Whatever goes wrong becomes a result that the model can read."""

import json
import time
from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from src.core.files import FileError
from src.core.messages import Message, Proposal, ToolCall, ToolResult
from src.core.text import shorten
from src.runtime import log
from src.runtime.deadline import Interrupted
from src.runtime.tasks import spawn
from src.store.table import TableError
from src.tools.context import ToolContext
from src.tools.registry import OutcomeUnknown, Output, Tool, ToolError

MAX_CALLS_PER_HOP = 20
MAX_PREVIEW_BYTES = 10_000  # what one Slack message can show whole
AWAITING_APPROVAL = "Not run: it needs the person's approval, which has not been given."


class Toolbox:
    def __init__(self, tools: Iterable[Tool], context: ToolContext) -> None:
        disabled = {name.lower() for name in context.settings.disabled_tools}
        self._context = context
        self._tools = {
            tool.spec.name: tool
            for tool in tools
            if tool.spec.name.lower() not in disabled and tool.offered(context)
        }
        self._made: set[str] = set()
        self.specs = tuple(
            replace(tool.spec, description=f"{tool.spec.description}\n{tool.hint(context)}".strip())
            for tool in self._tools.values()
        )

    def run(
        self, calls: Sequence[ToolCall], *, approved: bool = False
    ) -> tuple[Message, tuple[Proposal, ...]]:
        """Run the calls at the same time. Return their results, and those that await approval."""
        self._context.deadline.check()
        proposals: list[Proposal] = []
        running = {}
        results = {}
        for index, call in enumerate(calls):
            try:
                if index >= MAX_CALLS_PER_HOP:
                    raise ToolError(f"Not run: at most {MAX_CALLS_PER_HOP} calls at once.")
                tool, arguments = self._admit(call)
                preview = None if approved else tool.preview(self._context, arguments)
                if preview is None:
                    running[index] = spawn(self._run, call, tool, arguments)
                    continue
                shown = "".join([preview, *(proposal.preview for proposal in proposals)])
                if len(shown.encode()) > MAX_PREVIEW_BYTES:
                    raise ToolError("Not run: the arguments are too long to show for approval.")
                proposals.append(Proposal(call, preview))
                raise ToolError(AWAITING_APPROVAL)
            except Exception as error:
                results[index] = _failed(call, error)
        results |= {index: future.result() for index, future in running.items()}
        return Message("tool", tuple(results[i] for i in range(len(calls)))), tuple(proposals)

    def _admit(self, call: ToolCall) -> tuple[Tool, dict[str, Any]]:
        if call.name not in self._tools:
            raise ToolError(f"There is no tool {call.name!r}. Use: {', '.join(self._tools)}.")
        try:
            arguments = json.loads(call.arguments.strip() or "{}")
        except ValueError as error:
            raise ToolError(f"Bad arguments: not JSON ({error}).") from None
        if not isinstance(arguments, dict):
            raise ToolError("Bad arguments: expected a JSON object.")
        signature = json.dumps([call.name, arguments], sort_keys=True)
        if signature in self._made:
            raise ToolError("Not run: you have made this very call. Use its result, or change it.")
        self._made.add(signature)
        return self._tools[call.name], arguments

    def _run(self, call: ToolCall, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        began = time.monotonic()
        deadline = self._context.deadline.within(tool.timeout)
        context = replace(self._context, deadline=deadline)
        try:
            output = deadline.wait(spawn(tool.run, context, arguments))
            output = Output(output) if isinstance(output, str) else output
            # Half a surrogate pair, as PDFs and JSON can hold, could be neither sent nor stored.
            text = shorten(output.text, tool.max_chars(context)).encode(errors="replace").decode()
            result = ToolResult(call.id, call.name, text.strip() or "(empty)", False, output.images)
        except Exception as error:
            result = _failed(call, error)
        finally:
            deadline.stop("abandoned")
        elapsed = round((time.monotonic() - began) * 1000)
        log.info("tool.end", tool=call.name, ms=elapsed, failed=result.is_error)
        return result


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
    return ToolResult(call.id, call.name, text, is_error=True, in_doubt=in_doubt)
