"""A conversation's files in Slack. The bot token goes to Slack's file hosts and nowhere else."""

import contextlib
import functools
import html
import mimetypes
import re
from collections.abc import Callable, Iterable

from src.core.files import Attachment, FileError, Upload
from src.core.people import now_ts
from src.runtime import net
from src.runtime.deadline import Deadline
from src.slack.api import lists
from src.slack.api.client import Json, Slack, SlackError
from src.slack.api.message import read_thread
from src.store.claims import Claim

_FILE_URL = re.compile(r"https://(files(-\w+)?\.slack\.com/|[\w.-]+\.slack\.com/files-(pri|tmb)/)")
_SLACK_URL = re.compile(r"https://([\w.-]+\.)?slack\.com([/?]|$)")
_CANVAS_MODES = ("canvas", "quip", "docs")
_THUMBNAILS = ("thumb_1024", "thumb_960", "thumb_800", "thumb_720", "thumb_480", "thumb_360")
_THUMBNAIL_BYTES = 10 << 20
_CAPTION_BYTES = 2 << 20
_REDIRECTS = 5
NO_SCOPE = (
    "Slack did not let the bot open {name}: the files:read permission is missing. "
    "An admin has to add that scope and reinstall the app."
)


def attachment(file: Json, by_bot: bool = False) -> Attachment:
    is_canvas = file.get("mode") in _CANVAS_MODES
    media_type = "text/html" if is_canvas else file.get("mimetype") or ""
    name = file.get("name") or file.get("title") or file["id"]
    return Attachment(file["id"], name, media_type, file.get("size") or 0, by_bot)


def resolved(slack: Slack, file: Json) -> Json:
    """A file from another organisation arrives as a stub, without even a name."""
    if file.get("file_access") == "check_file_info":
        with contextlib.suppress(SlackError):
            return dict(slack.files_info(file=file["id"])["file"])
    return file


def _spoken_lines(captions: str) -> str:
    """In WebVTT, the words are what follows each line of times, up to an empty line."""
    cues = re.findall(r"-->.*\n((?:.+\n?)*)", captions.replace("\r", ""))
    return "\n".join(html.unescape(re.sub(r"<[^<>]*>", "", cue)).strip() for cue in cues)


class SlackFiles:
    def __init__(
        self,
        slack: Slack,
        channel: str,
        thread: str | None,
        claim: Claim | None = None,
        attached: Iterable[Attachment] = (),
    ) -> None:
        """Without a claim to note uploads on, it only reads."""
        self._slack, self._channel, self._thread, self._claim = slack, channel, thread, claim
        self._attached = list(attached)
        self._listed: dict[str, Attachment] = {}
        self._details: dict[str, Json] = {}
        self._downloads: dict[str, bytes] = {}
        self._shared: list[Attachment] = []
        self._borrowed: dict[str, tuple[Attachment, Callable[[], bool]]] = {}

    def add(self, files: Iterable[Attachment], details: Iterable[Json] = ()) -> None:
        self._listed |= {file.id: file for file in files}
        self._details |= {file["id"]: file for file in details}

    def borrow(self, file: Attachment, details: Json, is_allowed: Callable[[], bool]) -> None:
        """A file from elsewhere in Slack. It is listed for as long as the audience may see it."""
        self._borrowed = self._borrowed | {file.id: (file, is_allowed)}
        self._details[file.id] = details

    def listed(self) -> list[Attachment]:
        borrowed = {id: file for id, (file, is_allowed) in self._borrowed.items() if is_allowed()}
        return list((borrowed | self._listed | {file.id: file for file in self._shared}).values())

    def asked_about(self) -> list[Attachment]:
        return self._attached

    def read(self, id: str, max_bytes: int, deadline: Deadline) -> bytes:
        file = self._once_processed(id, deadline)
        about = attachment(file)
        if file.get("mode") == "list":
            return lists.as_csv(self._slack, file, about.name, max_bytes)
        url = file.get("url_private_download") or file.get("url_private") or ""
        if file.get("is_external") or not _FILE_URL.match(url):
            raise FileError(f"{about.name} is not stored in Slack. Upload a copy of it instead.")
        if about.size > max_bytes:
            raise FileError.too_large(about.name, about.size, max_bytes)
        if file.get("mode") in _CANVAS_MODES:
            return self._download(file.get("url_private") or url, about, max_bytes, deadline)
        data = self._downloads.get(id) or self._download(url, about, max_bytes, deadline)
        if any(each.id == id for each in self._attached):  # a tool often reads these again
            self._downloads[id] = data
        return data

    def thumbnail(self, id: str, deadline: Deadline) -> bytes | None:
        file = self._details_of(id)
        urls = [file[size] for size in _THUMBNAILS if _FILE_URL.match(file.get(size) or "")]
        return (
            self._download(urls[0], attachment(file), _THUMBNAIL_BYTES, deadline) if urls else None
        )

    def transcript(self, id: str, deadline: Deadline) -> str | None:
        self._details.pop(id, None)  # Slack makes it after the message has been sent
        file = self._details_of(id)
        if _FILE_URL.match(file.get("vtt") or ""):
            with contextlib.suppress(FileError):
                captions = self._download(file["vtt"], attachment(file), _CAPTION_BYTES, deadline)
                if said := _spoken_lines(captions.decode(errors="replace")):
                    return said
        preview = (file.get("transcription") or {}).get("preview") or {}
        if (said := preview.get("content") or "") and preview.get("has_more"):
            return f"{said}\n[Only this beginning has been transcribed.]"
        return said or None

    def share(self, id: str, make: Callable[[], Upload], deadline: Deadline) -> Attachment:
        assert self._claim is not None
        if earlier := self._claim.uploads.get(id):
            shared = self._finish_earlier(earlier)
        else:
            shared = self._upload(make(), functools.partial(self._claim.note_upload, id), deadline)
        self._shared.append(shared)
        return shared

    def shared(self) -> list[Attachment]:
        return self._shared

    def _finish_earlier(self, id: str) -> Attachment:
        """The crash may have come before the last step. If it came after, Slack refuses it."""
        try:
            self._complete(id)
        except SlackError as error:
            if error.retryable or error.code == "thread_not_found":
                raise FileError(f"Slack did not take the upload ({error.code}).") from None
        with contextlib.suppress(FileError):  # an error would make the model send it again
            return attachment(self._details_of(id), by_bot=True)
        return attachment({"id": id}, by_bot=True)

    def _upload(
        self, upload: Upload, note: Callable[[str], None], deadline: Deadline
    ) -> Attachment:
        import httpx2

        try:
            ticket = self._slack.files_getUploadURLExternal(
                filename=upload.name,
                length=len(upload.data),
                alt_txt=upload.alt_text[:1000] or None,
            )
            for tries_left in (2, 1, 0):  # a drawing is paid for, and nothing is shown as yet
                try:
                    timeout = deadline.remaining(30)
                    url, data = ticket["upload_url"], upload.data
                    net.http().post(url, content=data, timeout=timeout).raise_for_status()
                    break
                except httpx2.HTTPError as error:
                    if not tries_left:
                        raise SlackError(type(error).__name__) from None
            deadline.check()
            note(ticket["file_id"])
            self._complete(ticket["file_id"])
        except SlackError as error:
            is_scope = error.code == "missing_scope"
            hint = " The files:write permission is missing." if is_scope else ""
            raise FileError(f"Slack did not take the upload ({error.code}).{hint}") from None
        media_type = mimetypes.guess_type(upload.name)[0] or ""
        return Attachment(ticket["file_id"], upload.name, media_type, len(upload.data), by_bot=True)

    def _complete(self, id: str) -> None:
        if self._thread:  # a file for a deleted thread would land in the channel itself
            try:
                read_thread(self._slack, self._channel, self._thread, oldest=now_ts())
            except SlackError as error:
                if error.code == "thread_not_found":
                    raise
        try:
            self._slack.with_patience(15).files_completeUploadExternal(
                files=[{"id": id}],
                channel_id=self._channel,
                thread_ts=self._thread,
            )
        except SlackError as error:
            if error.retryable or not error.after_doubt:  # else an earlier try has landed
                raise

    def _once_processed(self, id: str, deadline: Deadline) -> Json:
        """A message can arrive before its file has an address."""
        for pause in (0, *[self._slack.timings.file_processing / 4] * 4):
            deadline.sleep(pause)
            file = self._details_of(id)
            if (
                file.get("url_private")
                or file.get("url_private_download")
                or file.get("is_external")
            ):
                return file
            if file.get("mode") == "list":  # its items come from the API
                return file
            if file.get("mode") in ("tombstone", "hidden_by_limit"):
                raise FileError(f"{attachment(file).name} is no longer available in Slack.")
        raise FileError(f"Slack is still processing {attachment(file).name}. Try again shortly.")

    def _details_of(self, id: str) -> Json:
        if not self._details.get(id, {}).get("url_private"):
            name = self._listed[id].name if id in self._listed else id
            try:
                self._details[id] = self._slack.files_info(file=id)["file"]
            except SlackError as error:
                if error.code == "missing_scope":
                    raise FileError(NO_SCOPE.format(name=name)) from None
                raise FileError(f"Slack does not give {name} ({error.code}).") from None
        return self._details[id]

    def _download(self, url: str, file: Attachment, max_bytes: int, deadline: Deadline) -> bytes:
        import httpx2

        for tries_left in (1, 0):
            try:
                return self._follow(url, file, max_bytes, deadline)
            except httpx2.HTTPError as error:
                if not tries_left:
                    cause = type(error).__name__
        raise FileError(f"{file.name} could not be downloaded from Slack ({cause}).")

    def _follow(self, url: str, file: Attachment, max_bytes: int, deadline: Deadline) -> bytes:
        for _ in range(_REDIRECTS):
            is_file_host = _FILE_URL.match(url)
            if _SLACK_URL.match(url) and not is_file_host:  # the sign-in page
                raise FileError(NO_SCOPE.format(name=file.name))
            if not url.startswith("https://"):
                break
            headers = {"Authorization": f"Bearer {self._slack.token}"} if is_file_host else {}
            timeout = deadline.remaining(10)
            with net.http().stream("GET", url, headers=headers, timeout=timeout) as response:
                if response.next_request:
                    url = str(response.next_request.url)
                    continue
                is_page = "text/html" in response.headers.get("Content-Type", "")
                if response.status_code in (401, 403) or (
                    is_page and "html" not in file.media_type
                ):
                    raise FileError(NO_SCOPE.format(name=file.name))
                data = bytearray()
                for chunk in response.raise_for_status().iter_bytes():
                    deadline.check()
                    data += chunk
                    if len(data) > max_bytes:
                        raise FileError.too_large(file.name, len(data), max_bytes)
                return bytes(data)
        raise FileError(f"{file.name} could not be downloaded: Slack's redirects led nowhere.")
