"""An answer in the modal in which it was asked for."""

from collections.abc import Sequence

from src.core.text import one_line
from src.jobs.types import Question
from src.notices import notice
from src.runtime import log
from src.slack.api.client import Json, Slack, SlackError
from src.slack.markdown import rich_text
from src.slack.reply import blocks


class Modal:
    def __init__(self, slack: Slack, question: Question, id: str, language: str) -> None:
        self._slack, self._question, self._id, self._language = slack, question, id, language
        self._shown: list[Json] = []
        self._is_open = True

    def preview(self, pages: Sequence[str], activity: str) -> None:
        """Raises `SlackError` if a later try may get through."""
        below = [blocks.small_print(activity), blocks.stop(self._question, self._language)]
        self._show(self._slack.with_patience(0, quick=True), pages, below)

    def finish(self, pages: Sequence[str], notices: Sequence[str]) -> bool:
        """False if the person has closed it, or Slack will not show the answer there."""
        below = [blocks.section("\n".join(notices))] if notices else []
        try:
            self._show(self._slack.persistently(), pages, below)
        except SlackError:
            return False
        if not self._is_open:  # it may only have been too much for a modal
            self._is_open = True
            self.point_to_messages()
            return False
        return True

    def point_to_messages(self) -> None:
        moved = blocks.section(notice("shortcut.moved", self._language))
        try:
            self._show(self._slack, [], [moved])
        except SlackError as error:
            log.warning("view.unshown", code=error.code)

    def _show(self, slack: Slack, pages: Sequence[str], below: list[Json]) -> None:
        heading = blocks.small_print(one_line(self._question.heading, 120) or "…")
        shown = [heading, *map(rich_text, pages), *below]
        if shown == self._shown or not self._is_open:
            return
        title = notice("shortcut.title", self._language)
        try:
            slack.views_update(
                view_id=self._id, view=blocks.modal(title, self._question.channel, shown)
            )
        except SlackError as error:
            if error.retryable:
                raise
            self._is_open = False
        self._shown = shown
