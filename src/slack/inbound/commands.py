"""`/ai` in Slack. Every reply is for the sender alone."""

import contextlib
import functools
import re
import time
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from src import commands
from src.commands import Call, Refusal, Reply
from src.core.files import Files
from src.core.links import KnownLinks
from src.core.messages import Message
from src.core.people import Place
from src.core.text import shorten
from src.jobs.types import Click, Command, Question
from src.notices import notice
from src.slack.api.client import Json, SlackError
from src.slack.api.directory import MAX_LOOKUPS, NAME_SECONDS
from src.slack.api.files import SlackFiles, attachment, resolved
from src.slack.inbound import admission
from src.slack.job_context import JobContext
from src.slack.memory import Memory
from src.slack.reading.audience import Audience
from src.slack.reading.text import files_of
from src.slack.reading.transcript import Transcript
from src.slack.reply import blocks, private
from src.slack.reply.posts import Posts
from src.store.claims import Claim

FORGET, KEEP = "forget", "keep"
_RETRY_SECONDS = 6 * 3600  # the longest that Lambda keeps a job
_ROOT_CHARS = 2800
# A message's blocks hold some 13,000 bytes, and a response URL takes five messages.
_MESSAGE_BYTES = 11_000
_LISTING_CHARS = 10_000
_PIECES = re.compile(r".{1,2700}(?:\n|\Z)|.{1,2700}", re.DOTALL)  # whole lines, where they fit


def run(visit: JobContext, job: Command) -> None:
    reply = commands.run(_call(visit, job, job.message), job.text)
    if reply.asks_to_forget:
        erase, keep = (notice(f"button.{name}", visit.language) for name in (FORGET, KEEP))
        buttons = blocks.actions(
            blocks.button(FORGET, erase, job.sender.id, "danger"),
            blocks.button(KEEP, keep, job.sender.id),
        )
        private.tell(visit.slack, job, blocks.saying(reply.text, buttons))
        return
    for content in _messages(reply):
        private.tell(visit.slack, job, content)


def confirm(visit: JobContext, click: Click) -> None:
    """A click on one of the buttons under `forget`."""
    if click.action in (FORGET, KEEP) and click.value == click.sender.id:
        call = _call(visit, click, None)
        said = commands.forget(call).text if click.action == FORGET else call.say("forget.kept")
        private.tell(visit.slack, click, blocks.saying(said), replace=True)


def _call(visit: JobContext, job: Command | Click, message: Json | None) -> Call:
    conversation: Place | None = job.place
    if message is None:
        conversation = Place(job.channel, job.sender.id, direct=True)
    elif not (job.thread_ts or job.direct):
        conversation = None
    return Call(
        key=job.key,
        ts=job.ts,
        settings=visit.bot.settings,
        table=visit.bot.table,
        deadline=visit.deadline,
        person=visit.person,
        language=visit.language,
        place=job.place,
        conversation=conversation,
        front=_SlackFront(visit, message or {}),
    )


def _messages(reply: Reply) -> Iterator[blocks.Content]:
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

    def __init__(self, visit: JobContext, message: Json) -> None:
        self._visit, self._job, self._links = visit, visit.job, KnownLinks()
        # The command in the shape that a turn's readers of threads and files take.
        self._question = Question(
            key=visit.job.key,
            channel=visit.job.channel,
            sender=visit.job.sender,
            home=visit.job.home,
            thread_ts=visit.job.thread_ts,
            message=message,
            ts=visit.job.ts,
        )
        self._files = SlackFiles(visit.slack, self._question, Claim(visit.bot.table, visit.job.key))

    def is_admin(self) -> bool:
        return self._visit.directory.is_admin(self._job.sender.id)

    def plain(self, typed: str) -> str:
        self._transcript.learn_names([{"text": typed}])
        return self._transcript.text({"text": typed})

    def names(self, people: Sequence[str]) -> dict[str, str]:
        directory = self._visit.directory
        if len(people) > MAX_LOOKUPS:
            with contextlib.suppress(SlackError):
                directory.everyone()
        return {id: each.name for id, each in directory.members(people, NAME_SECONDS).items()}

    def ask(self, typed: str) -> Reply:
        visit = self._visit
        channel = visit.slack.conversations_open(users=self._job.sender.id)["channel"]["id"]
        if not admission.channel_allowed(visit.bot.settings, channel):
            raise Refusal(notice("command.no_direct_messages", visit.language))
        question = replace(
            self._question,
            key=f"asked:{self._job.key}",
            channel=channel,
            thread_ts=None,
            message={"text": typed, "files": self._question.message.get("files", [])},
        )
        root = self._post_root(question, self.plain(typed))
        visit.bot.submit(replace(question, ts=root, reply_to=root))
        is_in_sight = channel == self._job.channel and not self._job.thread_ts
        return Reply("" if is_in_sight else notice("command.asked", visit.language))

    def pictures(self, given: list[str]) -> tuple[Files, list[str]]:
        details = [resolved(self._visit.slack, each) for each in files_of(self._question.message)]
        self._files.asked = [attachment(each) for each in details]
        self._files.add(self._files.asked, details)
        return self._files, given

    def thread(self) -> list[Message]:
        memory = Memory(self._visit.bot, self._visit.slack, self._question)
        return memory.prompt(memory.stored_turns(), self._transcript, self._files, self._links)[:-1]

    @functools.cached_property
    def _transcript(self) -> Transcript:
        visit = self._visit
        audience = Audience(visit.slack, visit.directory, self._job.place)
        return Transcript(visit.directory, audience, visit.person, self._links)

    def _post_root(self, question: Question, text: str) -> str:
        """Show the question, once however often the job is tried, and return that post's `ts`.

        It is marked as belonging to the question, so that a follow-up does not read it twice,
        but as another turn's post, so that the answer does not take it over.
        """
        visit = self._visit
        since = f"{time.time() - _RETRY_SECONDS:.6f}"
        root = replace(question, key=f"root:{question.key}", first_key=question.key, ts=since)
        posts = Posts(visit.slack, root, visit.directory.home.bot_user)
        posts.mark_uncertain()
        said = notice("command.you_asked", visit.language, question=shorten(text, _ROOT_CHARS))
        posts.settle([blocks.saying(said)], patience=10)
        return posts.shown[0].ts
