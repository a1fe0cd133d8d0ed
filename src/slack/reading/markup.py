"""Slack's three kinds of running text (mrkdwn, Markdown and rich text), as a person reads them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime

from src.slack.reading.fields import MAX_DEPTH, Node, count, joined, nodes, string

_MARKUP = re.compile(r"<([^<>\n|]++)(?:\|([^<>]*+))?>|&(amp|lt|gt);")
_CODE = re.compile(r"(```.*?```|`[^`\n]++`)", re.DOTALL)
_USER = re.compile(r"[UW][A-Z0-9_]+")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!:)(?://)?", re.IGNORECASE)
_STYLES = {"code": "`", "bold": "**", "italic": "_", "strike": "~~"}
_PLAIN_ADDRESS = re.compile(r"[a-z0-9.-]+\.[a-z]+(?:/\S*)?")
_FILE_KINDS = {"canvas": "canvas", "list_record": "list item", "file": "file"}


class Markup:
    def __init__(self, name_of: Callable[[str], str | None]) -> None:
        self._name_of = name_of

    def rich(self, block: Node) -> str:
        parts = []
        for part in nodes(block, "elements"):
            match part.get("type"):
                case "rich_text_list":
                    parts.append(self._items(part))
                case "rich_text_preformatted":
                    code = "".join(map(self._element, nodes(part, "elements"))).strip("\n")
                    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
                    parts.append(f"{fence}{string(part, 'language')}\n{code}\n{fence}")
                case "rich_text_quote":
                    parts.append(quote(self._line(part)))
                case _:
                    parts.append(self._line(part).removesuffix("\n"))
        return "\n".join(parts).strip("\n")

    def _items(self, listed: Node) -> str:
        indent = "    " * min(count(listed, "indent"), MAX_DEPTH)
        ordered = listed.get("style") == "ordered"
        return "\n".join(
            f"{indent}{f'{number}.' if ordered else '-'} {self._line(item)}"
            for number, item in enumerate(nodes(listed, "elements"), count(listed, "offset") + 1)
        )

    def _line(self, section: Node) -> str:
        pieces = []
        for element in nodes(section, "elements"):
            text, style = self._element(element), element.get("style")
            words = marked = text.strip()
            if words and isinstance(style, dict):
                for mark in (mark for name, mark in _STYLES.items() if style.get(name)):
                    marked = mark + marked + mark
            pieces.append(text.replace(words, marked, 1))
        return "".join(pieces)

    def _element(self, element: Node) -> str:
        """Rich text is literal: nothing in it is escaped."""
        text = string(element, "text")
        match kind := string(element, "type"):
            case "user" | "canvas_user_mention":
                return self.user(string(element, "user_id"))
            case "channel":
                return self.channel(string(element, "channel_id"))
            case "usergroup":
                return self._group(string(element, "usergroup_id"))
            case "broadcast":
                return "@" + string(element, "range")
            case "emoji":
                return f":{string(element, 'name')}:"
            case "date":
                return _date(string(element, "timestamp"), string(element, "fallback"))
            case "canvas" | "list_record" | "file":
                id = string(element, "file_id")
                title = text or string(element, "label") or self._name_of(id) or ""
                about = joined([title, id and f"({id})", string(element, "url")], " ")
                return trace(_FILE_KINDS[kind], about)
            case "message_mention" | "canvas_message_unfurl" if not string(element, "url"):
                keys = ("channel_id", "message_ts", "root_message_channel", "root_message_ts")
                return trace("message", joined([text, *(string(element, k) for k in keys)], " "))
            case "text":
                return text
        return link(string(element, "url"), text) or string(element, "value") or trace(kind)

    def mrkdwn(self, text: str) -> str:
        return _MARKUP.sub(self._markup, text)

    def markdown(self, text: str) -> str:
        """Unlike mrkdwn, Markdown escapes nothing inside code."""
        pieces = enumerate(_CODE.split(text))
        return "".join(piece if index % 2 else self.mrkdwn(piece) for index, piece in pieces)

    def _markup(self, match: re.Match[str]) -> str:
        if match[3]:
            return unescape(match[0])
        target, label = unescape(match[1]), unescape(match[2] or "")
        sigil, name = target[0], target[1:]
        if sigil == "@" and _USER.fullmatch(name):
            return self.user(name, label)
        if sigil == "#" and re.fullmatch(r"[CGD][A-Z0-9_]+", name):
            return self.channel(name)  # not its label: it may be private
        if target.startswith("!date^"):
            return _date(target.split("^")[1], label)
        if target.startswith("!subteam^"):
            return self._group(target.partition("^")[2], label)
        if sigil == "!" and name in ("here", "channel", "everyone", "group"):
            return "@" + name
        return link(target, label) if _SCHEME.match(target) else unescape(match[0])

    def user(self, user: str, label: str = "") -> str:
        return "@" + (self._name_of(user) or label or user)

    def _group(self, group: str, label: str = "") -> str:
        """With its id, as a group and a person can have the same name."""
        name = (self._name_of(group) or label).removeprefix("@")
        return f"@{name} (group {group})" if name else f"@group {group}"

    def channel(self, channel: str) -> str:
        name = self._name_of(channel)
        return f"#{name} ({channel})" if name else f"#{channel}"


def link(url: str, label: str) -> str:
    if not url or not label or label == url:
        return label or url
    # Slack links what was typed without a scheme. An unusual form keeps its address beside it,
    # or it would not count as one that a person gave.
    usual = url.startswith(("mailto:", "tel:")) or _PLAIN_ADDRESS.fullmatch(label)
    if usual and _SCHEME.sub("", url, 1) == label:
        return label
    return f"{label} ({url})"


def trace(kind: str, about: str = "") -> str:
    """What stands for something that is not text."""
    said = joined([kind.replace("_", " "), about], ": ")
    return said and f"[{said}]"


def _date(timestamp: str, fallback: str) -> str:
    try:
        return fallback or f"{datetime.fromtimestamp(float(timestamp), UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError, OSError):
        return timestamp


def unescape(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
