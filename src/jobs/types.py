"""What the request path hands to the worker. Jobs with the same `key` are done once."""

import re
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from src.core.people import Place, now_ts

RawMessage = dict[str, Any]  # as Slack sent it; the worker decodes it


class Installation(Struct, frozen=True):
    """Who the bot is, and which workspace it belongs to."""

    bot_user: str
    team: str
    enterprise: str | None = None


class Sender(Struct, frozen=True, omit_defaults=True):
    id: str
    # Every id that a bot or a workflow goes by. A person has them only when posting through an app.
    bot_ids: tuple[str, ...] = ()
    team: str | None = None
    in_shared_channel: bool = False


class _Job(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    key: str
    channel: str
    sender: Sender
    ts: str = field(default_factory=now_ts)  # its message's, or else when it came in
    installation: Installation | None = None  # only events name it; other jobs have to ask Slack
    thread_ts: str | None = None  # the thread in which it happened
    response_url: str = ""
    depth: int = 0  # how many jobs in a row have handed over to get here

    @property
    def words(self) -> str:
        """What tells the sender's language, with any markup of Slack's."""
        return ""

    @property
    def direct(self) -> bool:
        return self.channel.startswith("D")

    @property
    def place(self) -> Place:
        return Place(self.channel, self.sender.id, self.direct, self.thread_ts)

    def question(
        self, key: str, trigger: "Trigger", thread: str | None = None, **differences: object
    ) -> "Question":
        """The sender's, at this time and in this channel, asked and answered in `thread`."""
        same = Question(
            key=key,
            channel=self.channel,
            sender=self.sender,
            ts=self.ts,
            installation=self.installation,
            thread_ts=thread,
            reply_to=thread,
            trigger=trigger,
        )
        return replace(same, **differences)


def message_key(channel: str, ts: str) -> str:
    """Slack's retries, Lambda's duplicates, edits and twin events all share it."""
    return f"{channel}:{ts}"


class Posted(Struct, frozen=True, tag=True):
    """A mention, a direct message, or a follow-up: a reply in a thread that mentions nobody."""

    message: RawMessage
    is_follow_up: bool = False
    may_lack_files: bool = False  # as `app_mention` sometimes does
    edited_at: str = ""  # if it is an edit that brings it


class Commanded(Struct, frozen=True, tag=True):
    """`/ai chat`. The bot shows the question itself, as the root of the answer's thread."""

    message: RawMessage


class Reacted(Struct, frozen=True, tag=True):
    instruction: str
    about: RawMessage


class AskedAbout(Reacted, frozen=True, tag=True):
    """With the message shortcut. As after a reaction, it is an instruction about a message."""

    modal: str  # the view's id


class Scheduled(Struct, frozen=True, tag=True):
    task: str
    prompt: str
    links: tuple[str, ...] = ()  # digests of the addresses in it that a person gave
    reads: tuple[str, ...] = ()  # channel ids
    since: int = 0  # where the last run's span ended; none for a single run
    until: int = 0
    to: str = ""  # the person or channel that gets it, if it was made elsewhere


FirstTrigger = Posted | Commanded | Reacted | AskedAbout | Scheduled


class Resumed(Struct, frozen=True, tag=True):
    """The asker has decided on a paused turn."""

    approval: str
    origin: str  # the key of the job with which the turn began
    first: FirstTrigger


Trigger = FirstTrigger | Resumed


class Growing(Struct, frozen=True):
    """The answer shows in messages, as it is written."""


class PostedWhole(Struct, frozen=True):
    """Nobody is watching, so the answer is posted once, and its notification carries it."""


class InModal(Struct, frozen=True):
    """The answer grows in a view. If that is closed, it is posted whole."""

    id: str


Surface = Growing | PostedWhole | InModal


class Question(_Job, frozen=True, kw_only=True):
    """The only job that reaches the model. Commands, reactions and the tick hand one over."""

    trigger: Trigger
    reply_to: str | None = None  # the thread that gets the answer; none for the channel itself
    action_token: str = ""  # opens Slack's search briefly; stored only while the job waits
    redoes: str = ""  # the key of the question, if this answers it again in the same reply
    may_join: bool = True  # the running turn; not if it has a reply of its own to tidy up

    @property
    def origin(self) -> str:
        """The key under which the question and its whole answer are remembered."""
        return self.trigger.origin if isinstance(self.trigger, Resumed) else self.reply_key

    @property
    def reply_key(self) -> str:
        """The key that marks the posts of its reply. After an approval, a new reply begins."""
        return self.key if isinstance(self.trigger, Resumed) else self.redoes or self.key

    @property
    def is_redo(self) -> bool:
        return self.reply_key != self.key

    @property
    def is_follow_up(self) -> bool:
        return isinstance(self.trigger, Posted) and self.trigger.is_follow_up

    @property
    def first_trigger(self) -> FirstTrigger:
        return self.trigger.first if isinstance(self.trigger, Resumed) else self.trigger

    @property
    def surface(self) -> Surface:
        """Where and how the turn shows."""
        if isinstance(self.trigger, AskedAbout):
            return InModal(self.trigger.modal)
        return PostedWhole() if isinstance(self.first_trigger, Scheduled) else Growing()

    @property
    def is_for_others(self) -> bool:
        """A scheduled run that is delivered to a colleague, or to a channel that was named."""
        trigger = self.first_trigger
        return isinstance(trigger, Scheduled) and trigger.to not in ("", self.sender.id)

    @property
    def direct(self) -> bool:
        return self.channel.startswith("D") and not self.is_for_others

    @property
    def typed(self) -> bool:
        """Whether the question is itself a message in Slack."""
        return isinstance(self.first_trigger, Posted)

    @property
    def words(self) -> str:
        match self.first_trigger:
            case Posted(message) | Commanded(message):
                return str(message.get("text") or "")
            case AskedAbout(instruction=words) | Scheduled(prompt=words):
                return words
        return ""

    @property
    def heading(self) -> str:
        """What is being answered, where no message says it."""
        match self.trigger:
            case Reacted(instruction):
                return instruction
            case Scheduled(prompt=prompt):
                return f"⏰ {prompt}"
        return ""

    @property
    def place(self) -> Place:
        # Top-level direct messages are one conversation; in a channel each begins its own.
        thread = self.thread_ts or (None if self.direct else self.reply_to or self.ts)
        if isinstance(self.first_trigger, AskedAbout):  # no part of the direct messages' run
            thread = self.ts
        return Place(self.channel, self.sender.id, self.direct, thread, bool(self.thread_ts))


class Command(_Job, frozen=True, kw_only=True):
    text: str  # with Slack's markup, without `/ai`
    message: RawMessage | None = None  # for `@bot /command`; none for the slash command

    @property
    def words(self) -> str:
        """A question, or else any Korean: the commands' own English tells nothing."""
        name, _, rest = self.text.strip().partition(" ")
        return rest if name.lower() in ("chat", "image") else re.sub("[^가-힣]", "", rest)


class Click(_Job, frozen=True, kw_only=True):
    action: str
    value: str
    message_ts: str = ""
    label: str = ""  # the button's, which is in the language of the question above it

    @property
    def words(self) -> str:
        return self.label


class Reaction(_Job, frozen=True, kw_only=True):
    emoji: str
    message_ts: str


class MessageRevised(_Job, frozen=True, kw_only=True):
    """Somebody has edited or deleted a message of theirs, at `ts`."""

    message_ts: str
    message: RawMessage | None = None  # none if deleted; in a channel, nothing but its `ts`
    reworded: bool = False  # a person has changed its text


class ThreadReply(_Job, frozen=True, kw_only=True):
    """It may be a follow-up. Most are not meant for the bot, so this holds none of its words."""

    action_token: str = ""


class StopPressed(_Job, frozen=True, kw_only=True):
    """Slack's own Stop button, in agent view."""


class Opened(_Job, frozen=True, kw_only=True):
    """Somebody has opened the bot's Messages tab, in agent view."""


class PersonChanged(_Job, frozen=True, kw_only=True):
    """Somebody has joined the workspace, or their profile has changed. Only a guest is named."""

    event: str  # its type


class ChannelChanged(_Job, frozen=True, kw_only=True):
    """A public channel has been created, renamed, archived, restored or deleted."""


class HomeOpened(_Job, frozen=True, kw_only=True):
    """Its channel is the person's direct messages."""


class ViewUsed(_Job, frozen=True, kw_only=True):
    """A click or a choice in the Home tab or a modal, or a form that was submitted."""

    action: str
    value: str
    modal: str = ""  # the id of the one that it happened in, or has opened


class ShortcutUsed(_Job, frozen=True, kw_only=True):
    message: RawMessage
    modal: str  # empty if it did not open in time


ViewJob = HomeOpened | ViewUsed | ShortcutUsed
Control = Command | Click | Reaction | MessageRevised | ThreadReply | StopPressed | Opened | ViewJob
Job = Question | Control | PersonChanged | ChannelChanged
