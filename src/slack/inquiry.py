"""Puts a question to the agent, with what Slack and the table know around it."""

from collections.abc import Callable

from msgspec.structs import replace

from src import assistant, history
from src.assistant import Answer
from src.deadline import Deadline
from src.jobs import Question
from src.links import KnownLinks
from src.messages import Event
from src.slack import approval
from src.slack.access import Audience
from src.slack.files import SlackFiles
from src.slack.memory import Memory
from src.slack.transcript import Transcript
from src.slack.visit import Visit
from src.slack.workspace import SlackWorkspace
from src.store.claims import Claim
from src.store.conversations import MAX_LINKS, StoredTurn
from src.store.spending import Spending
from src.tools.context import ToolContext


class Inquiry:
    def __init__(self, visit: Visit, question: Question, claim: Claim) -> None:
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

        answer = assistant.answer(context, [*earlier, *turn.messages], show)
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
