"""Slack messages as the model reads them: who said what, by name, and what was attached."""

import contextlib
from collections.abc import Sequence

from src.core.files import Attachment
from src.core.links import KnownLinks
from src.core.people import Person
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.slack.api.client import Json
from src.slack.api.directory import NAME_SECONDS, Directory
from src.slack.api.files import attachment
from src.slack.reading.audience import Audience
from src.slack.reading.text import files_of, mentioned_ids, read_message
from src.turn import prompt

_MAX_CHANNEL_NAMES = 10
_CHANNEL_NAME_SECONDS = 0.6  # a large room takes long to vet, and the tools take an id as well


class Transcript:
    def __init__(
        self, directory: Directory, audience: Audience, asker: Person, links: KnownLinks
    ) -> None:
        self._directory, self._audience, self._links = directory, audience, links
        self.asker, self.bot_user = asker, directory.home.bot_user
        self._names = {self.bot_user: "assistant", asker.id: asker.name}

    def learn_names(self, messages: Sequence[Json]) -> None:
        """Look up, all at once, the names that these messages need. The newest count most."""
        wanted = dict.fromkeys(
            id
            for message in reversed(messages)
            for id in (message.get("user"), *mentioned_ids(message))
            if id and id not in self._names
        )
        channels = [id for id in wanted if id[0] in "CG"][:_MAX_CHANNEL_NAMES]
        patience = Deadline(_CHANNEL_NAME_SECONDS)
        lookups = {id: spawn(self._audience.channel, id) for id in channels}
        people = self._directory.members((id for id in wanted if id[0] in "UW"), NAME_SECONDS)
        self._names |= {id: member.name for id, member in people.items()}
        for id, lookup in lookups.items():
            with contextlib.suppress(Interrupted):
                if (channel := patience.wait(lookup)) and channel.get("name"):
                    self._names[id] = channel["name"]

    def is_own(self, message: Json) -> bool:
        return message.get("user") == self.bot_user

    def text(self, message: Json) -> str:
        text = read_message(message, self._names)
        if not self.is_own(message):
            self._links.add(text)
        return text

    def files(self, message: Json) -> list[Attachment]:
        return [attachment(file, self.is_own(message)) for file in files_of(message)]

    def quoted(self, message: Json, remark: str = "") -> str:
        time = prompt.local_time(message["ts"], self.asker.timezone)
        text = "\n".join(filter(None, [self.text(message), remark]))
        return prompt.quoted(self.author(message), time, text, self.files(message))

    def author(self, message: Json) -> str:
        profile = message.get("user_profile") or message.get("bot_profile") or {}
        return str(
            message.get("username")
            or self._names.get(message.get("user", ""))
            or profile.get("display_name")
            or profile.get("name")
            or message.get("user")
            or "an app"
        )


def newest_that_fit(messages: Sequence[Json], limit: int) -> list[Json]:
    """Roughly, and without reading more of a long thread than is kept."""
    for count, message in enumerate(reversed(messages)):
        limit -= min(len(read_message(message, {})), limit // 3 + 1000) + 60
        if limit < 0:
            return list(messages[len(messages) - max(count, 1) :])
    return list(messages)
