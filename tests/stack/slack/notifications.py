"""Whose phone lights up when the bot posts, and with what. An edit tells nobody."""

import re
from typing import NamedTuple

from tests.stack.slack.message import Message
from tests.stack.slack.rich_text import read_back
from tests.stack.slack.workspace import BOT

_MENTION = re.compile(r"<(?:@|!subteam\^|!)(\w+)(?:\|[^<>]*)?>")
_ROOMS = {"here", "channel", "everyone"}


class Notification(NamedTuple):
    user: str
    text: str
    why: str  # "mention", or else "direct" or "thread" (they have written in it)
    message: Message


def notify(slack, message):
    channel = slack.channels[message.channel]
    reasons = {each.user: "thread" for each in slack.thread(message)}
    if channel.get("is_im") or channel.get("is_mpim"):
        reasons = dict.fromkeys(channel["members"], "direct")
    for name in [*_MENTION.findall(message.text), *_mentioned(read_back(message.blocks))]:
        group = slack.usergroups.get(name, {}).get("users", [name])
        users = channel["members"] if name in _ROOMS else group
        reasons |= dict.fromkeys(users, "mention")
    members = set(channel["members"]) - {BOT}
    slack.notifications += [
        Notification(user, message.text, why, message)
        for user, why in reasons.items()
        if user in members
    ]


def _mentioned(node):
    if isinstance(node, list):
        return [name for each in node for name in _mentioned(each)]
    if not isinstance(node, dict):
        return []
    if node.get("type") == "mrkdwn":
        return _MENTION.findall(node["text"])
    if node.get("type") in ("user", "usergroup", "broadcast"):
        return [node.get("user_id") or node.get("usergroup_id") or node["range"]]
    return _mentioned(list(node.values()))
