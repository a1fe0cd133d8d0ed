"""The agent's events as the contents of Slack messages. Pure."""

from collections import Counter
from collections.abc import Sequence

from src.config import Settings
from src.core.links import KnownLinks
from src.core.messages import Event, Kept, ReasoningDelta, Retracted, TextDelta, ToolsStarted
from src.core.text import one_line, shorten
from src.jobs.types import Question, Resumed, Scheduled
from src.notices import notice, status_of
from src.slack.api.client import Json
from src.slack.markdown import Pages, escape, notification, plain, with_cursor
from src.slack.reply import blocks, signature
from src.slack.reply.blocks import Content

_REASONING_CHARS = 2500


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
        self._refusals: Counter[int] = Counter()  # by page
        self._page_of: list[int] = []  # by content, as last laid out

    def take(self, event: Event) -> None:
        match event:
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
                self._activity = status_of((call.name for call in event.calls), self._language)
                self.guard_links()

    def guard_links(self) -> None:
        """From now on. To be called between hops."""
        self._used_tools = True
        self._pages = self._new_pages()

    @property
    def activity(self) -> str:
        return self._activity or notice("status.thinking", self._language)

    def pages(self, final: bool = False) -> list[str]:
        return self._pages.render(final)

    def refused(self, index: int) -> None:
        """Slack refused that content's blocks: next it goes without buttons, then as bare text."""
        self._refusals[self._page_of[index]] += 1

    def growing(self, pages: Sequence[str], *, posted: bool) -> list[Content]:
        """The last page gets the cursor. Retracted words make way for what is being done."""
        if not pages and (posted or self._thoughts):
            pages = [f"_{self.activity}_"]
        stop = blocks.stop(self._question, self._language)
        last = [with_cursor(page, self._settings.bot_cursor) for page in pages[-1:]]
        return self._lay_out([*pages[:-1], *last], "", [stop])

    def settled(self, pages: Sequence[str]) -> list[Content]:
        """Pages that more will follow."""
        return self._lay_out(pages, "", [])

    def finished(self, notices: Sequence[str], card: Content | None) -> list[Content]:
        pages, note = self.pages(final=True), "\n".join(notices)
        feedback = blocks.feedback(self._question.key, self._language)
        contents = self._lay_out(pages, note, [feedback])
        if note and not pages:
            note = f"{self._question.heading}\n{note}".strip()
            contents += self._own(-2, blocks.saying(note), note)
        contents = signature.signed(contents, self._question, self._language)
        self._page_of += self._page_of[-1:] * (len(contents) - len(self._page_of))
        return contents + (self._own(-3, card, card.text) if card else [])

    @property
    def _thoughts(self) -> str:
        return shorten("".join(self._reasoning).strip(), _REASONING_CHARS)

    def _new_pages(self) -> Pages:
        # Slack may fetch a link by itself, and a tool's result may have told the model to write it.
        is_known = self._links.__contains__ if self._used_tools else None
        pages = Pages(self._settings.max_len_slack, is_known)
        if self._kept:
            pages.feed(self._kept)
        return pages

    def _lay_out(self, pages: Sequence[str], note: str, buttons: list[Json]) -> list[Content]:
        self._page_of = []
        contents = []
        if thoughts := self._thoughts:
            aside = Content("...", (blocks.aside("reasoning", thoughts),))
            contents += self._own(-1, aside, "")
        for number, page in enumerate(pages):
            is_last = number == len(pages) - 1
            heading = self._question.heading if number == 0 else ""
            below = (note, buttons) if is_last else ("", [])
            made = self._page(page, heading, *below, self._refusals[number])
            self._page_of += [number] * len(made)
            contents += made
        return contents

    def _page(
        self, page: str, heading: str, note: str, buttons: list[Json], refusals: int
    ) -> list[Content]:
        if refusals > 1:
            return [Content(piece) for piece in plain("\n\n".join(filter(None, [page, note])))]
        shown = [
            *([blocks.small_print(one_line(heading, 120))] if heading else []),
            {"type": "markdown", "text": page},
            *([blocks.aside("note", note)] if note else []),
            *([] if refusals else buttons),
        ]
        return [Content(notification(page), tuple(shown))]

    def _own(self, number: int, content: Content, bare: str) -> list[Content]:
        """A message that is not a page of the answer, or only `bare` if its blocks are refused."""
        if self._refusals[number]:
            content = Content(escape(bare))
        made = [content] if content.text else []
        self._page_of += [number] * len(made)
        return made
