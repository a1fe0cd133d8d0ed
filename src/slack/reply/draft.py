"""The agent's events as the contents of Slack messages. Nothing here calls Slack."""

import functools
import time
from collections import Counter
from collections.abc import Sequence

from src.config import Settings
from src.core.history import is_narration
from src.core.links import KnownLinks
from src.core.messages import (
    Event,
    HopEnded,
    Kept,
    ReasoningDelta,
    Retracted,
    TextDelta,
    ToolsEnded,
    ToolsStarted,
)
from src.core.text import one_line, shorten
from src.jobs.types import Question, Resumed, Scheduled
from src.notices import notice
from src.notices.steps import status_of
from src.slack.api.client import Json
from src.slack.markdown import Pages, escape, mentioned, notification, plain, with_cursor
from src.slack.markdown.layout import size
from src.slack.reply import blocks, signature
from src.slack.reply.blocks import Content
from src.slack.reply.checklist import Checklist
from src.turn.checkpoint import Checkpoint

_REASONING_CHARS = 2500
_MESSAGE_BYTES = 12_400  # of some 13,000 in all of a message's blocks
_MOST_NOTIFIED = 50


class Draft:
    def __init__(
        self,
        settings: Settings,
        question: Question,
        language: str,
        thinking: bool,
        links: KnownLinks,
    ) -> None:
        self._settings, self._question, self._links = settings, question, links
        self._language, self._shows_reasoning = language, thinking
        self._used_tools = isinstance(question.trigger, Resumed | Scheduled)  # in the turn before
        self._kept = ""  # of earlier hops
        self._written: list[str] = []  # by this one
        self._pages = self._new_pages()
        self._reasoning: list[str] = []
        self._activity = ""
        self._checklist = Checklist(language, links)
        self._tools_began: float | None = None
        self.shows_checklist = self._plan_refused = False
        self._refusals: Counter[int] = Counter()  # by page
        self._page_of: list[int] = []  # by content, as last laid out

    def take(self, event: Event | Checkpoint) -> None:
        match event:
            case Checkpoint():
                self._resume(event)
            case TextDelta():
                self._written.append(event.text)
                self._pages.feed(event.text)
            case ReasoningDelta() if self._shows_reasoning:
                self._reasoning.append(event.text)
            case Kept():
                self._kept, self._written = f"{self._kept}{''.join(self._written)}\n\n", []
                self._pages = self._new_pages()
            case Retracted():
                self._written = []
                self._pages = self._new_pages()
            case ToolsStarted():
                self._activity = status_of(event.calls, self._language)
                self._checklist.start(event.calls)
                self._tools_began = self._tools_began or time.time()
                self.guard_links()
            case ToolsEnded():
                self._activity = ""
                self._checklist.end(event.message, event.proposals)
            case HopEnded():
                self._checklist.end_all("complete")
                if event.sources:  # they were unknown while the text came
                    self._pages = self._new_pages()
                    self._pages.feed("".join(self._written))

    def until_checklist(self) -> float | None:
        """The seconds until it is due. None if it shows, or the answer may be under way."""
        if self.shows_checklist or self._tools_began is None or self._written:
            return None
        return max(0, self._tools_began + self._settings.timings.checklist_after - time.time())

    def show_checklist_if_due(self) -> None:
        self.shows_checklist |= self.until_checklist() == 0

    @property
    def awaits_answer(self) -> bool:
        """Below a checklist, a line that may only announce a call is not worth an edit."""
        return self.shows_checklist and is_narration("".join(self._written))

    def guard_links(self) -> None:
        """From now on. To be called between hops."""
        self._used_tools = True
        self._pages = self._new_pages()

    @property
    def activity(self) -> str:
        return self._activity or notice("status.thinking", self._language)

    def pages(self, final: bool = False) -> list[str]:
        if self.awaits_answer and not (final or self._kept):
            return []
        return self._pages.render(final)

    def refused(self, index: int) -> None:
        """Slack refused that content's blocks: next it goes without buttons, then as bare text."""
        page = self._page_of[index]
        if page == 0 and self.shows_checklist and not self._plan_refused:
            self._plan_refused = True
        else:
            self._refusals[page] += 1

    def growing(self, pages: Sequence[str], *, posted: bool) -> list[Content]:
        """The last page gets the cursor. Retracted words make way for what is being done."""
        last = [with_cursor(page, self._settings.bot_cursor) for page in pages[-1:]]
        below = [blocks.stop(self._question, self._language)]
        if not pages and self.shows_checklist:
            last = [""]
        elif not pages and (posted or self._thoughts):
            last, below = [""], [blocks.aside("activity", self.activity), *below]
        contents = self._lay_out([*pages[:-1], *last], "", below, working=True)
        # A post notifies with its text, and a page that has only begun says nothing yet.
        if contents and contents[-1].blocks:
            contents[-1] = Content(self._answering, contents[-1].blocks)
        return contents

    def settled(self, pages: Sequence[str]) -> list[Content]:
        """Pages that more will follow."""
        return self._lay_out(pages, "", [], working=True)

    def finished(self, notices: Sequence[str], card: Content | None) -> list[Content]:
        self._checklist.end_all("error")
        pages, note = self.pages(final=True), "\n".join(notices)
        feedback = blocks.feedback(self._question.key, self._language)
        contents = self._lay_out(pages, note, [feedback], working=False)
        if not pages and (note or (card and self.shows_checklist)):
            note = f"{self._question.heading}\n{note}".strip() if note else ""
            said, steps = blocks.saying(note), self._steps(note, working=False)
            contents += self._own(0, Content(said.text or "…", (*steps, *said.blocks)), note)
        contents = signature.signed(contents, self._question, self._language)
        self._page_of += self._page_of[-1:] * (len(contents) - len(self._page_of))
        return contents + (self._own(-3, card, card.text) if card else [])

    def mention(self, posted: Sequence[Content]) -> Content | None:
        """For those whom the answer mentions, but no post did: an edit notifies nobody."""
        question, pages = self._question, self.pages(final=True)
        shown = (b["text"] for each in posted for b in each.blocks if b["type"] == "markdown")
        told = {id for page in shown for id in mentioned(page)}
        if not self.shows_checklist:  # the first post has only just notified the asker
            told.add(question.sender.id)
        people = dict.fromkeys(id for page in pages for id in mentioned(page) if id not in told)
        readers = [id for id in people if id == question.sender.id or not question.direct]
        if not readers:
            return None
        return blocks.mention(readers[:_MOST_NOTIFIED], notification(pages[0]), self._language)

    def _resume(self, checkpoint: Checkpoint) -> None:
        """The steps that earlier invocations took."""
        for message in checkpoint.turn.messages:
            self._checklist.start(message.calls)
            self._checklist.end(message, checkpoint.proposals)
        self._tools_began = checkpoint.began
        self.show_checklist_if_due()

    @functools.cached_property
    def _answering(self) -> str:
        asked = notification(one_line(self._question.words or self._question.heading, 150))
        key = "answering" if asked.strip("…") else "answering.unnamed"
        return notice(key, self._language, question=asked)

    @property
    def _thoughts(self) -> str:
        return shorten("".join(self._reasoning).strip(), _REASONING_CHARS)

    def _new_pages(self) -> Pages:
        # Slack may fetch a link by itself, and a tool's result may have told the model to write it.
        is_known = self._links.__contains__ if self._used_tools else None
        permalink = self._links.permalink if self._used_tools else None
        pages = Pages(self._settings.max_len_slack, is_known, permalink)
        if self._kept:
            pages.feed(self._kept)
        return pages

    def _lay_out(
        self, pages: Sequence[str], note: str, below: list[Json], *, working: bool
    ) -> list[Content]:
        self._page_of = []
        contents = []
        if thoughts := self._thoughts:
            aside = Content(self._answering, (blocks.aside("reasoning", thoughts),))
            contents += self._own(-1, aside, "")
        for number, page in enumerate(pages):
            above = self._steps(page + note, working=working) if number == 0 else []
            if number == 0 and (heading := self._question.heading):
                above.insert(0, blocks.small_print(one_line(heading, 120)))
            ending = (note, below) if number == len(pages) - 1 else ("", [])
            made = self._page(page, above, *ending, self._refusals[number])
            self._page_of += [number] * len(made)
            contents += made
        return contents

    def _steps(self, beside: str, *, working: bool) -> list[Json]:
        if not self.shows_checklist:
            return []
        if self._plan_refused:
            return [self._checklist.text(working=working)]
        return [self._checklist.plan(working=working, room=_MESSAGE_BYTES - size(beside))]

    def _page(
        self, page: str, above: list[Json], note: str, below: list[Json], refusals: int
    ) -> list[Content]:
        """An empty page is a message for what stands above and below it."""
        shown = [
            *above,
            *([{"type": "markdown", "text": page}] if page else []),
            *([blocks.aside("note", note)] if note else []),
            *([] if refusals else below),
        ]
        if refusals > 1 or not shown:
            bare = plain("\n\n".join(filter(None, [page, note])) or self.activity)
            return [Content(piece) for piece in bare]
        return [Content(notification(page), tuple(shown))]

    def _own(self, number: int, content: Content, bare: str) -> list[Content]:
        """A message that is not a page of the answer, or only `bare` if its blocks are refused."""
        if self._refusals[number]:
            content = Content(escape(bare))
        made = [content] if content.text else []
        self._page_of += [number] * len(made)
        return made
