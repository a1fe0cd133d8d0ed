"""`/ai` in Slack. Every reply is for the sender alone."""

import contextlib
import functools
import re
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from src import commands
from src.commands import Call, CommandReply, Refusal
from src.core.files import Files
from src.core.messages import Message
from src.core.people import Place
from src.core.text import shorten
from src.jobs.types import Click, Command, Commanded, Control
from src.notices import notice
from src.slack.api.client import Json, SlackError
from src.slack.api.directory import MAX_LOOKUPS, NAME_SECONDS
from src.slack.api.files import SlackFiles, attachment, resolved
from src.slack.api.message import Marks, SlackMessage
from src.slack.inbound import admission
from src.slack.job_context import Asker, JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.conversation import earlier_than, fetch_thread, recall
from src.slack.reading.text import files_of
from src.slack.reading.transcript import Transcript
from src.slack.reply import blocks, private
from src.slack.reply.posts import Posts, ReplyTarget
from src.slack.turn import corrections, late_files, sign_in
from src.store.conversations import StoredTurn

FORGET, KEEP = "forget", "keep"
_RETRY_SECONDS = 6 * 3600  # the longest that Lambda keeps a job
_ROOT_CHARS = 2800
# A message's blocks hold some 13,000 bytes, and a response URL takes five messages.
_MESSAGE_BYTES = 11_000
_LISTING_CHARS = 10_000
_PIECES = re.compile(r".{1,2700}(?:\n|\Z)|.{1,2700}", re.DOTALL)  # whole lines, where they fit


def run(context: JobContext, asker: Asker, job: Command) -> None:
    reply = commands.run(call_for(context, asker, job, job.message), job.text)
    if reply.asks_to_forget:
        erase, keep = (notice(f"button.{name}", asker.language) for name in (FORGET, KEEP))
        buttons = blocks.actions(
            blocks.button(FORGET, erase, job.sender.id, "danger"),
            blocks.button(KEEP, keep, job.sender.id),
        )
        private.tell(context.slack, job, blocks.saying(reply.text, buttons))
        return
    if reply.signs_in_to:
        private.tell(context.slack, job, sign_in.link_message(context, asker, reply.signs_in_to))
    for content in _messages(reply):
        private.tell(context.slack, job, content)


def confirm(context: JobContext, asker: Asker, click: Click) -> None:
    """A click on one of the buttons under `forget`."""
    if click.action in (FORGET, KEEP) and click.value == click.sender.id:
        call = call_for(context, asker, click)
        said = commands.forget(call).text if click.action == FORGET else call.say("forget.kept")
        private.tell(context.slack, click, blocks.saying(said), replace=True)


def call_for(context: JobContext, asker: Asker, job: Control, message: Json | None = None) -> Call:
    conversation: Place | None = job.place
    if message is None:
        conversation = Place(job.channel, job.sender.id, direct=True)
    elif not (job.thread_ts or job.direct):
        conversation = None
    return Call(
        key=job.key,
        ts=job.ts,
        settings=context.settings,
        table=context.table,
        deadline=context.deadline,
        person=asker.person,
        language=asker.language,
        place=job.place,
        conversation=conversation,
        front=_SlackFront(context, asker, message or {}),
    )


def _messages(reply: CommandReply) -> Iterator[blocks.Content]:
    text, size = reply.text, len(reply.text.encode())
    shown: list[Json] = []

    def message() -> blocks.Content:
        content = blocks.saying(text, *shown)
        return content if text else replace(content, text="/ai")

    for piece in _PIECES.findall(shorten(reply.listing, _LISTING_CHARS)):
        if (size := size + len(piece.encode())) > _MESSAGE_BYTES:
            yield message()
            text, size, shown = "", len(piece.encode()), []
        shown += blocks.verbatim(piece.removesuffix("\n"))
    if text or shown:
        yield message()


class _SlackFront:
    name, prefix = "slack", "/ai "

    def __init__(self, context: JobContext, asker: Asker, message: Json) -> None:
        self._context, self._job, self._asker = context, context.job, asker
        self._attached: list[Json] = message.get("files", [])
        self._audience = Audience(context, context.job.place)

    def is_admin(self) -> bool:
        return self._context.directory.is_admin(self._job.sender.id)

    def plain(self, typed: str) -> str:
        message = SlackMessage.of({"text": typed}, self._job.ts)
        self._transcript.learn_names([message])
        return self._transcript.text_for_people(message)

    def names(self, people: Sequence[str]) -> dict[str, str]:
        directory = self._context.directory
        if len(people) > MAX_LOOKUPS:
            with contextlib.suppress(SlackError):
                directory.everyone()
        return {id: each.name for id, each in directory.members(people, NAME_SECONDS).items()}

    def ask(self, typed: str) -> CommandReply:
        context, job, language = self._context, self._job, self._asker.language
        channel = context.slack.conversations_open(users=job.sender.id)["channel"]["id"]
        if not admission.channel_allowed(context.settings, channel):
            raise Refusal(notice("command.no_direct_messages", language))
        key = f"asked:{job.key}"
        root = self._post_root(channel, key, self.plain(typed))
        trigger = Commanded({"text": typed, "files": self._attached})
        context.hand_over(job.question(key, trigger, channel=channel, ts=root, reply_to=root))
        is_in_sight = channel == job.channel and not job.thread_ts
        return CommandReply("" if is_in_sight else notice("command.asked", language))

    def retry(self, call: Call) -> CommandReply:
        is_asked = corrections.retry(self._context, call.say("retry.request"))
        return CommandReply(call.say("retry.begun" if is_asked else "retry.nothing"))

    def pictures(self, given: list[str]) -> tuple[Files, list[str]]:
        slack = self._context.slack
        attached = self._attached or late_files.of_command(self._context)
        details = [resolved(slack, each) for each in files_of({"files": attached})]
        files = SlackFiles(slack, self._job.channel, None, attached=map(attachment, details))
        files.add(files.asked_about(), details)
        return files, given

    def thread(self) -> list[Message]:
        context, job = self._context, self._job
        thread, recalled = fetch_thread(context, job.thread_ts), recall(context, job.place)
        command = Message("user", (), source=job.ts)
        now = StoredTurn(key=job.key, ts=job.ts, messages=[command])
        return earlier_than(
            context, self._transcript, self._audience, thread, recalled, now
        ).messages

    @functools.cached_property
    def _transcript(self) -> Transcript:
        return Transcript(self._context, self._audience, self._asker.person)

    def _post_root(self, channel: str, key: str, text: str) -> str:
        """Show the question, once however often the job is tried, and return that post's `ts`.

        It is marked as belonging to the question, so that a follow-up does not read it twice,
        but as another turn's post, so that the answer does not take it over.
        """
        context = self._context
        target = ReplyTarget(channel, None, Marks(f"root:{key}", key), time.time() - _RETRY_SECONDS)
        posts = Posts(context.slack, target, context.directory.installation.bot_user)
        posts.mark_uncertain()
        question = shorten(text, _ROOT_CHARS)
        said = notice("command.you_asked", self._asker.language, question=question)
        posts.settle([blocks.saying(said)], patience=10)
        return posts.shown[0].ts
