"""A Slack message, from an event or from history, as a person would read it.

Other apps write these dictionaries, so no field is trusted to be there or to have its type.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

Node = Mapping[str, Any]

OWN_BLOCK_PREFIX = "bot:"
_MAX_DEPTH = 12
_MARKUP = re.compile(r"<([^<>\n|]++)(?:\|([^<>]*+))?>|&(amp|lt|gt);")
_CODE = re.compile(r"(```.*?```|`[^`\n]++`)", re.DOTALL)
_UNSEEN = re.compile("\u200b|\u200a(?=~)")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}
_ID = re.compile(r"[UWCG][A-Z0-9_]+")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!:)(?://)?", re.IGNORECASE)
_STYLES = {"code": "`", "bold": "**", "italic": "_", "strike": "~~"}


def read_message(message: Node, names: Mapping[str, str]) -> str:
    """`names` holds the names of users and channels by id. Files are left to `files_of`."""
    return _Reader(names.get).message(message)


def mentioned_ids(message: Node) -> set[str]:
    """The users and channels whose names `read_message` would look up."""
    asked: set[str] = set()
    _Reader(asked.add).message(message)
    return set(filter(_ID.fullmatch, asked))


def files_of(message: Node) -> list[dict[str, Any]]:
    """The message's files and those of the messages that it forwards, each once."""
    holders = [message]
    for attachment in _nodes(message, "attachments"):
        holders += [attachment, *_forwarded(attachment)]
    files: dict[str, dict[str, Any]] = {}
    for holder in holders:
        for file in _nodes(holder, "files"):
            if _string(file, "id") and file.get("mode") != "tombstone":
                files.setdefault(_string(file, "id"), file)
    return list(files.values())


class _Reader:
    def __init__(self, name_of: Callable[[str], str | None]) -> None:
        self._name_of = name_of

    def message(self, message: Node) -> str:
        attached = map(self._attachment, _nodes(message, "attachments"))
        # Our own answers hold unseen spaces, which the model should not learn to write.
        return _UNSEEN.sub("", _join([self._body(message), *attached], "\n\n"))

    def _body(self, message: Node) -> str:
        text = self._mrkdwn(_string(message, "text"))
        blocks = _nodes(message, "blocks")
        shown = self._blocks(blocks)
        # Beside these blocks, `text` is a copy or a notification. In an alert it may say more.
        if any(block.get("type") in ("rich_text", "markdown") for block in blocks) and shown:
            return shown
        return shown if _repeats(text, shown) else _join([text, shown], "\n\n")

    def _attachment(self, attachment: Node) -> str:
        text = self._mrkdwn(_string(attachment, "text"))
        blocks = self._blocks(_nodes(attachment, "blocks"))
        original = _join(map(self._body, _forwarded(attachment)))
        body = original or text
        if _repeats(body, blocks):
            body = ""
        elif _repeats(blocks, body):
            blocks = ""
        fields = [
            _join((self._mrkdwn(_string(field, key)) for key in ("title", "value")), ": ")
            for field in _nodes(attachment, "fields")
        ]
        title = self._mrkdwn(_string(attachment, "title"))
        title = _link(_string(attachment, "title_link"), title)
        pretext, author, footer, fallback = (
            self._mrkdwn(_string(attachment, key))
            for key in ("pretext", "author_name", "footer", "fallback")
        )
        content = _join([title, body, blocks, *fields])
        source = _string(attachment, "from_url") or _string(attachment, "original_url")
        if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
            if not author and (author_id := _string(attachment, "author_id")):
                author = self._user(author_id)
            heading = f"Forwarded message from {author}" if author else "Forwarded message"
            return _quote(_join([_link(source, heading) + ":", content]))
        whole = _join([pretext, author, content or ("" if pretext else fallback), footer])
        return _quote(whole) if source or attachment.get("is_app_unfurl") else whole

    def _blocks(self, blocks: list[dict[str, Any]], depth: int = 0) -> str:
        return _join((self._block(block, depth) for block in blocks), "\n\n")

    def _block(self, block: Node, depth: int) -> str:
        match block.get("type"):
            case "actions" | "context_actions" | "input":
                return ""
            case "context":
                if _string(block, "block_id").startswith(OWN_BLOCK_PREFIX):
                    return ""
                return _join(map(self._text, _nodes(block, "elements")), " ")
            case "markdown":
                return self._markdown(_string(block, "text"))
            case "rich_text":
                return self._rich(block)
            case "header":
                title = self._text(block.get("text"))
                return title and f"{'#' * min(max(_count(block, 'level'), 0) or 2, 6)} {title}"
            case "divider":
                return "---"
            case "table" | "data_table":
                return self._table(block)
            case "image":
                about = self._text(block.get("title")) or _string(block, "alt_text")
                return f"[image: {about}]" if about else "[image]"
        # A section, a video, a card, or a kind that is newer than this code.
        parts = [block.get(key) for key in ("title", "subtitle", "text", "body", "description")]
        inner = _nodes(block, "blocks") + _nodes(block, "elements") if depth < _MAX_DEPTH else []
        texts = map(self._text, parts + _nodes(block, "fields"))
        return (
            "" if block.get("type") == "button" else _join([*texts, self._blocks(inner, depth + 1)])
        )

    def _text(self, node: object) -> str:
        if isinstance(node, str):
            return self._mrkdwn(node)
        text = _string(node, "text")
        return self._mrkdwn(text) if _string(node, "type") == "mrkdwn" else _unescape(text)

    def _table(self, block: Node) -> str:
        rows = [
            [self._cell(cell) for cell in row]
            for row in _list(block, "rows")
            if isinstance(row, list)
        ]
        width = max(map(len, rows), default=0)
        if not width:
            return ""
        rows[:1] = [rows[0] + [""] * (width - len(rows[0])), ["---"] * width]
        return "\n".join(f"| {' | '.join(row)} |" for row in rows)

    def _cell(self, cell: object) -> str:
        if isinstance(cell, dict) and cell.get("type") == "rich_text":
            text = self._rich(cell)
        else:
            text = _string(cell, "text") or _string(cell, "value")
        return " ".join(text.split("\n")).replace("|", "\\|")

    def _rich(self, block: Node) -> str:
        parts = []
        for part in _nodes(block, "elements"):
            match part.get("type"):
                case "rich_text_list":
                    parts.append(self._items(part))
                case "rich_text_preformatted":
                    code = "".join(map(self._element, _nodes(part, "elements"))).strip("\n")
                    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", code)))
                    parts.append(f"{fence}{_string(part, 'language')}\n{code}\n{fence}")
                case "rich_text_quote":
                    parts.append(_quote(self._line(part)))
                case _:
                    parts.append(self._line(part).removesuffix("\n"))
        return "\n".join(parts).strip("\n")

    def _items(self, items: Node) -> str:
        indent = "    " * min(_count(items, "indent"), _MAX_DEPTH)
        ordered = items.get("style") == "ordered"
        return "\n".join(
            f"{indent}{f'{number}.' if ordered else '-'} {self._line(item)}"
            for number, item in enumerate(_nodes(items, "elements"), _count(items, "offset") + 1)
        )

    def _line(self, section: Node) -> str:
        pieces = []
        for element in _nodes(section, "elements"):
            text, style = self._element(element), element.get("style")
            words = marked = text.strip()
            if words and isinstance(style, dict):
                for mark in (mark for name, mark in _STYLES.items() if style.get(name)):
                    marked = mark + marked + mark
            pieces.append(text.replace(words, marked, 1))
        return "".join(pieces)

    def _element(self, element: Node) -> str:
        """Rich text is literal: nothing in it is escaped."""
        text = _string(element, "text")
        match element.get("type"):
            case "user":
                return self._user(_string(element, "user_id"))
            case "channel":
                return self._channel(_string(element, "channel_id"))
            case "usergroup":
                return "@" + _string(element, "usergroup_id")
            case "broadcast":
                return "@" + _string(element, "range")
            case "emoji":
                return f":{_string(element, 'name')}:"
            case "date":
                return _date(_string(element, "timestamp"), _string(element, "fallback"))
        return _link(_string(element, "url"), text) or _string(element, "value")

    def _mrkdwn(self, text: str) -> str:
        return _MARKUP.sub(self._markup, text)

    def _markdown(self, text: str) -> str:
        """Unlike mrkdwn, Markdown escapes nothing inside code."""
        pieces = enumerate(_CODE.split(text))
        return "".join(piece if index % 2 else self._mrkdwn(piece) for index, piece in pieces)

    def _markup(self, match: re.Match[str]) -> str:
        if match[3]:
            return _ENTITIES[match[3]]
        target, label = _unescape(match[1]), _unescape(match[2] or "")
        sigil, name = target[0], target[1:]
        if sigil == "@" and _ID.fullmatch(name):
            return self._user(name, label)
        if sigil == "#" and re.fullmatch(r"[CGD][A-Z0-9_]+", name):
            return self._channel(name)  # not its label: it may be private
        if target.startswith("!date^"):
            return _date(target.split("^")[1], label)
        if target.startswith("!subteam^"):
            return "@" + (label.removeprefix("@") or target.partition("^")[2])
        if sigil == "!" and name in ("here", "channel", "everyone", "group"):
            return "@" + name
        return _link(target, label) if _SCHEME.match(target) else _unescape(match[0])

    def _user(self, user: str, label: str = "") -> str:
        return "@" + (self._name_of(user) or label or user)

    def _channel(self, channel: str) -> str:
        name = self._name_of(channel)
        return f"#{name} ({channel})" if name else f"#{channel}"


def _link(url: str, label: str) -> str:
    if not url or not label or label == url:
        return label or url
    if _SCHEME.sub("", url, 1) == label:  # Slack linked what was typed without a scheme
        return label if url.startswith(("mailto:", "tel:")) else url
    return f"{label} ({url})"


def _date(timestamp: str, fallback: str) -> str:
    try:
        return fallback or f"{datetime.fromtimestamp(float(timestamp), UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError, OSError):
        return timestamp


def _repeats(text: str, whole: str) -> bool:
    """Whether `whole` says all that `text` does, marks, spacing and order aside."""
    words, said = (re.findall(r"[^\W_]+", each) for each in (text, whole))
    return bool(whole) and (set(words) <= set(said) or "".join(words) in "".join(said))


def _unescape(text: str) -> str:
    return re.sub("&(amp|lt|gt);", lambda match: _ENTITIES[match[1]], text)


def _quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def _join(parts: Iterable[str], separator: str = "\n") -> str:
    return separator.join(part for part in parts if part.strip())


def _forwarded(attachment: Node) -> list[dict[str, Any]]:
    messages = (each.get("message") for each in _nodes(attachment, "message_blocks"))
    return [message for message in messages if isinstance(message, dict)]


def _list(node: object, key: str) -> list[Any]:
    value = node.get(key) if isinstance(node, Mapping) else None
    return value if isinstance(value, list) else []


def _nodes(node: object, key: str) -> list[dict[str, Any]]:
    return [each for each in _list(node, key) if isinstance(each, dict)]


def _string(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, Mapping) else None
    return str(value) if isinstance(value, str | int | float) else ""


def _count(node: Node, key: str) -> int:
    value = node.get(key)
    return value if isinstance(value, int) else 0
