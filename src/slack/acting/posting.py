"""A message in a person's name. It goes out exactly as they approved it, or not at all."""

import contextlib
import re

from src.core.people import Person
from src.notices import notice
from src.slack.api.client import Slack, SlackError
from src.slack.markdown import escape, mentions, notification
from src.slack.reply import blocks, posts
from src.slack.reply.blocks import Content
from src.tools.registry import OutcomeUnknown, ToolError
from src.tools.toolbox import LOST

PERSON = re.compile(mentions.PERSON)
GROUP = re.compile(r"<!subteam\^(S[A-Z0-9]+)(?:\|[^<>]*)?>")
_HANDLE = re.compile(r"(`+).*?\1|(?<![\w</@])@([a-z0-9][a-z0-9._-]*[a-z0-9])", re.DOTALL)
_PATIENCE = 20  # seconds


def checked(text: str) -> str:
    """Without the labels in its mentions, which need not be the names that Slack would show."""
    text = GROUP.sub(r"<!subteam^\1>", PERSON.sub(r"<@\1>", text.strip()))
    text = text.encode(errors="replace").decode()
    if not text:
        raise ToolError("The text is empty.")
    if mentions.disarm(others := GROUP.sub("", text)) != others:
        raise ToolError("A post cannot notify a whole channel. Leave out @channel and its like.")
    return text


def with_groups(slack: Slack, text: str) -> tuple[str, dict[str, str]]:
    """With each user group's `@handle` as a mention; and the groups' names, by their markup."""
    groups = []
    if GROUP.search(text) or any(found[2] for found in _HANDLE.finditer(text)):
        with contextlib.suppress(SlackError):  # no scope, or a plan without groups
            groups = slack.usergroups_list()["usergroups"]
    markup = {group["handle"]: f"<!subteam^{group['id']}>" for group in groups}
    text = _HANDLE.sub(lambda found: markup.get(found[2], found[0]), text)
    handles = {written: f"@{handle}" for handle, written in markup.items()}
    return text, {found[0]: handles.get(found[0], found[0]) for found in GROUP.finditer(text)}


def send(slack: Slack, sender: Person, language: str, channel: str, text: str) -> None:
    # Slack documents a group's mention for mrkdwn, and not for a Markdown block.
    groups = " ".join(dict.fromkeys(found[0] for found in GROUP.finditer(text)))
    origin = notice("post.from", language, who=f"<@{sender.id}>")
    content = Content(
        f"{escape(sender.name)}: {notification(GROUP.sub('', text))}",
        (
            blocks.with_mentions(f"{origin} → {groups}" if groups else origin),
            {"type": "markdown", "text": text},
        ),
    )
    metadata = {"event_type": "posted_for", "event_payload": {"user": sender.id}}
    try:
        posts.post(slack.with_patience(_PATIENCE), channel, None, content, metadata)
    except SlackError as error:
        if error.in_doubt:
            raise OutcomeUnknown(LOST) from None
        raise ToolError(f"Not posted: Slack refused ({error.code}).") from None
