"""Keeps one turn's messages in Slack equal to a list of contents, whatever Slack does meanwhile.

Every post carries the turn's key as metadata. That is how a retry finds what a crashed attempt
left, and how a post that timed out is found to have landed.
"""

import math
import time
from collections.abc import Sequence

from msgspec import Struct

from src.jobs.types import Question
from src.runtime import log
from src.slack.api.client import Json, Slack, SlackError, paged, read_thread
from src.slack.reply.blocks import Content

EVENT_TYPE = "assistant_reply"
BAD_BLOCKS = {
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_blocks_too_many",
    "msg_too_long",
}
_REPAIRS = 3


class BlocksRefused(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


class Post(Struct):
    ts: str
    content: Content | None = None  # none if unknown
    unsteady: bool = False  # an edit timed out, and may yet land on top of a later one


def marks_of(message: Json) -> dict[str, str]:
    """`turn` and `question`, the keys that one of our posts carries. Nothing for other messages."""
    metadata = message.get("metadata") or {}
    return metadata.get("event_payload", {}) if metadata.get("event_type") == EVENT_TYPE else {}


class Posts:
    def __init__(
        self, slack: Slack, question: Question, bot_user: str, *, unmarked_too: bool = False
    ) -> None:
        self._slack, self._question, self._bot_user = slack, question, bot_user
        self.shown: list[Post] = []
        self._unmarked_too = unmarked_too  # an open stream cannot carry metadata
        self._surplus: list[str] = []
        self._seen: set[str] = set()
        self._must_look = self.ever_in_doubt = False
        self._since = float(question.ts)

    @property
    def metadata(self) -> Json:
        marks = {"turn": self._question.key, "question": self._question.origin}
        return {"event_type": EVENT_TYPE, "event_payload": marks}

    def mark_uncertain(self, since: float = math.inf) -> None:
        """Slack may hold posts of this turn that we do not know of, even from `since` on."""
        self._must_look = self.ever_in_doubt = True
        self._since = min(self._since, since)

    def add(self, post: Post) -> None:
        self.shown.append(post)
        self._seen.add(post.ts)

    def preview(self, contents: Sequence[Content], growing: bool = True) -> None:
        """One try. A `growing` last content is not worth a new post if its edit fails."""
        slack = self._slack.with_patience(0, timeout=3)
        self._look(slack)
        self._sync(slack, contents, len(contents) - growing)
        self._delete_surplus(slack)

    def settle(self, contents: Sequence[Content], patience: float) -> None:
        """Keep trying for `patience` seconds. Afterwards nothing else of this turn is shown."""
        patient = self._slack.with_patience(patience)
        self._insist(contents, patience)
        # A post may have landed after we looked for it, or a twin attempt may have swept ours up.
        for _ in range(_REPAIRS * self.ever_in_doubt):
            self._must_look = True
            self._look_if_possible(patient)
            if not self._surplus and [post.content for post in self.shown] == list(contents):
                return
            # Keep the newest. Twins that each kept their own would delete one another's.
            while len(self.shown) > len(contents):
                self._surplus.append(self.shown.pop(0).ts)
            self._insist(contents, patience)

    def _insist(self, contents: Sequence[Content], patience: float) -> None:
        patient = self._slack.with_patience(patience)
        trying, pause = self._slack.deadline.within(patience), 0.2
        while True:
            try:
                self._look_if_possible(self._slack)
                self._sync(self._slack.with_patience(0, timeout=3), contents, len(contents))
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
        post = self.shown[index]
        if post.content == content:
            return True
        if post.unsteady and settled:
            return False
        try:
            slack.chat_update(
                channel=self._question.channel,
                ts=post.ts,
                text=content.text,
                blocks=list(content.blocks),
                metadata=self.metadata,
            )
        except SlackError as error:
            post.unsteady |= error.code.endswith("Timeout")
            post.content = None if error.in_doubt else post.content
            if error.code in BAD_BLOCKS or (error.retryable and not settled):
                raise
            return False
        post.content = content
        return True

    def _post(self, slack: Slack, content: Content) -> None:
        try:
            posted = slack.chat_postMessage(
                channel=self._question.channel,
                thread_ts=self._question.reply_to,
                text=content.text,
                blocks=list(content.blocks) or None,
                metadata=self.metadata,
                unfurl_links=False,
                unfurl_media=False,
            )
        except SlackError as error:
            if error.in_doubt:
                self.mark_uncertain()
            raise
        self.add(Post(posted["ts"], content))

    def _drop_from(self, index: int) -> None:
        self._surplus += [post.ts for post in self.shown[index:]]
        del self.shown[index:]

    def _delete_surplus(self, slack: Slack) -> None:
        while self._surplus:
            try:
                slack.chat_delete(channel=self._question.channel, ts=self._surplus[0])
            except SlackError as error:
                if error.retryable:
                    raise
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
        try:
            self._reconcile(self._owners(slack))
        except SlackError as error:
            if error.retryable:
                raise
        self._must_look = False

    def _reconcile(self, owners: dict[str, str]) -> None:
        key = self._question.key
        self.shown = [post for post in self.shown if owners.get(post.ts, key) == key]
        for post in self.shown:
            if post.ts not in owners:
                post.content = None  # an edit will tell whether it is really gone
        for ts, owner in owners.items():
            if owner != key or ts in self._seen:
                continue
            if self.shown and ts < self.shown[-1].ts:  # it would be read out of order
                self._seen.add(ts)
                self._surplus.append(ts)
            else:
                self.add(Post(ts))

    def _owners(self, slack: Slack) -> dict[str, str]:
        """The turn that each of the bot's posts belongs to, by `ts`.

        An unmarked stream goes to whoever closes it. If its turn is alive, that one posts anew.
        """
        found = self._posts_since_the_question(slack)
        unmarked = {m["ts"] for m in found if not m.get("metadata")} if self._unmarked_too else ()
        if strays := [ts for ts in unmarked if ts not in self._seen]:
            for ts in strays:
                self._close_stray(slack, ts)
            found = self._posts_since_the_question(slack)
        return {
            m["ts"]: marks_of(m).get("turn", self._question.key * (m["ts"] in unmarked))
            for m in found
        }

    def _close_stray(self, slack: Slack, ts: str) -> None:
        try:
            slack.chat_stopStream(channel=self._question.channel, ts=ts, metadata=self.metadata)
        except SlackError as error:
            if error.retryable:
                raise

    def _posts_since_the_question(self, slack: Slack) -> list[Json]:
        question = self._question
        # A question that was not typed has our clock's time, which may be ahead of Slack's.
        oldest = question.ts if question.typed else f"{self._since - 5:.6f}"
        if question.reply_to:
            found = read_thread(slack, question.channel, question.reply_to, oldest)
        else:
            listing = slack.conversations_history
            where = {"channel": question.channel, "oldest": oldest, "include_all_metadata": True}
            found = sorted(paged(listing, "messages", **where), key=lambda message: message["ts"])
        ours = (m for m in found if m.get("user") == self._bot_user and not m.get("files"))
        return [message for message in ours if message["ts"] > oldest]
