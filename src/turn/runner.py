"""Runs a turn from a checkpoint to its next ending, the same for Slack and the terminal."""

import contextlib
import hashlib
import threading
import time
from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from src import agent, mcp, providers
from src.config import ModelChoice, Settings
from src.core.history import is_narration
from src.core.messages import (
    Event,
    HopEnded,
    Kept,
    Message,
    Retracted,
    TextDelta,
    ToolsEnded,
    ToolsStarted,
)
from src.core.model import ModelError, Request
from src.notices.times import moment_in_words
from src.providers.connection import connect
from src.runtime import log
from src.runtime.deadline import Interrupted
from src.runtime.loading import without_collection
from src.runtime.tasks import spawn
from src.sandbox.folder import Folder
from src.store.conversations import MAX_LINKS, UserInput
from src.store.spending import OverBudget
from src.store.table import TableError
from src.tools import built_in, python
from src.tools.context import ToolContext
from src.tools.silence import stay_silent
from src.tools.toolbox import Toolbox, awaiting_sign_in
from src.turn import prompt, silence
from src.turn.attachments import Attachments
from src.turn.budget import Metered
from src.turn.checkpoint import Checkpoint
from src.turn.outcome import (
    Answered,
    Failed,
    Notice,
    Outcome,
    OutOfTime,
    Paused,
    Refused,
    Result,
    Stopped,
    Truncated,
    Withdrawn,
)

_warm: set[str] = set()
_warming = threading.Lock()


class Hooks(Struct, frozen=True):
    show: Callable[[Event], None]
    save: Callable[[Checkpoint], None] = lambda _: None  # may raise `TableError`
    # What the asker has written since, given the `ts` of the messages that the turn has.
    new_input: Callable[[set[str]], Sequence[UserInput]] = lambda _: ()
    will_resume: Callable[[Result], bool] = lambda _: False  # by itself, after such an ending


def warm_up(settings: Settings) -> None:
    """Load what the first hop needs, once. A second caller waits for the first."""
    with _warming:
        if settings.llm_provider not in _warm:
            spawn(connect, settings)
            with without_collection():
                providers.warm_up(settings)
                built_in()
            _warm.add(settings.llm_provider)


def run(
    context: ToolContext, earlier: Sequence[Message], start: Checkpoint, hooks: Hooks
) -> Result:
    """What was written before a stop or a failure is kept. Raises only if the reader is gone."""
    context = replace(context, folder=Folder())  # the checkpoint's pending calls fill it again
    if context.may_stay_silent is None:
        return _Run(context, start, hooks).to_the_end(earlier)
    held = silence.HeldBack(hooks.show)
    result = _Run(context, start, replace(hooks, show=held.show)).to_the_end(earlier)
    if not isinstance(result.outcome, Withdrawn):
        held.release()
    return result


def pseudonym(user: str) -> str:
    return hashlib.sha256(user.encode()).hexdigest()[:32]


class _Run:
    """The only thing that changes a turn. It hands out each state as a frozen checkpoint."""

    def __init__(self, context: ToolContext, start: Checkpoint, hooks: Hooks) -> None:
        self._context, self._now, self._hooks = context, start, hooks
        self._attachments = Attachments(context)
        self._outcome: Outcome = Answered()
        self._notes: list[Notice] = []
        self._tools: list[str] = []
        self._unfinished: list[str] = []  # this hop's text
        self._said: Message | None = None  # a hop whose calls have not begun
        self._progressed = False
        self._began = self._hop_began = time.monotonic()

    def to_the_end(self, earlier: Sequence[Message]) -> Result:
        context, settings = self._context, self._context.settings
        model = Metered(providers.open_model(settings, _picked(context)), context.spending)
        spawn(python.start_early, context)
        try:
            warm_up(settings)  # SDKs trip over modules that another thread is loading
            tools = (
                (*built_in(), *mcp.tools(context)) if context.preferences.agent else (stay_silent,)
            )
            toolbox = Toolbox(tools, context)
            self._catch_up(toolbox)
            request, steps = _request(context, earlier), settings.agent_max_steps
            events = agent.run(model, request, self._before_hop, toolbox, context.deadline, steps)
            with contextlib.closing(events):
                for event in () if self._now.proposals else events:
                    self._take(event, toolbox)
                    self._hooks.show(event)
            if self._now.proposals:
                self._outcome = Paused()
        except BrokenPipeError:
            raise
        except Exception as error:
            self._outcome = self._outcome_of(error)
        if self._unfinished and self._outcome != OutOfTime(progressed=True):
            self._add(Message.of("assistant", "".join(self._unfinished) + "\n[unfinished]"))
        self._send_files()
        ended = self._checkpoint()
        return Result(self._outcome, ended, tuple(self._notes), tuple(self._tools), model.tokens)

    def _send_files(self) -> None:
        """Finished work outlasts a failure. Who stops a turn wants nothing more from it."""
        result = Result(self._outcome, self._now)
        match self._outcome:
            case Answered() | Truncated():
                pass
            case Failed(key="model.refusal" | "model.filtered"):
                return
            case Failed() | Refused() | OutOfTime() if self._context.folder.uploads:
                if self._hooks.will_resume(result):
                    return
                self._notes.append(Notice("files.unfinished"))
            case _:
                return
        if lost := python.send_files(self._context, is_final=result.answered):
            self._notes.append(Notice("files.not_sent", {"names": ", ".join(lost)}))

    def _catch_up(self, toolbox: Toolbox) -> None:
        """Show again what the reply has kept, and make the calls that the turn stopped short of."""
        if self._now.kept:
            self._hooks.show(TextDelta(self._now.kept.rstrip()))
            self._hooks.show(Kept())
        if self._now.proposals:  # it crashed before its card was shown
            return
        self._mind_the_audience()
        messages = self._now.turn.messages
        if not any(result.pending for message in messages for result in message.results):
            return
        to_come = {r.call_id for r in messages[-1].results if r.pending and r.has_effect}
        effects = [call for call in messages[-2].calls if call.id in to_come]
        if effects:
            self._hooks.show(ToolsStarted(tuple(effects)))
            self._save(self._now.with_results(toolbox.under_way(effects, approved=True)))
        messages = toolbox.run_pending(messages)
        waiting = awaiting_sign_in(messages[-2].calls, messages[-1].results)
        self._now = replace(self._now.with_messages(messages), proposals=waiting)
        if effects:
            self._tools += [call.name[:64] for call in effects]
            self._save(self._now)

    def _before_hop(self) -> list[Message]:
        self._mind_the_audience()
        for said in self._hooks.new_input(self._now.turn.sources):
            self._now = replace(self._now, turn=self._now.turn.with_input(said))
        self._now = replace(self._now, turn=self._attachments.heard(self._now.turn))
        messages = self._attachments.shown(self._now.turn)
        self._hop_began = time.monotonic()
        return messages

    def _mind_the_audience(self) -> None:
        """What was read for full members is not for a guest who has joined since."""
        workspace, turn = self._context.workspace, self._checkpoint().turn
        if workspace and turn.looked_elsewhere and not workspace.has_only_full_members():
            workspace.looked_elsewhere = False
            self._context.folder.clear()
            turn = replace(turn.without_tool_data(), looked_elsewhere=False)
            self._now = replace(self._now, turn=turn)

    def _take(self, event: Event, toolbox: Toolbox) -> None:
        match event:
            case TextDelta():
                self._unfinished.append(event.text)
            case Retracted():
                self._unfinished.clear()
            case HopEnded():
                self._end_hop(event, toolbox)
            case Kept() if self._said:
                self._now = replace(self._now, kept=f"{self._now.kept}{self._said.text}\n\n")
            case ToolsStarted() if self._said:
                self._tools += [call.name[:64] for call in event.calls]
                self._add(self._said)
                if toolbox.longest_effect(event.calls):
                    under_way = Message("tool", tuple(toolbox.under_way(event.calls)))
                    if any(each.has_effect for each in under_way.results):  # without approval
                        self._save(self._now.with_messages([*self._now.turn.messages, under_way]))
            case ToolsEnded():
                self._add(event.message)
                self._now, self._progressed = replace(self._now, proposals=event.proposals), True
                if any(each.has_effect or each.left_files for each in event.message.results):
                    self._save(self._now)

    def _end_hop(self, hop: HopEnded, toolbox: Toolbox) -> None:
        log.info(
            "hop.end",
            model=hop.model,
            ms=round((time.monotonic() - self._hop_began) * 1000),
            calls=len(hop.message.calls),
            input_tokens=hop.usage.input_tokens,
            cached_tokens=hop.usage.cached_tokens,
            output_tokens=hop.usage.output_tokens,
        )
        self._unfinished.clear()
        self._context.links.update(hop.sources)
        if silence.is_chosen(hop.message, self._now, self._context):
            raise silence.Silence
        if hop.message.calls:
            self._said, spent = hop.message, time.monotonic() - self._began
            needed = min(spent, toolbox.longest_effect(hop.message.calls))
            self._context.deadline.check()
            if self._progressed and self._context.deadline.remaining() < needed:
                raise Interrupted("timeout")  # cut off midway, an effect would be in doubt
            return
        self._add(hop.message)
        if hop.by_fallback:
            self._notes.append(Notice("fallback", {"model": hop.model}))
        if hop.truncated:
            self._outcome = Truncated()

    def _add(self, message: Message) -> None:
        self._now = self._now.with_messages([*self._now.turn.messages, message])

    def _checkpoint(self, state: Checkpoint | None = None) -> Checkpoint:
        """With what the tools have noted on the side."""
        context, state = self._context, state or self._now
        turn, workspace = state.turn, context.workspace
        noted = replace(
            turn,
            files=list({file.id: file for file in [*turn.files, *context.files.shared()]}.values()),
            links=list(dict.fromkeys([*turn.links, *context.links.added()]))[-MAX_LINKS:],
            looked_elsewhere=turn.looked_elsewhere
            or bool(workspace and workspace.looked_elsewhere),
        )
        return replace(state, turn=noted)

    def _save(self, state: Checkpoint) -> None:
        try:
            self._hooks.save(self._checkpoint(state))
        except TableError:  # the turn goes on without the table
            log.warning("checkpoint.lost", key=self._context.turn)

    def _outcome_of(self, error: Exception) -> Outcome:
        match error:
            case silence.Silence():
                return Withdrawn("silent")
            case Interrupted(reason="timeout"):
                return OutOfTime(self._progressed)
            case Interrupted():
                return Stopped()
            case OverBudget():
                local = self._context.asker.local(error.resets)
                resets = moment_in_words(local, self._context.language)
                return Refused("over_budget", {"limit": error.limit, "resets": resets})
            case ModelError():
                return self._after_model_error(error)
        log.failure("agent.crashed", error)
        return Failed("failed")

    def _after_model_error(self, error: ModelError) -> Outcome:
        last = self._now.turn.messages[-1].results
        if error.fault == "empty" and last and not any(result.is_error for result in last):
            # Having acted, or answered before the call, some models have nothing to add.
            acted = dict.fromkeys(result.name for result in last if result.has_effect)
            if self._context.folder.uploads:
                acted[python.python_exec.spec.name] = None
            if acted:
                said = self._now.turn.messages[-2].text
                if said and is_narration(said):  # it was taken back, but may be the whole answer
                    self._hooks.show(TextDelta(said))
                self._notes.append(Notice("effect.only", {"tools": ", ".join(acted)}))
            if acted or self._now.kept:
                return Answered()
        log.failure("model.failed", error, fault=error.fault, code=error.code, model=error.model)
        return Failed(f"model.{error.fault}", {"model": error.model, "setting": error.setting})


def _picked(context: ToolContext) -> ModelChoice | None:
    """The person's own choice of model, for as long as the operator allows it."""
    allowed = context.settings.model_choices
    return next((choice for choice in allowed if str(choice) == context.preferences.model), None)


def _request(context: ToolContext, earlier: Sequence[Message]) -> Request:
    settings, chosen = context.settings, context.preferences
    temperature = settings.default_temperature if chosen.temperature is None else chosen.temperature
    return Request(
        system=prompt.system_prompt(settings, chosen),
        messages=tuple(earlier),
        max_tokens=chosen.max_tokens or settings.max_output_tokens,
        temperature=temperature,
        top_p=settings.default_top_p if chosen.top_p is None else chosen.top_p,
        show_reasoning=chosen.thinking,
        user=pseudonym(context.asker.id),
    )
