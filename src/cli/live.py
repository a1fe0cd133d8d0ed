"""`doctor --live CHANNEL`: tries on a real workspace what the bot assumes of Slack."""

import json
import os
import re
from collections.abc import Callable, Iterator
from functools import partial

from src.cli.checks import Fault
from src.cli.live_samples import Sample, markdown, samples
from src.cli.slack_tokens import check_bot_token
from src.config import ConfigError, Settings
from src.runtime.deadline import Deadline
from src.slack.api.client import Json, Slack, SlackError, paged
from src.slack.api.message import Marks, SlackMessage, read_channel, read_thread
from src.slack.reading.text import read_message
from src.slack.reply import blocks, posts
from src.slack.reply.blocks import Content

Line = tuple[str, str, str]  # the verdict, the assumption, and what Slack did instead
_SECONDS = 600


def trials(settings: Settings, channel: str) -> Iterator[Line]:
    settings.require("slack_bot_token")
    slack = Slack(settings.slack_bot_token, Deadline(_SECONDS), settings.timings).persistently()
    try:
        bot_user = check_bot_token(settings, slack.deadline)["user_id"]
        thread = _Thread(slack, _channel_id(slack, channel))
    except SlackError as error:
        fix = "Invite the bot to it, and check the network."
        raise ConfigError(f"Nothing could be posted in {channel} ({error.code}). {fix}") from None
    try:
        for sample in samples(bot_user, thread.channel):
            yield _try(sample.assumption, partial(thread.reads_back, sample))
        yield _try("A post keeps its metadata.", thread.keeps_marks)
        yield _try("Markdown can be edited, and replaced by other blocks.", thread.edits)
        yield _try("A reply to a deleted message can be told apart.", thread.spots_orphan)
    finally:
        cleared = _try("The samples are deleted.", thread.delete)
    yield cleared


def _try(assumption: str, trial: Callable[[], None]) -> Line:
    try:
        trial()
    except SlackError as error:
        return "FAIL", assumption, f"Slack answered {error.code}."
    except Fault as error:
        return "FAIL", assumption, str(error)
    return "ok", assumption, ""


def _channel_id(slack: Slack, typed: str) -> str:
    if found := re.fullmatch(r"(?:https://\S+/archives/)?([CGD][A-Z0-9]+)/?", typed.strip()):
        return found[1]
    kinds = "public_channel,private_channel"
    for each in paged(slack.users_conversations, "channels", types=kinds, limit=999):
        if each["name"] == typed.strip().removeprefix("#").lower():
            return str(each["id"])
    raise SlackError("not_in_channel")


class _Thread:
    """One thread holds the samples, so that the channel sees little of them."""

    def __init__(self, slack: Slack, channel: str) -> None:
        self._slack, self.channel = slack, channel
        self._marks = Marks(turn=f"doctor-{os.urandom(6).hex()}")
        self._posted: list[str] = []
        self._root = self._post(None, [blocks.section("Testing. This thread will be deleted.")])

    def reads_back(self, sample: Sample) -> None:
        self._compare(sample, self._post(self._root, sample.blocks))

    def keeps_marks(self) -> None:
        if SlackMessage.of(self._read(self._root)).marks != self._marks:
            raise Fault("It is missing, so a retry could answer twice.")

    def edits(self) -> None:
        ts = self._post(self._root, markdown("first"))
        for word, shown in [("second", markdown("second")), ("third", [blocks.section("third")])]:
            self._slack.chat_update(
                channel=self.channel, ts=ts, text="-", blocks=shown, metadata=self._marks.metadata()
            )
            self._compare(Sample("", shown, lacks=("first",), reads=(word,)), ts)

    def spots_orphan(self) -> None:
        gone = self._post(None, [blocks.section("Testing.")])
        self._slack.chat_delete(channel=self.channel, ts=gone)
        try:
            self._post(gone, [blocks.section("Testing.")])
        except SlackError as error:
            if error.code != posts.THREAD_GONE:
                raise
        else:
            raise Fault("Slack accepts it as a reply, so a deleted question is still answered.")

    def delete(self) -> None:
        """Also by their marks, for a post whose answer was lost. The root goes last."""
        faults, posted = [], set(self._posted)
        try:
            found = read_thread(self._slack, self.channel, self._root)
            found += read_channel(self._slack, self.channel, oldest=self._root)
            posted |= {each.ts for each in found if each.marks == self._marks}
        except SlackError as error:
            faults.append(error.code)
        for ts in sorted(posted, reverse=True):
            try:
                self._slack.chat_delete(channel=self.channel, ts=ts)
            except SlackError as error:
                if error.code != "message_not_found":
                    faults.append(error.code)
        if faults:
            raise Fault(f"Some may be left ({faults[0]}). Delete them in Slack.")

    def _post(self, thread: str | None, shown: list[Json]) -> str:
        content = Content("A test", tuple(shown))
        ts = posts.post(self._slack, self.channel, thread, content, self._marks.metadata())
        self._posted.append(ts)
        return ts

    def _read(self, ts: str) -> Json:
        span = {"channel": self.channel, "ts": self._root, "include_all_metadata": True}
        for message in paged(self._slack.conversations_replies, "messages", **span):
            if message["ts"] == ts:
                return dict(message)
        raise Fault("The post is not in its thread.")

    def _compare(self, sample: Sample, ts: str) -> None:
        message = self._read(ts)
        stored = json.dumps(message.get("blocks", []), ensure_ascii=False)
        words = read_message(message, {})
        wrong = [f"no {each}" for each in sample.has if each not in stored]
        wrong += [each for each in sample.lacks if each in stored]
        wrong += [f"no {each!r} for the model" for each in sample.reads if each not in words]
        if wrong:
            raise Fault(f"It has {', '.join(wrong)}. Slack stored: {stored}")
