"""Who may see what. A room is shown only what everyone in it could open in Slack themselves."""

import contextlib
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from src.core.people import Place
from src.slack.api.client import Json, SlackError, paged
from src.slack.api.directory import MAX_LOOKUPS
from src.slack.job_context import JobContext

T = TypeVar("T")
_SHARED = ("is_ext_shared", "is_pending_ext_shared", "is_org_shared")


class Audience:
    """The people who will read the answer. Whatever cannot be found out counts as no."""

    def __init__(self, context: JobContext, place: Place) -> None:
        self._slack, self._directory, self._place = context.slack, context.directory, place
        self._max_age = context.settings.timings.rights_max_age
        self._found: dict[str, tuple[float, Any]] = {}
        self._channels: dict[str, tuple[float, Json]] = {}
        self._lock = threading.Lock()

    def may_see(self, channel: Json | None) -> bool:
        """A channel's name and messages; with none, people's profiles and the list of channels."""
        if channel and channel["id"] == self._place.channel:
            return True
        if channel is None or is_public(channel):
            return bool(self._recently(self._only_full_members))
        if channel.get("is_im") or not self._place.direct:
            return False
        return channel["id"] in (self._recently(self._askers_channels) or ())

    def channel(self, id: str) -> Json | None:
        """The channel, if it exists and may be seen. The two cases must look alike."""
        asked_at, found = self._channels.get(id, (0, {}))
        if (now := time.time()) - asked_at >= self._max_age:
            try:
                found = self._slack.conversations_info(channel=id)["channel"]
            except SlackError:
                return None
            self._channels[id] = now, found
        return found if self.may_see(found) else None

    def _recently(self, find: Callable[[], T]) -> T | None:
        """Found out anew when it is too old to decide on. None if that failed."""
        with self._lock:
            asked_at, _ = self._found.get(name := find.__name__, (0, None))
            if (now := time.time()) - asked_at >= self._max_age:
                self._found[name] = now, None
                with contextlib.suppress(SlackError):
                    self._found[name] = now, find()
            found: T | None = self._found[name][1]
            return found

    def _askers_channels(self) -> set[str]:
        listing, user = self._slack.users_conversations, self._place.user
        found = paged(listing, "channels", user=user, types="private_channel,mpim", limit=999)
        return {channel["id"] for channel in found}

    def _only_full_members(self) -> bool:
        ids = [self._place.user]
        if not self._place.direct:
            here = self._slack.conversations_info(channel=self._place.channel)["channel"]
            if any(here.get(flag) for flag in _SHARED):
                return False
            listing = self._slack.conversations_members
            ids = list(paged(listing, "members", channel=self._place.channel, limit=999))
        if len(ids) > MAX_LOOKUPS:
            self._directory.everyone()
        members, installation = self._directory.members(ids), self._directory.installation
        return all(
            (member := members.get(id)) is not None
            and (
                member.is_full_member(installation)
                or member.is_bot
                or (member.has_left and not self._place.direct)
            )
            for id in ids
        )


def is_public(channel: Json) -> bool:
    hidden = channel.get("is_im") or channel.get("is_mpim") or channel.get("is_group")
    return channel.get("is_private") is False and not hidden
