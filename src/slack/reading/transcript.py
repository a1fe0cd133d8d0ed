"""Slack messages as the model reads them: who said what, by name, and what was attached."""

import contextlib
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from src.core.files import Attachment
from src.core.links import digest_of, digests_in
from src.core.people import Person, is_user_id
from src.runtime.deadline import Interrupted
from src.runtime.tasks import spawn
from src.slack.api.client import Json, SlackError
from src.slack.api.directory import MAX_LOOKUPS, NAME_SECONDS, QUICK_PAGES, TooManyPeople
from src.slack.api.files import attachment
from src.slack.api.message import SlackMessage
from src.slack.job_context import JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.fields import nodes
from src.slack.reading.shown_links import shown_links
from src.slack.reading.text import describe_file, files_of, read_message, read_with_names
from src.store.conversations import UserInput
from src.turn import prompt

_MAX_CHANNEL_NAMES = 10


class _Reading(Struct, frozen=True):
    body: Json
    text: str
    names: dict[str, str | None]  # by id, as they were then


class Transcript:
    """It remembers the names that it has looked up, and the messages that it has read."""

    def __init__(self, context: JobContext, audience: Audience, asker: Person) -> None:
        bot_user = context.directory.installation.bot_user
        self._context, self._audience = context, audience
        self.asker, self.bot_user = asker, bot_user
        self._names = {bot_user: "assistant", asker.id: asker.name}
        # A person's id lets the answer mention them. Channels and groups get theirs in `markup`.
        self._mentions = {bot_user: "assistant", asker.id: f"{asker.name} ({asker.id})"}
        self._readings: dict[str, _Reading] = {}  # by `ts`

    def learn_names(self, messages: Sequence[SlackMessage]) -> None:
        """Look up, all at once, the names that these messages need. The newest count most."""
        wanted = dict.fromkeys(
            id
            for message in reversed(messages)
            for id in (message.user, *self._reading(message.ts, message.body).names)
            if id and id not in self._mentions
        )
        channels = [id for id in wanted if id[0] in "CG"][:_MAX_CHANNEL_NAMES]
        patience = self._context.deadline.within(self._context.settings.timings.channel_name_wait)
        lookups = {id: spawn(self._audience.channel, id) for id in channels}
        has_groups = any(id[0] == "S" for id in wanted)
        groups = spawn(self._context.directory.groups) if has_groups else None
        people = filter(is_user_id, wanted)
        members = self._context.directory.members(people, NAME_SECONDS)
        self._names |= {id: member.name for id, member in members.items()}
        self._mentions |= {id: f"{member.name} ({id})" for id, member in members.items()}
        for id, lookup in lookups.items():
            with contextlib.suppress(Interrupted):
                if (channel := patience.wait(lookup)) and channel.get("name"):
                    self._mentions[id] = channel["name"]
        with contextlib.suppress(Interrupted):
            self._mentions |= patience.wait(groups) if groups else {}

    def learn_many_names(self, messages: Sequence[SlackMessage]) -> None:
        """For a tool's result, which may have more authors than can be looked up one by one."""
        unknown = {message.user for message in messages} - self._names.keys()
        if len(unknown) > MAX_LOOKUPS:
            with contextlib.suppress(SlackError, TooManyPeople):
                self._context.directory.everyone(QUICK_PAGES)
        self.learn_names(messages)

    def is_own(self, message: SlackMessage) -> bool:
        return message.user == self.bot_user

    def text(self, message: SlackMessage) -> str:
        body = self._body(message)
        reading = self._reading(message.ts, body)
        if any(self._mentions.get(id) != name for id, name in reading.names.items()):
            reading = self._read(message.ts, body)
        return reading.text

    def newest_that_fit(self, messages: Sequence[SlackMessage], limit: int) -> list[SlackMessage]:
        """Roughly, and without reading more of a long thread than is kept."""
        for count, message in enumerate(reversed(messages)):
            limit -= min(len(self._reading(message.ts, message.body).text), limit // 3 + 1000) + 60
            if limit < 0:
                return list(messages[len(messages) - max(count, 1) :])
        return list(messages)

    def text_for_people(self, message: SlackMessage) -> str:
        """Without the ids that the model is given."""
        return read_message(self._body(message), self._mentions | self._names)

    def links(self, message: SlackMessage) -> list[str]:
        """Digests of the addresses that a person wrote, or that the bot let stand as links."""
        if self.is_own(message):
            return list(map(digest_of, shown_links(message.body)))
        return digests_in(self.text(message))

    def file_objects(self, message: SlackMessage) -> list[Json]:
        return files_of(self._body(message))

    def files(self, message: SlackMessage) -> list[Attachment]:
        return [
            replace(
                attachment(file, self.is_own(message)), source=message.ts, about=describe_file(file)
            )
            for file in self.file_objects(message)
        ]

    def quoted(self, message: SlackMessage, remark: str = "") -> str:
        time = prompt.local_time(message.ts, self.asker.timezone)
        text = "\n".join(filter(None, [self.text(message), remark]))
        author = self.author(message)
        if message.user not in ("", author) and not message.username:
            author = f"{author} ({message.user})"
        return prompt.quoted(author, time, text, self.files(message))

    def as_input(self, message: SlackMessage) -> UserInput:
        """A message of the asker's to the bot."""
        text, files = self.text(message).removeprefix("@assistant"), self.files(message)
        spoken = {  # not a clip that they forward, whose words are somebody else's
            file.get("id")
            for file in nodes(message.body, "files")
            if file.get("subtype") == "slack_audio" and file.get("user") in (None, self.asker.id)
        }
        files = [replace(file, is_voice_clip=file.id in spoken) for file in files]
        said = replace(prompt.request(self.asker, message.ts, text, files), source=message.ts)
        return UserInput(said, files, self.links(message), message.checksum)

    def author(self, message: SlackMessage) -> str:
        known = message.username or self._names.get(message.user) or message.profile_name
        return known or message.user or "an app"

    def _reading(self, ts: str, body: Json) -> _Reading:
        """It may have been read before its names were known."""
        known = self._readings.get(ts)
        return known if known and known.body is body else self._read(ts, body)

    def _read(self, ts: str, body: Json) -> _Reading:
        self._readings[ts] = reading = _Reading(body, *read_with_names(body, self._mentions))
        return reading

    def _body(self, message: SlackMessage) -> Json:
        """Slack unfurls a link to a message for the bot, even if others here may not open it."""

        def is_shown(each: object) -> bool:
            if not isinstance(each, dict) or not each.get("is_msg_unfurl") or each.get("is_share"):
                return True
            origin = each.get("channel_id") or self._context.job.channel
            return origin == self._context.job.channel or bool(self._audience.channel(origin))

        attached = message.body.get("attachments")
        if not isinstance(attached, list):
            return message.body
        return message.body | {"attachments": list(filter(is_shown, attached))}
