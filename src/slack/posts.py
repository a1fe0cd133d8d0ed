"""Keeps one turn's messages in Slack equal to a list of contents, whatever Slack does meanwhile.

Every post carries the turn's key as metadata. That is how a retry finds what a crashed attempt
left, and how a post that timed out is found to have landed.
"""

import contextlib
import time
from collections.abc import Sequence

from msgspec import Struct

from src.jobs import Question
from src.slack.blocks import Content
from src.slack.client import Json, Slack, SlackError, paged, read_thread

EVENT_TYPE = "assistant_reply"
BAD_BLOCKS = {
    "invalid_blocks",
    "invalid_blocks_format",
    "msg_blocks_too_long",
    "msg_blocks_too_many",
    "msg_too_long",
}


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

    @property
    def metadata(self) -> Json:
        marks = {"turn": self._question.key, "question": self._question.origin}
        return {"event_type": EVENT_TYPE, "event_payload": marks}

    def doubt(self) -> None:
        """Slack may hold posts of this turn that we do not know of."""
        self._must_look = self.ever_in_doubt = True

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
        quick, patient = (
            self._slack.with_patience(0, timeout=3),
            self._slack.with_patience(patience),
        )
        trying, pause = self._slack.deadline.within(patience), 0.2
        while True:
            try:
                self._look_if_possible(self._slack.with_patience(patience / 4))
                self._sync(quick, contents, len(contents))
                break
            except SlackError as error:
                wait, pause = error.retry_after or pause, min(pause * 2, 4)
                if not error.passing or wait >= trying.remaining():
                    raise
                time.sleep(wait)
        if self.ever_in_doubt:  # a post may have landed only after we looked for it
            self._must_look = True
            self._look_if_possible(self._slack)
            self._drop_from(len(contents))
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
            if error.code in BAD_BLOCKS or (error.passing and not settled):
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
                self.doubt()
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
                if error.passing:
                    raise
            self._surplus.pop(0)

    def _look_if_possible(self, slack: Slack) -> None:
        try:
            self._look(slack)
        except SlackError:
            self._must_look = False  # better a doubled answer, swept up afterwards, than none

    def _look(self, slack: Slack) -> None:
        if not self._must_look:
            return
        for message in self._messages_since_the_question(slack):
            unmarked = self._unmarked_too and not (message.get("metadata") or message.get("files"))
            ours = marks_of(message).get("turn") == self._question.key or unmarked
            if ours and message.get("user") == self._bot_user and message["ts"] not in self._seen:
                self.add(Post(message["ts"]))
                if unmarked:  # it cannot be edited while it is open
                    with contextlib.suppress(SlackError):
                        slack.chat_stopStream(channel=self._question.channel, ts=message["ts"])
        self._must_look = False

    def _messages_since_the_question(self, slack: Slack) -> list[Json]:
        question = self._question
        # A question that was not typed has our clock's time, which may be ahead of Slack's.
        oldest = question.ts if question.typed else f"{float(question.ts) - 5:.6f}"
        if question.reply_to:
            found = read_thread(slack, question.channel, question.reply_to, oldest)
        else:
            listing = slack.conversations_history
            where = {"channel": question.channel, "oldest": oldest, "include_all_metadata": True}
            found = sorted(paged(listing, "messages", **where), key=lambda message: message["ts"])
        return [message for message in found if message["ts"] > oldest]
