"""Puts a question to the agent, with what Slack and the table know around it."""

from collections.abc import Callable

from msgspec.structs import replace

from src.core import history
from src.core.links import KnownLinks
from src.core.messages import Event
from src.jobs.types import Question
from src.runtime.deadline import Deadline
from src.slack.api.files import SlackFiles
from src.slack.job_context import JobContext
from src.slack.memory import Memory
from src.slack.reading.audience import Audience
from src.slack.reading.transcript import Transcript
from src.slack.reading.workspace import SlackWorkspace
from src.slack.turn import approval
from src.store.claims import Claim
from src.store.conversations import MAX_LINKS, StoredTurn
from src.store.spending import Spending
from src.tools.context import ToolContext
from src.turn import runner
from src.turn.runner import Answer


class Inquiry:
    def __init__(self, visit: JobContext, question: Question, claim: Claim) -> None:
        self._visit, self._question, self._claim = visit, question, claim
        self.memory = Memory(visit.bot, visit.slack, question)
        self.links = KnownLinks()
        self.spending = Spending(visit.bot.table, visit.bot.settings, question.sender.id)
        self.turn: StoredTurn | None = None  # what to remember, once the agent has run

    def ask(
        self, stored: list[StoredTurn], work: Deadline, show: Callable[[Event], None]
    ) -> Answer:
        question, visit = self._question, self._visit
        files = SlackFiles(visit.slack, question, self._claim)
        audience = Audience(visit.slack, visit.directory, question.place)
        transcript = Transcript(visit.directory, audience, visit.person, self.links)
        if any(turn.looked_elsewhere for turn in stored) and not audience.may_see(None):
            stored = [_without_results(turn) if turn.looked_elsewhere else turn for turn in stored]
        *earlier, asked = self.memory.prompt(stored, transcript, files, self.links)
        workspace = SlackWorkspace(
            visit.slack, visit.directory, audience, transcript, question, self.memory
        )
        context = self._context(work, files, workspace)
        turn: StoredTurn | None = StoredTurn(
            key=question.origin,
            ts=question.ts,
            messages=[asked],
            typed=question.typed,
            about=(question.about or {}).get("ts", ""),
            files=files.asked,
        )
        if question.approval:
            turn = approval.go_on(context, question.approval, self._claim.owner)
        if turn is None:
            return Answer.refusal("approval.gone", visit.language)
        self.links.update(turn.links)
        files.add(turn.files)

        answer = runner.answer(context, [*earlier, *turn.messages], show)
        self.turn = replace(
            turn,
            messages=history.storable([*turn.messages, *answer.messages]),
            files=turn.files + files.shared,
            links=self.links.newest(MAX_LINKS),
            looked_elsewhere=(turn.looked_elsewhere or workspace.looked_elsewhere)
            and not question.direct,
        )
        return answer

    def _context(self, work: Deadline, files: SlackFiles, workspace: SlackWorkspace) -> ToolContext:
        visit, question = self._visit, self._question
        return ToolContext(
            settings=visit.bot.settings,
            preferences=visit.preferences,
            asker=visit.person,
            place=question.place,
            language=visit.language,
            turn=question.key,
            deadline=work,
            table=visit.bot.table,
            spending=self.spending,
            files=files,
            workspace=workspace,
            unattended=bool(question.task),
            links=self.links,
        )


def _without_results(turn: StoredTurn) -> StoredTurn:
    """For a room that a guest has joined since: only what was posted there."""
    said = [message for message in turn.messages if not (message.calls or message.results)]
    return replace(turn, messages=said, links=[])
