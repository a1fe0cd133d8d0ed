"""A message, as Slack keeps it and as a person sees it."""

import time
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.stack.slack.rich_text import read_back
from tests.stack.slack.workspace import APP, BOT, BOT_ID, DOMAIN, TEAM

_READ = (
    *("title", "rich_text_title", "subtitle", "label", "caption", "text", "body", "subtext"),
    *("fields", "elements", "rows", "tasks", "details", "output", "sources", "child_blocks"),
)
_WORDLESS = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
    "link": "{url}",
}


class Version(NamedTuple):
    time: float  # monotonic
    shown: str
    arguments: dict  # of the call that made it


@dataclass(eq=False)
class Message:
    channel: str
    ts: str
    user: str | None  # the author; of a private message, the one who sees it
    text: str = ""
    thread_ts: str | None = None
    blocks: list = field(default_factory=list, repr=False)
    metadata: dict | None = field(default=None, repr=False)
    files: list = field(default_factory=list, repr=False)
    reactions: dict = field(default_factory=dict, repr=False)  # emoji -> users
    extra: dict = field(default_factory=dict, repr=False)  # any other field of the API's shape
    versions: list = field(default_factory=list, repr=False)
    previous: dict | None = field(default=None, repr=False)  # before a person's latest edit
    stream: object = field(default=None, repr=False)  # what a stream has brought so far
    deleted: bool = False
    streaming: bool = False
    private: bool = False

    @property
    def shown(self):
        """Markdown blocks as sent and other blocks' text, without buttons; else `text`."""
        if not self.blocks:
            return self.text
        return "\n".join(words for block in self.blocks for words in texts(block))

    @property
    def buttons(self):
        return {each.get("action_id"): each for block in self.blocks for each in controls(block)}

    @property
    def permalink(self):
        link = f"https://{DOMAIN}/archives/{self.channel}/p{self.ts.replace('.', '')}"
        return link + (f"?thread_ts={self.thread_ts}&cid={self.channel}" if self.thread_ts else "")

    def record(self, arguments):
        self.versions.append(Version(time.monotonic(), self.shown, arguments))

    def wire(self, metadata=False):
        """The API's shape. Metadata comes only when asked for."""
        found = {"type": "message", "ts": self.ts, "text": self.text, "team": TEAM}
        optional = {
            "user": self.user,
            "thread_ts": self.thread_ts,
            "blocks": read_back(self.blocks),
            "files": [dict(each) for each in self.files],
            "metadata": metadata and self.metadata,
            "reactions": [
                {"name": name, "users": list(users), "count": len(users)}
                for name, users in self.reactions.items()
            ],
        }
        if self.user == BOT:
            optional |= {"bot_id": BOT_ID, "app_id": APP, "bot_profile": {"name": "Assistant"}}
        return found | {name: value for name, value in optional.items() if value} | self.extra

    def tombstone(self):
        """What stands for a deleted message that has replies."""
        found = {"type": "message", "subtype": "tombstone", "ts": self.ts, "hidden": True}
        return found | {"user": "USLACKBOT", "text": "This message was deleted."}


def nested(block):
    """The block, and those in it if it is a container or a carousel."""
    inside = block.get("elements" if block["type"] == "carousel" else "child_blocks", [])
    return [block, *(each for child in inside for each in nested(child))]


def own_controls(block):
    inside = block.get("elements", []) if block["type"] in ("actions", "context_actions") else []
    beside = [block.get("accessory"), block.get("element")]
    return [*inside, *block.get("actions", []), *filter(None, beside)]


def controls(block):
    return [control for each in nested(block) for control in own_controls(each)]


def texts(node):
    """The strings of a block that a person reads."""
    if isinstance(node, list):
        return [words for each in node for words in texts(each)]
    if isinstance(node, str):
        return [node]
    if node.get("type") in ("actions", "context_actions"):
        return []
    if node.get("type") in ("rich_text_section", "rich_text_preformatted", "rich_text_quote"):
        return ["".join(texts(node["elements"]))]
    if node.get("type") in _WORDLESS and not node.get("text"):
        return [_WORDLESS[node["type"]].format_map(node)]
    return texts([node[key] for key in _READ if key in node])
