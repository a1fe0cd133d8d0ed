"""A conversation with the agent in the terminal: the same run as in Slack, on local files."""

import contextlib
import os
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from src.cli.files import LocalFiles
from src.cli.screen import Screen, agrees, aside
from src.config import Settings
from src.core import history
from src.core.links import KnownLinks
from src.core.messages import Message, Proposal
from src.core.people import Person, Place
from src.jobs.types import now_ts
from src.notices import notice, notice_language
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store import open_table
from src.store.activity import TurnRecord, is_debugging, record_turn
from src.store.conversations import MAX_LINKS, Conversation, StoredTurn
from src.store.preferences import Preferences, load_preferences
from src.store.spending import Spending
from src.store.table import TableError
from src.tools.context import ToolContext
from src.turn import prompt, runner
from src.turn.runner import Answer

TURN_SECONDS = 600
PLACE = Place("terminal", "terminal", direct=True)


class Chat:
    def __init__(self, settings: Settings, *, remembers: bool, stream: bool, steps: bool) -> None:
        self.settings, self.table = settings, open_table(settings)
        self.conversation = Conversation(self.table, settings, PLACE)
        self.person = Person(
            PLACE.user, "User", settings.default_timezone, os.environ.get("LANG", "")
        )
        self.attached: list[Path] = []  # these go with the next question
        self._remembers, self._stream, self._steps = remembers, stream, steps

    def preferences(self) -> Preferences:
        with contextlib.suppress(TableError):
            return load_preferences(self.table, PLACE)
        return Preferences()

    def language(self, preferences: Preferences) -> str:
        wanted = preferences.language or self.settings.response_language
        return notice_language(wanted, self.person.locale)

    def ask(self, text: str) -> Answer:
        log.request_id.set(os.urandom(4).hex())
        preferences, stored, ts = self.preferences(), [], now_ts()
        attached, self.attached = [path for path in self.attached if path.is_file()], []
        with contextlib.suppress(TableError):
            log.verbose.set(is_debugging(self.table))
            stored = self.conversation.turns() if self._remembers else []
        files = LocalFiles(attached, (file for turn in stored for file in turn.files))
        links = KnownLinks(link for turn in stored for link in turn.links)
        links.add(text)
        context = self._context(preferences, ts, files, links)
        earlier = [message for turn in stored for message in turn.messages]
        messages = [prompt.request(self.person, ts, text, files.asked_about())]
        answer, messages = self._run(context, earlier, messages)
        self._note_for_logs(ts, answer)
        for file in files.shared:
            aside(f"📄 {file.id}")
        if self._remembers:
            turn = StoredTurn(
                key=ts,
                ts=ts,
                messages=messages,
                files=files.asked_about() + files.shared,
                links=links.newest(MAX_LINKS),
            )
            try:
                self.conversation.remember(turn)
            except TableError:
                aside(notice("no_memory", context.language))
        return answer

    def _note_for_logs(self, ts: str, answer: Answer) -> None:
        record = TurnRecord(
            at=float(ts),
            request_id=log.request_id.get(),
            outcome=answer.outcome,
            seconds=time.time() - float(ts),
            tools=tuple(answer.tools),
        )
        with contextlib.suppress(TableError):
            record_turn(self.table, ts, record)

    def _run(
        self, context: ToolContext, earlier: list[Message], messages: list[Message]
    ) -> tuple[Answer, list[Message]]:
        """Run until there is an answer, asking on the terminal whenever a call needs approval."""
        proposals: Sequence[Proposal] = ()
        while True:
            approved = bool(proposals) and _approved(proposals, context.language)
            context = replace(context, deadline=Deadline(TURN_SECONDS))
            screen = Screen(
                stream=self._stream, steps=self._steps, reasoning=context.preferences.thinking
            )
            with _stopped_by_ctrl_c(context.deadline):
                if proposals:
                    results = (
                        runner.carry_out(context, proposals)
                        if approved
                        else runner.not_run(proposals, runner.DENIED)
                    )
                    messages = runner.with_results(history.storable(messages), results)
                answer = runner.answer(context, [*earlier, *messages], screen.show)
            screen.finish()
            for line in answer.notices:
                aside(line)
            messages, proposals = [*messages, *answer.messages], answer.proposals
            if not proposals:
                return answer, messages

    def _context(
        self, preferences: Preferences, ts: str, files: LocalFiles, links: KnownLinks
    ) -> ToolContext:
        return ToolContext(
            settings=self.settings,
            preferences=preferences,
            asker=self.person,
            place=PLACE,
            language=self.language(preferences),
            turn=ts,
            deadline=Deadline(TURN_SECONDS),
            table=self.table,
            spending=Spending(self.table, self.settings, PLACE.user),
            files=files,
            links=links,
        )


def _approved(proposals: Sequence[Proposal], language: str) -> bool:
    """Only a person at a terminal can approve; piped text cannot."""
    for proposal in proposals:
        aside(proposal.preview)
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
