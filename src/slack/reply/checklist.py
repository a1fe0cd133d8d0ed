"""The steps of a long turn, as Slack's plan block or as text. Pure."""

import re
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec import Struct

from src.core.links import KnownLinks
from src.core.messages import Message, Proposal, ToolCall, ToolResult
from src.core.text import one_line
from src.notices import notice
from src.notices.steps import step_title
from src.slack.api.client import Json
from src.slack.reading.blocks import OWN_BLOCK_PREFIX
from src.slack.reply import blocks

State = Literal["pending", "in_progress", "complete", "error"]
_MARKS: dict[State, str] = {"pending": "○", "in_progress": "⏳", "complete": "✓", "error": "✗"}
_MOST_TASKS, _MOST_LINES, _SOURCES_A_STEP = 49, 10, 3  # a plan takes 50 tasks
_SEARCHES, _READS_A_PAGE = ("search_web", "search_knowledge"), "fetch_webpage"
_ADDRESS = r"https?://[^\s<>\"]{1,300}"


class _Step(Struct):
    call: ToolCall
    title: str
    state: State = "in_progress"
    sources: tuple[str, ...] = ()


class Checklist:
    def __init__(self, language: str, links: KnownLinks) -> None:
        self._language, self._links = language, links
        self._steps: list[_Step] = []
        self._open: dict[str, _Step] = {}  # by the call's id, which a later hop may use again

    def start(self, calls: Sequence[ToolCall]) -> None:
        for call in calls:
            if call.id not in self._open:
                self._open[call.id] = _Step(call, step_title(call, self._language))
                self._steps.append(self._open[call.id])

    def end(self, results: Message, proposals: Sequence[Proposal] = ()) -> None:
        awaited = {each.call.id for each in proposals}
        for result in results.results:
            if result.pending and result.has_effect and result.call_id not in awaited:
                continue  # the turn resumes with this call
            if not (step := self._open.pop(result.call_id, None)):
                continue
            if result.call_id in awaited:
                step.state = "pending"
            elif result.is_error and not result.pending:
                step.state = "error"
            else:
                step.state, step.sources = "complete", self._sources(step.call, result)

    def end_all(self, state: State) -> None:
        """Steps whose results no event brings: those made on resuming, and those cut off."""
        for step in self._open.values():
            step.state = state
        self._open.clear()

    def plan(self, *, working: bool, room: int) -> Json:
        """Within `room` bytes. The oldest steps lose their sources first, and then their place."""
        first = max(0, len(self._steps) - _MOST_TASKS)
        tasks = [_task(number, step) for number, step in enumerate(self._steps)][first:]
        excess = _size(tasks) - room
        for task in tasks:
            if excess > 0 and "sources" in task:
                excess -= _size(task.pop("sources"))
        while excess > 0 and len(tasks) > 1:
            excess -= _size(tasks.pop(0))
        if left_out := len(self._steps) - len(tasks):
            title = notice("steps.earlier", self._language, count=left_out)
            tasks.insert(0, {"task_id": "earlier", "title": title, "status": "complete"})
        block_id = f"{OWN_BLOCK_PREFIX}steps"
        return {"type": "plan", "block_id": block_id, "title": self._title(working), "tasks": tasks}

    def text(self, *, working: bool) -> Json:
        """Text cannot fold, so once the work is over only the count and the sources' hosts stay."""
        if working:
            lines = [f"{_MARKS[step.state]} {step.title}" for step in self._steps[-_MOST_LINES:]]
            return blocks.aside("steps", "\n".join([self._title(working), *lines]))
        hosts = dict.fromkeys(_host(each) for step in self._steps for each in step.sources)
        return blocks.aside("steps", one_line(" · ".join([self._title(working), *hosts]), 200))

    def _title(self, working: bool) -> str:
        key = "steps.working" if working else "steps.done" if self._steps[1:] else "steps.one"
        return notice(key, self._language, count=len(self._steps))

    def _sources(self, call: ToolCall, result: ToolResult) -> tuple[str, ...]:
        """Only addresses that the model did not make up, as in the answer."""
        found = []
        if call.name in _SEARCHES:
            found = re.findall(rf"^{_ADDRESS}$", result.text, re.MULTILINE)
        elif call.name == _READS_A_PAGE:
            found = re.findall(_ADDRESS, call.arguments)
        known = (address for address in dict.fromkeys(found) if address in self._links)
        return tuple(known)[:_SOURCES_A_STEP]


def _task(number: int, step: _Step) -> Json:
    task: Json = {"task_id": str(number), "title": step.title, "status": step.state}
    if step.sources:
        task["sources"] = [{"type": "url", "url": url, "text": _host(url)} for url in step.sources]
    return task


def _host(address: str) -> str:
    return re.split(r"[/?#]", address)[2].removeprefix("www.") or address


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
