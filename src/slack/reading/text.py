"""A Slack message, from an event or from history, as a person would read it."""

import re
from collections.abc import Mapping
from typing import Any

from src.slack.reading.blocks import Blocks, is_own
from src.slack.reading.fields import Node, child, count, items, joined, nodes, string
from src.slack.reading.markup import link, quote, trace

_ID = re.compile(r"[UWCGS][A-Z0-9_]+")
_UNSEEN = re.compile("\u200b|\u200a(?=~)")
_FILE_KINDS = {
    **dict.fromkeys(["canvas", "quip", "docs"], "a canvas"),
    "list": "a list",
    "email": "an e-mail",
    "slack_audio": "a voice clip",
    "slack_video": "a video clip",
}


def read_message(message: Node, names: Mapping[str, str]) -> str:
    """`names` holds the names of users, channels and groups by id. Files are left to `files_of`."""
    return _Reader(names.get).message(message)


def read_with_names(message: Node, names: Mapping[str, str]) -> tuple[str, dict[str, str | None]]:
    """The same, and what `names` had for each user, channel and group that it mentions."""
    used: dict[str, str | None] = {}
    text = _Reader(lambda id: used.setdefault(id, names.get(id))).message(message)
    return text, {id: name for id, name in used.items() if _ID.fullmatch(id)}


def files_of(message: Node) -> list[dict[str, Any]]:
    """The message's files and those of the messages that it forwards, each once."""
    holders = [message]
    for attachment in nodes(message, "attachments"):
        holders += [attachment, *_forwarded(attachment)]
    files: dict[str, dict[str, Any]] = {}
    for holder in holders:
        for file in nodes(holder, "files"):
            if string(file, "id") and file.get("mode") != "tombstone":
                files.setdefault(string(file, "id"), file)
    return list(files.values())


def describe_file(file: Node) -> str:
    """What Slack shows of a file beside its name, on one line. Empty for an ordinary file."""
    mode = string(file, "mode")
    if mode == "tombstone":
        return "deleted"
    if mode == "hidden_by_limit":
        return "hidden by the limits of the workspace's plan"
    if file.get("file_access") in ("access_denied", "file_not_found", "not_visible"):
        return "not open to the bot"
    if mode == "external" or file.get("is_external"):
        return joined(["kept outside Slack", string(file, "url_private")], " at ")
    notes = [_FILE_KINDS.get(string(file, "subtype")) or _FILE_KINDS.get(mode, "")]
    if file.get("is_huddle_canvas"):
        notes = ["a canvas with the notes of a huddle"]
    if mode == "email":
        notes += _mail(file)
    if duration := count(file, "duration_ms"):
        notes.append(f"{duration // 60_000}:{duration // 1000 % 60:02} long")
    preview = child(child(file, "transcription"), "preview")
    if said := string(preview, "content"):
        notes.append(f"transcript{' begins' if preview.get('has_more') else ''}: {said}")
    if not (file.get("url_private") or file.get("url_private_download") or mode == "list"):
        notes.append("still being processed by Slack")
    return " ".join(joined(notes, "; ").split())


def _mail(file: Node) -> list[str]:
    def person(each: Node) -> str:
        address = string(each, "address")
        return joined([string(each, "name"), address and f"<{address}>"], " ")

    said = {key: joined(map(person, nodes(file, key)), ", ") for key in ("from", "to", "cc")}
    said["date"] = string(child(file, "headers"), "date")
    said["subject"] = string(file, "subject")
    attached = (string(each, "filename") or "unnamed" for each in nodes(file, "attachments"))
    said["attachments"] = joined(attached, ", ")
    return [f"{key}: {value}" for key, value in said.items() if value]


class _Reader(Blocks):
    def message(self, message: Node) -> str:
        attached = map(self._attachment, nodes(message, "attachments"))
        deleted = (each for each in nodes(message, "files") if each.get("mode") == "tombstone")
        parts = [self._body(message), self._huddle(message), *attached]
        parts += [trace("a deleted file") for _ in deleted]
        # Our own answers hold unseen spaces, which the model should not learn to write.
        return _UNSEEN.sub("", joined(parts, "\n\n"))

    def _huddle(self, message: Node) -> str:
        if message.get("subtype") != "huddle_thread":
            return ""
        room = child(message, "room")
        ids = items(room, "participant_history") or items(room, "participants")
        people = joined((self.user(id) for id in ids if isinstance(id, str)), ", ")
        seconds = count(room, "date_end") - count(room, "date_start")
        length = f"lasted {max(1, seconds // 60)} min" if seconds > 0 else ""
        about = [string(room, "name"), people and f"with {people}", length]
        return trace("huddle", joined(about, "; "))

    def _body(self, message: Node) -> str:
        text, blocks = string(message, "text"), nodes(message, "blocks")
        if not blocks:
            return self.mrkdwn(text)
        shown = self.blocks(blocks)
        if not shown and all(map(is_own, blocks)):  # its `text` is only their notification
            return ""
        # Beside these blocks, `text` is a copy or a notification. In an alert it may say more.
        if any(block.get("type") in ("rich_text", "markdown") for block in blocks) and shown:
            return shown
        text = self.mrkdwn(text)
        return shown if _repeats(text, shown) else joined([text, shown], "\n\n")

    def _attachment(self, attachment: Node) -> str:
        text = self.mrkdwn(string(attachment, "text"))
        blocks = self.blocks(nodes(attachment, "blocks"))
        original = joined(map(self._body, _forwarded(attachment)))
        body = original or text
        if _repeats(body, blocks):
            body = ""
        elif _repeats(blocks, body):
            blocks = ""
        fields = [
            joined((self.mrkdwn(string(field, key)) for key in ("title", "value")), ": ")
            for field in nodes(attachment, "fields")
        ]
        title = self.mrkdwn(string(attachment, "title"))
        title = link(string(attachment, "title_link"), title)
        pretext, author, footer, fallback = (
            self.mrkdwn(string(attachment, key))
            for key in ("pretext", "author_name", "footer", "fallback")
        )
        picture = trace("image") if attachment.get("image_url") else ""
        controls = (
            trace(string(each, "type") or "button", link(string(each, "url"), string(each, "text")))
            for each in nodes(attachment, "actions")
        )
        content = joined([title, body, blocks, *fields])
        beside = joined([picture, *controls], " ")
        source = string(attachment, "from_url") or string(attachment, "original_url")
        if attachment.get("is_share") or attachment.get("is_msg_unfurl"):
            if not author and (author_id := string(attachment, "author_id")):
                author = self.user(author_id)
            heading = f"Forwarded message from {author}" if author else "Forwarded message"
            return quote(joined([link(source, heading) + ":", content, beside]))
        whole = joined([pretext, author, content or ("" if pretext else fallback), beside, footer])
        return quote(whole) if source or attachment.get("is_app_unfurl") else whole


def _repeats(text: str, whole: str) -> bool:
    """Whether `whole` says all that `text` does, marks, spacing and order aside."""
    words, said = (re.findall(r"[^\W_]+", each) for each in (text, whole))
    return bool(whole) and (set(words) <= set(said) or "".join(words) in "".join(said))


def _forwarded(attachment: Node) -> list[dict[str, Any]]:
    messages = (each.get("message") for each in nodes(attachment, "message_blocks"))
    return [message for message in messages if isinstance(message, dict)]
