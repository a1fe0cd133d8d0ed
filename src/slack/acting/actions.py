"""The actions as the tools see them: within the asker's rights, and the audience's."""

import contextlib
import re
from collections.abc import Iterator

from src.core.links import KnownLinks
from src.core.people import Place
from src.notices import notice
from src.slack.acting import canvases, destinations, posting
from src.slack.api.client import Json, SlackError, paged
from src.slack.api.directory import Member
from src.slack.inbound import admission
from src.slack.job_context import Asker, JobContext
from src.slack.reading.audience import Audience
from src.slack.reading.channels import ID_TAIL
from src.slack.reading.failures import cause
from src.tools.context import Destination, Mentions, Workspace
from src.tools.registry import ToolError

_PERSON = re.compile(rf"<?@|[UW]{ID_TAIL}$")
_CHANNEL = re.compile(rf"<?#|[CGD]{ID_TAIL}$")
_OWN_CHANNELS_ONLY = "A guest can write only to their own channels, of those that the bot is in."


class SlackActions:
    """A destination is found as the audience may find it, since the card shows its name."""

    def __init__(
        self,
        context: JobContext,
        asker: Asker,
        audience: Audience,
        workspace: Workspace,
        links: KnownLinks,
    ) -> None:
        self._context, self._slack, self._directory = context, context.slack, context.directory
        self._asker, self._audience, self._workspace = asker, audience, workspace
        self._links = links

    def destination(self, to: str) -> Destination:
        with _explained():
            found = self._either(to.strip(), self._audience.member(self._asker.person.id))
        if not admission.channel_allowed(self._context.settings, found.channel):
            raise ToolError(f"The bot's operator has not allowed it in {found.name}.")
        return found

    def mentions(self, text: str) -> Mentions:
        text = posting.checked(text)
        names: dict[str, str] = {}
        # A guest is not told the groups' names, and cannot mention one in Slack either.
        if self._workspace.has_only_full_members():
            text, names = posting.with_groups(self._slack, text)
        elif posting.GROUP.search(text):
            raise ToolError("A user group cannot be mentioned from where guests read.")
        for markup in dict.fromkeys(found[0] for found in posting.PERSON.finditer(text)):
            names[markup] = markup
            with contextlib.suppress(ToolError):
                names[markup] = f"@{self._workspace.find_person(markup).name}"
        return Mentions(text, names)

    def post(self, to: Destination, text: str) -> None:
        sender, language = self._asker.person, self._asker.language
        posting.send(self._slack, sender, language, to.channel, posting.checked(text))

    def readable(self, channel: str, at: Destination | None) -> str:
        if at and channel.strip("<#> ").partition("|")[0] in (at.channel, at.name.lstrip("#")):
            channel = at.channel
            if channel[0] != "D":  # which a guest may have read there, and not here
                return channel
        found, asker = self._workspace.find_channel(channel), self._asker.person.id
        with _explained():
            if at and not self._audience.at(_place_of(at, asker)).find(found.id):
                raise ToolError(f"That cannot be shown to everyone who reads {at.name}.")
        if not found.has_bot:
            raise ToolError("Invite the bot to that channel first.")
        return found.id

    def canvas(self, title: str, markdown: str) -> str | None:
        place, bot_user = self._audience.place, self._directory.installation.bot_user
        return canvases.create(self._slack, place, bot_user, title, markdown, self._links)

    def _either(self, to: str, asker: Member) -> Destination:
        """A bare name is a channel's if there is one, and else a person's."""
        if _PERSON.match(to):
            return self._person(to, asker)
        try:
            channel = self._find_channel(to, asker)
        except ToolError as no_channel:
            if _CHANNEL.match(to) or asker.is_guest:
                raise
            try:
                return self._person(to, asker)
            except ToolError as nobody:
                raise ToolError(f"As a person: {nobody}\nAs a channel: {no_channel}") from None
        return self._channel(channel, asker)

    def _find_channel(self, to: str, asker: Member) -> Json:
        if not (asker.is_guest and self._audience.place.direct):
            return self._audience.find(self._workspace.find_channel(to).id) or {}
        wanted = to.strip("<#> ").partition("|")[0].casefold()
        whose = {"user": asker.id, "types": "public_channel,private_channel,mpim", "limit": 999}
        for channel in paged(self._slack.users_conversations, "channels", **whose):
            if wanted in (channel["id"].casefold(), channel.get("name", "").casefold()):
                return dict(self._slack.conversations_info(channel=channel["id"])["channel"])
        raise ToolError(_OWN_CHANNELS_ONLY)

    def _channel(self, channel: Json, asker: Member) -> Destination:
        if not channel.get("name"):
            raise ToolError("Name a channel or a person.")
        id, name = channel["id"], f"#{channel['name']}"
        if not channel.get("is_member", True):
            raise ToolError(f"Invite the bot to {name} first.")
        if not self._audience.patiently(lambda: destinations.is_member(self._slack, asker.id, id)):
            raise ToolError(f"The asker is not in {name}, and has to join it first.")
        if not destinations.is_open_to(asker, channel):
            raise ToolError(f"The asker may not post in {name}.")
        is_shared = channel.get("is_ext_shared")
        note = f" {notice('form.shared', self._asker.language)}" if is_shared else ""
        return Destination(id, name + note, id)

    def _person(self, to: str, asker: Member) -> Destination:
        installation = self._directory.installation
        is_self = to.strip("<@> ").partition("|")[0] == asker.id
        if not (is_self or asker.is_full_member(installation)):
            raise ToolError(_OWN_CHANNELS_ONLY)
        member = self._audience.member(self._workspace.find_person(to).id)
        if member.is_bot or member.has_left or member.is_outsider(installation):
            raise ToolError(f"{member.name} cannot be written to: only colleagues can.")
        channel = self._slack.conversations_open(users=member.id)["channel"]["id"]
        # Two people may go by one name, and the person who approves has to tell them apart.
        about = [each for each in (member.real_name, member.title) if each and each != member.name]
        name = f"{member.name} ({', '.join(about)})" if about else member.name
        return Destination(member.id, name, channel)


def _place_of(destination: Destination, asker: str) -> Place:
    return Place(destination.channel, asker, direct=destination.id == asker)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SlackError as error:
        raise ToolError(f"Nothing was done, because of {cause(error)}.") from None
