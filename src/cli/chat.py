"""A conversation with the agent in the terminal: the same run as in Slack, on local files."""

import contextlib
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from src.cli.files import LocalFiles
from src.cli.screen import Screen, agrees, aside
from src.cli.sign_in import sign_in_here
from src.config import REQUIRED_SETTING, Settings
from src.core.messages import Message, Proposal
from src.core.people import Person, Place, now_ts
from src.mcp.vault import Account
from src.notices import CATALOGUE, notice, notice_language
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store import open_table
from src.store.activity import debug_switch
from src.store.conversations import Conversation, StoredTurn
from src.store.preferences import Preferences, preferences_or_default
from src.store.spending import Spending
from src.store.table import TableError
from src.tools.context import ToolContext
from src.turn import memos, prompt, runner
from src.turn.checkpoint import Checkpoint
from src.turn.outcome import Failed, Refused, Result
from src.turn.report import report

PLACE = Place("terminal", "terminal", direct=True)
_CREDENTIALS = {"bedrock": "AWS_PROFILE, AWS_ACCESS_KEY_ID", "compatible": "COMPATIBLE_API_KEY"}


class TerminalChat:
    def __init__(self, settings: Settings, *, remembers: bool, stream: bool, steps: bool) -> None:
        self.settings, self.table = settings, open_table(settings)
        self.conversation = Conversation(self.table, settings, PLACE)
        self.person = Person(
            PLACE.user, "User", settings.default_timezone, os.environ.get("LANG", "")
        )
        self.attached: list[Path] = []  # these go with the next question
        self._remembers, self._stream, self._steps = remembers, stream, steps

    def preferences(self) -> Preferences:
        return preferences_or_default(self.table, PLACE)

    def language(self, preferences: Preferences, question: str = "") -> str:
        wanted = preferences.language or self.settings.response_language
        return notice_language(wanted, self.person.locale, question)

    def ask(self, text: str) -> Result:
        log.request_id.set(os.urandom(4).hex())
        preferences, stored, ts = self.preferences(), [], now_ts()
        attached, self.attached = [path for path in self.attached if path.is_file()], []
        log.verbose.set(debug_switch(self.table))
        with contextlib.suppress(TableError):
            stored = self.conversation.turns() if self._remembers else []
        files = LocalFiles(attached, (file for turn in stored for file in turn.files))
        context = ToolContext(
            settings=self.settings.for_picked(preferences.model),
            preferences=preferences,
            asker=self.person,
            place=PLACE,
            language=self.language(preferences, text),
            turn=ts,
            deadline=Deadline(self.settings.timings.longest_turn),
            table=self.table,
            spending=Spending(self.table, self.settings, PLACE.user),
            files=files,
        )
        context.links.inherit(link for turn in stored for link in turn.links)
        context.links.add(text)
        question = prompt.request(self.person, ts, text, files.asked_about())
        turn = StoredTurn(key=ts, ts=ts, messages=[question], files=files.asked_about())
        saved = memos.load(self.table, self.settings, PLACE)
        context.links.inherit(link for memo in saved for link in memo.links)
        earlier = memos.as_messages(saved) + [m for each in stored for m in each.messages]
        result = self._run(context, earlier, Checkpoint(turn))
        while (paused := result.checkpoint) and paused.proposals:
            if paused.sign_in:
                cleared = self._signed_in(paused.sign_in, context.language)
            else:
                cleared = _approved(paused.proposals, context.language)
            result = self._run(context, earlier, paused.decided(cleared))
        report(self.table, ts, PLACE.user, result, float(ts), first_words=None)
        for file in files.shared():
            aside(f"📄 {file.id}")
        try:
            if self._remembers and result.checkpoint:
                self.conversation.remember(result.checkpoint.turn)
        except TableError:
            aside(notice("no_memory", context.language))
        return result

    def _signed_in(self, server: str, language: str) -> bool:
        if not sys.stdin.isatty():
            aside(notice("sign_in.no_terminal", language, server=server))
            return False
        return sign_in_here(Account(self.settings, self.table, PLACE.user, server), language)

    def _run(self, context: ToolContext, earlier: list[Message], start: Checkpoint) -> Result:
        timings, thinks = self.settings.timings, context.preferences.thinking
        deadline = Deadline(timings.longest_turn)
        screen = Screen(stream=self._stream, steps=self._steps, reasoning=thinks)
        with deadline.owning_threads(timings.join_grace), _stopped_by_ctrl_c(deadline):
            hooks = runner.Hooks(screen.show)
            result = runner.run(replace(context, deadline=deadline), earlier, start, hooks)
            screen.finish()
            for line in _for_the_operator(result).notices(context.language):
                aside(line)
        return result


def _for_the_operator(result: Result) -> Result:
    """There is no admin to ask here, so a notice names the setting to change."""
    outcome = result.outcome
    if not isinstance(outcome, Failed | Refused) or f"terminal.{outcome.key}" not in CATALOGUE:
        return result
    provider = str(outcome.fields.get("model")).partition(":")[0]
    credentials = _CREDENTIALS.get(provider) or REQUIRED_SETTING.get(provider, "").upper()
    fields = outcome.fields | {"credentials": credentials}
    return replace(result, outcome=replace(outcome, key=f"terminal.{outcome.key}", fields=fields))


def _approved(proposals: Sequence[Proposal], language: str) -> bool:
    """Only a person at a terminal can approve; piped text cannot."""
    for proposal in proposals:
        aside(str(proposal.preview))
    if not sys.stdin.isatty():
        aside(notice("approval.no_terminal", language))
        return False
    return agrees(notice("approval.prompt", language))


@contextlib.contextmanager
def _stopped_by_ctrl_c(deadline: Deadline) -> Iterator[None]:
    # From another thread: the handler may interrupt this one while it holds the deadline's locks.
    usual = signal.signal(signal.SIGINT, lambda *_: spawn(deadline.stop, "stopped"))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
