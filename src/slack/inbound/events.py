"""Slack's payloads to jobs. Pure and quick: this runs before the acknowledgement."""

import re
import time

from src.commands import command_in
from src.config import Settings
from src.jobs.types import (
    Click,
    Command,
    Installation,
    Job,
    MessageRevised,
    Opened,
    Posted,
    Question,
    Reaction,
    Sender,
    StopPressed,
    ThreadReply,
    message_key,
)
from src.slack.api.client import Json
from src.slack.api.message import SPOKEN, SYSTEM_USERS, SlackMessage
from src.slack.inbound.admission import channel_allowed, is_listed, sender_listed
from src.store.claims import KEPT_SECONDS

ANY = re.compile("")  # a listener for every name, such as that of a renamed slash command
_MENTION = re.compile(r"<@(\w+)|<!(here|channel|everyone|group|subteam)")


def from_message(body: Json, settings: Settings) -> Job | None:
    event, installation = body["event"], _installation(body)
    if event.get("subtype") in ("message_changed", "message_deleted"):
        return _from_revision(body, settings)
    sender = _sender(body)
    if event.get("subtype") not in SPOKEN or sender is None:
        return None
    if (
        sender.id in (*SYSTEM_USERS, installation and installation.bot_user)
        or body.get("api_app_id") in sender.bot_ids
    ):
        return None
    if "edited" in event and float(event["ts"]) < time.time() - KEPT_SECONDS:
        return None  # too old to know whether it was answered

    ts, thread = event["ts"], event.get("thread_ts")
    message = _contents(event)
    common: Json = {
        "key": message_key(event["channel"], ts),
        "channel": event["channel"],
        "sender": sender,
        "ts": ts,
        "installation": installation,
        "thread_ts": thread if thread != ts else None,
    }
    token = (event.get("assistant_thread") or {}).get("action_token") or event.get("action_token")
    named = mentioned(event.get("text") or "")
    is_mention = event["type"] == "app_mention"  # its twin, a `message`, has the same key
    if not (is_mention or _is_direct(event) or (installation and installation.bot_user in named)):
        reply = ThreadReply(action_token=token or "", **common)
        may_follow_up = (
            settings.follow_threads and reply.thread_ts and not (named or sender.bot_ids)
        )
        return reply if may_follow_up and is_listed(settings, reply) else None
    text = re.sub(
        rf"^\s*<@{installation and installation.bot_user}(\|[^>]*)?>", "", event.get("text") or ""
    ).strip()
    if not sender.bot_ids and (command := command_in(text)) is not None:
        return _unless_silenced(Command(text=command, message=message, **common), settings)
    posted = Posted(
        message,
        may_lack_files=is_mention and not event.get("files"),
        edited_at=event.get("edited", {}).get("ts", ""),
    )
    question = Question(trigger=posted, reply_to=thread or ts, action_token=token or "", **common)
    return _unless_silenced(question, settings)


def _from_revision(body: Json, settings: Settings) -> Job | None:
    """The bot's own edits and Slack's unfurls come this way too, and do not count."""
    event, installation = body["event"], _installation(body)
    old, new = event.get("previous_message") or {}, event.get("message")
    user = old.get("user") or (new or {}).get("user") or old.get("bot_id")
    if new and new.get("subtype") == "tombstone":  # a deleted root whose replies remain
        new = None
    if not user or (installation and user == installation.bot_user):
        return None
    if new and old and SlackMessage.of(new).checksum == SlackMessage.of(old).checksum:
        return None
    ts, thread = event.get("deleted_ts") or event["message"]["ts"], (new or old).get("thread_ts")
    is_direct = _is_direct(event)
    job = MessageRevised(
        key=f"revised:{message_key(event['channel'], ts)}:{event['ts']}",
        channel=event["channel"],
        sender=Sender(user, in_shared_channel=bool(body.get("is_ext_shared_channel"))),
        ts=event["ts"],
        installation=installation,
        thread_ts=thread if thread != ts else None,
        message_ts=ts,
        message=new and (_contents(new) if is_direct else {"ts": ts}),
        reworded=bool(new and new.get("text") != old.get("text") and not new.get("bot_id")),
    )
    # In a channel the bot also reads those who may not ask, so their erasures count.
    counts = is_listed(settings, job) if is_direct else channel_allowed(settings, job.channel)
    return job if counts else None


def mentioned(text: str) -> set[str]:
    """The ids of the people that it mentions, and the kinds of group."""
    return {user or group for user, group in _MENTION.findall(text)}


def _is_direct(event: Json) -> bool:
    return event.get("channel_type") == "im"


def _contents(message: Json) -> Json:
    kept = ("ts", "text", "blocks", "attachments", "files", "bot_id", "username")
    return {name: message[name] for name in kept if name in message}


def from_command(body: Json) -> Job:
    return Command(
        key=f"command:{body['trigger_id']}",
        channel=body["channel_id"],
        sender=Sender(body["user_id"], team=body.get("team_id")),
        text=body.get("text", ""),
        response_url=body["response_url"],
    )


def from_click(body: Json) -> Job:
    action, user, container = body["actions"][0], body["user"], body.get("container", {})
    return Click(
        key=f"click:{user['id']}:{action['action_ts']}",
        channel=container.get("channel_id") or body["channel"]["id"],
        sender=Sender(user["id"], team=user.get("team_id")),
        thread_ts=container.get("thread_ts") or body.get("message", {}).get("thread_ts"),
        response_url=body.get("response_url", ""),
        action=action["action_id"],
        value=action.get("value", ""),
        message_ts=container.get("message_ts", ""),
        label=action.get("text", {}).get("text", ""),
    )


def from_reaction(body: Json, settings: Settings) -> Job | None:
    event, installation, sender = body["event"], _installation(body), _sender(body)
    item, emoji = event.get("item", {}), event["reaction"].partition("::")[0]  # less its skin tone
    if (
        item.get("type") != "message"
        or sender is None
        or (installation and sender.id == installation.bot_user)
    ):
        return None
    if instruction_for(emoji, settings) is None or not channel_allowed(settings, item["channel"]):
        return None
    return Reaction(
        key=f"reaction:{item['channel']}:{event['event_ts']}:{sender.id}",
        channel=item["channel"],
        sender=sender,
        installation=installation,
        emoji=emoji,
        message_ts=item["ts"],
    )


def from_agent_event(body: Json, settings: Settings) -> Job | None:
    event, sender = body["event"], _sender(body)
    opened = event["type"] == "app_home_opened"
    if sender is None or (
        opened and not (settings.slack_agent_view and event["tab"] == "messages")
    ):
        return None
    job = (Opened if opened else StopPressed)(
        key=f"event:{body['event_id']}",
        channel=event["channel"],
        sender=sender,
        installation=_installation(body),
        thread_ts=event.get("thread_ts"),
    )
    return job if is_listed(settings, job) else None


def instruction_for(emoji: str, settings: Settings) -> str | None:
    """Slack knows some flags by two names, such as `kr` and `flag-kr`."""

    def plain(name: str) -> str:
        return name.strip(": ").lower().removeprefix("flag-")

    prompts = settings.reaction_prompts.items()
    return next((text for name, text in prompts if plain(name) == plain(emoji)), None)


def _unless_silenced(job: Job, settings: Settings) -> Job | None:
    """Drop what gets no reply at all. Other refusals are the worker's to word."""
    if job.sender.bot_ids and not sender_listed(settings, job):
        return None
    audible = channel_allowed(settings, job.channel) or settings.allowed_channel_message
    return job if audible else None


def _installation(body: Json) -> Installation | None:
    found = (body.get("authorizations") or [{}])[0]
    if not (found.get("is_bot") and found.get("team_id")):
        return None
    return Installation(found["user_id"], found["team_id"], found.get("enterprise_id"))


def _sender(body: Json) -> Sender | None:
    event = body["event"]
    if not (id := event.get("user") or event.get("bot_id")):  # a workflow has no user
        return None
    ids = (event.get("bot_id"), event.get("app_id"), event.get("user"))
    return Sender(
        id,
        bot_ids=tuple(filter(None, ids)) if event.get("bot_id") else (),
        team=event.get("user_team"),
        in_shared_channel=bool(body.get("is_ext_shared_channel")),
    )
