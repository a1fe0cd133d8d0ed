"""Keeps one turn's messages in Slack equal to a list of contents, whatever Slack does meanwhile.

Every post carries the turn's key as metadata. That is how a retry finds what a crashed attempt
left, and how a post that timed out is found to have landed.
"""

import math
import random
import time
from collections.abc import Iterable, Sequence

from msgspec import Struct
from slack_sdk.web import SlackResponse

from src.runtime import log
from src.slack.api.client import Json, Slack, SlackError, unless_refused
from src.slack.api.message import Marks, SlackMessage, read_channel, read_thread
from src.slack.reply.blocks import Content

THREAD_GONE = "thread_not_found"
BAD_BLOCKS = {
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_blocks_too_many",
    "msg_too_long",
}
_REPAIRS = 8
_REPAIR_SECONDS = 64  # of pauses, at most


class BlocksRefused(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


class Post(Struct):
    ts: str
    content: Content | None = None  # none if unknown
    unsteady: bool = False  # an edit timed out, and may yet land on top of a later one


class ReplyTarget(Struct, frozen=True):
    channel: str
    thread: str | None  # none for the channel itself
    marks: Marks
    since: float  # no post of this reply is older


def post(slack: Slack, channel: str, thread: str | None, content: Content, metadata: Json) -> str:
    """Returns the new message's `ts`. Links are not unfurled: that could carry data out."""
    posted = slack.chat_postMessage(
        channel=channel,
        thread_ts=thread,
        text=content.text,
        blocks=list(content.blocks) or None,
        metadata=metadata,
        unfurl_links=False,
        unfurl_media=False,
    )
    require_in_thread(slack, posted, thread)
    return str(posted["ts"])


def require_in_thread(slack: Slack, posted: SlackResponse, thread: str | None) -> None:
    """Slack puts a reply to a deleted message into the channel itself, so take it back."""
    if thread and posted["message"] and not posted["message"].get("thread_ts"):
        try:
            _delete(slack.persistently(), posted["channel"], posted["ts"])
        except SlackError as error:
            raise SlackError(error.code, in_doubt=True) from None  # so that it is looked for
        raise SlackError(THREAD_GONE)


def _delete(slack: Slack, channel: str, ts: str) -> None:
    with unless_refused():
        slack.chat_delete(channel=channel, ts=ts)


class Posts:
    def __init__(
        self, slack: Slack, target: ReplyTarget, bot_user: str, *, unmarked_too: bool = False
    ) -> None:
        self._slack, self._target, self._bot_user = slack, target, bot_user
        self.shown: list[Post] = []
        self.posted: list[Content] = []  # as each first was, which is what Slack notifies of
        self._unmarked_too = unmarked_too  # an open stream cannot carry metadata
        self._surplus: list[str] = []
        self._seen: set[str] = set()
        self._must_look = self.ever_in_doubt = self.thread_is_gone = False
        self._since = target.since
        self.metadata = target.marks.metadata()

    def mark_uncertain(self, since: float = math.inf) -> None:
        """Slack may hold posts of this turn that we do not know of, even from `since` on."""
        self._must_look = self.ever_in_doubt = True
        self._since = min(self._since, since)

    def add(self, new: Post) -> None:
        self.shown.append(new)
        self._seen.add(new.ts)

    def preview(self, contents: Sequence[Content], growing: bool = True) -> None:
        """One try. A `growing` last content is not worth a new post if its edit fails."""
        slack = self._slack.with_patience(0, quick=True)
        self._look(slack)
        self._sync(slack, contents, len(contents) - 1 if growing else len(contents))
        self._delete_surplus(slack)

    def settle(self, contents: Sequence[Content], patience: float) -> None:
        """Keep trying for `patience` seconds. Afterwards nothing else of this turn is shown."""
        began = time.monotonic()
        self._insist(contents, patience)
        # A post may have landed after we looked for it, or a twin attempt may have swept ours up.
        for repairs in range(_REPAIRS if self.ever_in_doubt else 0):
            took = min(time.monotonic() - began, 2)
            if self._is_shown(contents, patience):
                return
            # Attempts that repair at the same time undo each other, so they draw apart.
            longest = self._slack.deadline.remaining(_REPAIR_SECONDS) / _REPAIRS
            time.sleep(random.uniform(0, min(took * 2 ** (repairs + 2), longest)))
            began = time.monotonic()
            if self._is_shown(contents, patience):
                return
            # While the table is down, two attempts may both have posted the answer. If each kept
            # its own copy and deleted the other's, none would be left, so both keep the newest.
            while len(self.shown) > len(contents):
                self._surplus.append(self.shown.pop(0).ts)
            self._insist(contents, patience)

    def _is_shown(self, contents: Sequence[Content], patience: float) -> bool:
        """The answer is there by now, so this can wait while others spend the budget again."""
        self._must_look = True
        self._look_if_possible(self._slack.with_patience(3 * patience))
        return not self._surplus and [each.content for each in self.shown] == list(contents)

    def _insist(self, contents: Sequence[Content], patience: float) -> None:
        patient = self._slack.with_patience(patience)
        trying, pause = self._slack.deadline.within(patience), 0.2
        while True:
            try:
                self._look_if_possible(self._slack)
                self._sync(self._slack.with_patience(0, quick=True), contents, len(contents))
                break
            except SlackError as error:
                wait, pause = error.retry_after or pause, min(pause * 2, 4)
                if not error.retryable:  # no retry will come for the preview
                    self._delete_surplus(patient)
                if not error.retryable or wait >= trying.remaining():
                    raise
                time.sleep(wait)
        self._delete_surplus(patient)

    def _sync(self, slack: Slack, contents: Sequence[Content], settled: int) -> None:
        for index, content in enumerate(contents):
            try:
                if index >= len(self.shown) or not self._edit(
                    slack, index, content, index < settled
                ):
                    self._drop_from(index)  # later ones too, to keep the order
                    self._post(slack, content)
            except SlackError as error:
                if error.code in BAD_BLOCKS and content.blocks:
                    raise BlocksRefused(index) from None
                raise
        self._drop_from(len(contents))

    def _edit(self, slack: Slack, index: int, content: Content, settled: bool) -> bool:
        """False if the content has to be posted anew. Settled text never waits for an edit."""
        each = self.shown[index]
        if each.content == content:
            return True
        if each.unsteady and settled:
            return False
        try:
            slack.chat_update(
                channel=self._target.channel,
                ts=each.ts,
                text=content.text,
                blocks=list(content.blocks),
                metadata=self.metadata,
            )
        except SlackError as error:
            each.unsteady |= error.code.endswith("Timeout")
            each.content = None if error.in_doubt else each.content
            if error.code in BAD_BLOCKS or (error.retryable and not settled):
                raise
            return False
        each.content = content
        return True

    def _post(self, slack: Slack, content: Content) -> None:
        if self.thread_is_gone:
            raise SlackError(THREAD_GONE)
        try:
            ts = post(slack, self._target.channel, self._target.thread, content, self.metadata)
        except SlackError as error:
            self.thread_is_gone = error.code == THREAD_GONE
            if error.in_doubt:
                self.mark_uncertain()
            raise
        self.posted.append(content)
        self.add(Post(ts, content))

    def _drop_from(self, index: int) -> None:
        self._surplus += [each.ts for each in self.shown[index:]]
        del self.shown[index:]

    def _delete_surplus(self, slack: Slack) -> None:
        while self._surplus:
            _delete(slack, self._target.channel, self._surplus[0])
            self._surplus.pop(0)

    def _look_if_possible(self, slack: Slack) -> None:
        try:
            self._look(slack)
        except SlackError as error:
            log.warning("reply.unread", code=error.code)
            self._must_look = False  # better a doubled answer, swept up afterwards, than none

    def _look(self, slack: Slack) -> None:
        """Bring `shown` into line with what Slack holds. Raises only what may pass."""
        if not self._must_look:
            return
        with unless_refused():
            self._reconcile(self._owners(slack))
        self._must_look = False

    def _reconcile(self, owners: dict[str, str]) -> None:
        key = self._target.marks.turn
        self.shown = [each for each in self.shown if owners.get(each.ts, key) == key]
        for each in self.shown:
            if each.ts not in owners:
                each.content = None  # an edit will tell whether it is really gone
        for ts, owner in owners.items():
            if owner != key or ts in self._seen:
                continue
            if self.thread_is_gone or (self.shown and ts < self.shown[-1].ts):  # out of its place
                self._seen.add(ts)
                self._surplus.append(ts)
            else:
                self.add(Post(ts))

    def _owners(self, slack: Slack) -> dict[str, str]:
        """The turn that each of the bot's posts belongs to, by `ts`.

        An unmarked stream goes to whoever closes it. If its turn is alive, that one posts anew.
        """
        found = self._own_posts(slack)
        unmarked = {m.ts for m in found if not m.has_metadata} if self._unmarked_too else ()
        if strays := [ts for ts in unmarked if ts not in self._seen]:
            for ts in strays:
                self._close_stray(slack, ts)
            found = self._own_posts(slack)
        key = self._target.marks.turn
        return {m.ts: m.marks.turn or (key if m.ts in unmarked else "") for m in found}

    def _close_stray(self, slack: Slack, ts: str) -> None:
        with unless_refused():
            slack.chat_stopStream(channel=self._target.channel, ts=ts, metadata=self.metadata)

    def _own_posts(self, slack: Slack) -> list[SlackMessage]:
        target, oldest = self._target, f"{self._since:.6f}"
        if target.thread and not self.thread_is_gone:
            try:
                return self._own(read_thread(slack, target.channel, target.thread, oldest), oldest)
            except SlackError as error:
                if error.code != THREAD_GONE:
                    raise
                self.thread_is_gone = True  # what was posted since then is in the channel itself
        found = self._own(read_channel(slack, target.channel, oldest=oldest), oldest)
        return sorted(found, key=lambda message: message.ts)

    def _own(self, messages: Iterable[SlackMessage], oldest: str) -> list[SlackMessage]:
        return [
            m for m in messages if m.user == self._bot_user and not m.has_files and m.ts > oldest
        ]
