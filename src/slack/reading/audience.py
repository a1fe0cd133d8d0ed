"""Who may see what. A room is shown only what everyone in it could open in Slack themselves."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from src.core.people import Place
from src.runtime.deadline import Deadline, Interrupted
from src.slack.api.client import Json, SlackError, paged
from src.slack.api.directory import Member
from src.slack.api.roster import is_public
from src.slack.job_context import JobContext
from src.slack.reading import room

T = TypeVar("T")
_FIRST_PAUSE = 0.25


class Audience:
    """The people who will read the answer.

    For `may_see` and `channel`, whatever cannot be found out counts as no. The other methods raise
    `SlackError` then, for a caller who has to tell an outage from a refusal.
    """

    def __init__(self, context: JobContext, place: Place) -> None:
        self._context, self._slack, self.place = context, context.slack, place
        self._max_age = context.settings.timings.rights_max_age
        self._found: dict[str, tuple[float, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._work: Deadline | None = None

    def be_patient(self, work: Deadline) -> None:
        """From now on, wait out a passing fault: a tool is refused if its rights are unknown."""
        self._work = work
        self._context.directory.forget_outages()
        for name, (_, found) in self._found.copy().items():
            if isinstance(found, SlackError):
                del self._found[name]

    def at(self, place: Place) -> "Audience":
        """Another place's, as patient as this one."""
        other = Audience(self._context, place)
        other._work = self._work
        return other

    def member(self, id: str) -> Member:
        """Fresh enough for rights. Whether the profile may be shown is for the caller to ask."""
        return self.patiently(lambda: self._context.directory.look_up([id])[id])

    def may_see(self, channel: Json | None) -> bool:
        try:
            return self.allows(channel)
        except SlackError:
            return False

    def channel(self, id: str) -> Json | None:
        try:
            return self.find(id)
        except SlackError:
            return None

    def allows(self, channel: Json | None) -> bool:
        """A channel's name and messages; with none, people's profiles and the list of channels."""
        if channel and channel["id"] == self.place.channel:
            return not self.place.is_a_colleagues
        if channel is None or is_public(channel):
            return self._recently("room", lambda: room.vet(self._context, self.place))
        if channel.get("is_im") or not self.place.direct:
            return False
        return channel["id"] in self._listed(user=self.place.user, types="private_channel,mpim")

    def find(self, id: str) -> Json | None:
        """The channel, if it exists and may be seen. The two cases must look alike."""
        found = self._recently(id, lambda: (time.time(), self._info(id)))
        # A missing one is checked as a private one is, so that an outage tells neither apart.
        return found if self.allows(found or {"id": id}) else None

    def joined(self) -> dict[str, Json]:
        """The channels that the bot is in, by id. Each has yet to pass `allows`."""
        return self._listed(types="public_channel,private_channel,mpim", exclude_archived=True)

    def _info(self, id: str) -> Json | None:
        try:
            return dict(self._slack.conversations_info(channel=id)["channel"])
        except SlackError as error:
            if error.code == "channel_not_found":
                return None
            raise

    def _listed(self, **whose: object) -> dict[str, Json]:
        def find() -> tuple[float, dict[str, Json]]:
            found = paged(self._slack.users_conversations, "channels", limit=999, **whose)
            return time.time(), {channel["id"]: channel for channel in found}

        return self._recently(repr(whose), find)

    def _recently(self, name: str, find: Callable[[], tuple[float, T]]) -> T:
        """Found out anew when it is too old to decide on. A failure is remembered as long."""
        with self._locks.setdefault(name, threading.Lock()):
            found: T | SlackError
            at, found = self._found.get(name, (0, None))
            if time.time() - at >= self._max_age:
                try:
                    at, found = self.patiently(find)
                except SlackError as error:
                    at, found = time.time(), error
                self._found[name] = at, found
        if isinstance(found, SlackError):
            raise found
        return found

    def patiently(self, find: Callable[[], T]) -> T:
        """No wait takes more than half of the turn's time: the model has yet to answer."""
        give_up_at = time.monotonic() + self._context.settings.timings.rights_patience
        pause = _FIRST_PAUSE
        while True:
            try:
                return find()
            except SlackError as error:
                wait, pause = error.retry_after or pause, pause * 2
                if not (error.retryable and self._work):
                    raise
                if wait >= min(give_up_at - time.monotonic(), self._work.remaining() / 2):
                    raise
                try:
                    self._work.sleep(wait)
                except Interrupted:
                    raise error from None
                self._context.directory.forget_outages()
