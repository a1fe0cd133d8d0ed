"""Mail, as `.eml` and as Outlook's `.msg`: the message first, and then its attachments."""

import email
import email.policy
import functools
import io
import mimetypes
from collections.abc import Iterator, Mapping
from email.message import EmailMessage
from typing import Any, cast

import olefile  # type: ignore[import-untyped]
from msgspec.structs import replace
from oxmsg import Message
from oxmsg.attachment import Attachment
from oxmsg.domain.constants import PID_ATTACH_METHOD
from oxmsg.properties import Properties
from oxmsg.storage import Storage

from src.core.text import decode
from src.documents.bundle import Member
from src.documents.html import html_text

_HEADERS = ("From", "To", "Cc", "Bcc", "Date", "Subject")
# Korean mailers declare these and write CP949, of which they are only a part.
_KOREAN = ("ks_c_5601-1987", "euc-kr")
_IS_ITEM, _ITEM_FOLDER = 5, "__substg1.0_3701000D"  # afEmbeddedMessage in [MS-OXMSG]


def read_eml(data: bytes) -> list[Member]:
    mail = email.message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), policy=email.policy.default)
    bodies, attachments = [], []
    for part in _leaves(mail):
        kind, name = part.get_content_type(), part.get_filename()
        if coding := part["Content-Transfer-Encoding"]:  # a space after it would leave raw base64
            part.replace_header("Content-Transfer-Encoding", coding.strip())
        if kind == "message/rfc822":
            inner = cast(EmailMessage, part.get_payload(0))
            attachments.append(Member.of(f"{name or 'forwarded'}.eml", inner.as_bytes()))
        elif kind in ("text/plain", "text/html") and not name and not part.is_attachment():
            bodies.append(html_text(_text(part)) if kind == "text/html" else _text(part))
        else:
            name = name or f"unnamed{mimetypes.guess_extension(kind) or ''}"
            attachments.append(Member.of(name, _content(part)))
    return [_message({name: mail[name] for name in _HEADERS}, "\n".join(bodies)), *attachments]


def read_msg(data: bytes) -> list[Member]:
    with olefile.OleFileIO(io.BytesIO(data)) as file:
        root = Storage.from_ole(file)
    return _outlook_item(Message(root), root)


class _AttachedItem(Message):
    """A mail or appointment inside another. Its properties have a shorter header."""

    @functools.cached_property
    def properties(self) -> Properties:
        return Properties(self._storage, properties_header_offset=24)


def _outlook_item(mail: Message, storage: Storage) -> list[Member]:
    recipients = ", ".join(f"{each.name} <{each.email_address}>" for each in mail.recipients)
    headers = {
        "From": mail.sender,
        "Recipients": recipients,
        "Date": mail.sent_date,
        "Subject": mail.subject,
    }
    body = html_text(mail.html_body) if mail.html_body else mail.body
    notes = [body or "[The body is empty, or is in Outlook's rich text, which is not read.]"]
    attachments = []
    for folder in storage.iter_attachment_storages():
        each, inner = Attachment(folder), {inner.name: inner for inner in folder.storages}
        name = each.file_name or "unnamed"
        if each.file_bytes is not None:
            attachments.append(Member.of(name, each.file_bytes))
        elif each.properties.int_prop_value(PID_ATTACH_METHOD) == _IS_ITEM:
            item = _AttachedItem(inner[_ITEM_FOLDER])
            attachments += [
                replace(member, name=f"{item.subject or name}/{member.name}")
                for member in _outlook_item(item, inner[_ITEM_FOLDER])
            ]
        else:
            notes.append(f"[Not read: {name}, a linked file or an object of another program.]")
    return [_message(headers, "\n".join(notes)), *attachments]


def _message(headers: Mapping[str, Any], body: str) -> Member:
    lines = [f"{name}: {value}" for name, value in headers.items() if value]
    return Member.of("message.txt", "\n".join([*lines, "", body.strip()]).encode(errors="replace"))


def _leaves(part: Any) -> Iterator[EmailMessage]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = part.get_payload()
    if part.get_content_subtype() == "alternative":  # the last is the fullest, bar an invitation
        invitations = [each for each in children if each.get_content_type() == "text/calendar"]
        children = [each for each in children if each not in invitations][-1:] + invitations
    for child in children:
        yield from _leaves(child)


def _content(part: EmailMessage) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or part.as_bytes()


def _text(part: EmailMessage) -> str:
    data, charset = cast(bytes, part.get_payload(decode=True)), part.get_content_charset("ascii")
    try:
        return data.decode("cp949" if charset in _KOREAN else charset)
    except (LookupError, ValueError):  # a charset that is wrong, or missing
        return decode(data)
