"""Native streaming: text, or chunks that also bring tasks and blocks."""

import copy
from dataclasses import dataclass, field

from tests.stack.slack import limits
from tests.stack.slack.chat import existing, metadata_in, post, posted
from tests.stack.slack.limits import Refusal, check_blocks, require, size
from tests.stack.slack.message import texts
from tests.stack.slack.server import TIER_2, method
from tests.stack.slack.workspace import BOT


@dataclass
class Stream:
    display: str  # of tasks: "timeline" or "plan"
    mode: str | None = None  # "markdown_text" or "chunks", whichever came first
    text: str = ""
    parts: list = field(default_factory=list)  # blocks, in the order in which they came
    title: str = "Plan"

    def after(self, arguments):
        """A copy with what a call adds, so that a refused call changes nothing."""
        modes = [name for name in ("markdown_text", "chunks") if name in arguments]
        require(len(modes) <= 1, "invalid_arguments")
        # Seen for chunks after text. The other way round is in doubt, so it is refused too.
        require(not modes or self.mode in (None, modes[0]), "streaming_mode_mismatch")
        new = copy.deepcopy(self)
        new.mode = modes[0] if modes else self.mode
        new._write(arguments.get("markdown_text", ""))
        try:
            for chunk in arguments.get("chunks", []):
                new._take(chunk)
        except (AttributeError, KeyError, TypeError) as error:
            raise Refusal("invalid_chunks", f"malformed: {error!r}") from error
        require(sum(map(size, texts(new.parts))) <= limits.STREAM_BYTES, "msg_too_long")
        check_blocks(new.blocks())
        return new

    def blocks(self, stopped=False):
        """Tasks that are still open when it stops show as failed."""
        found, plan = [], {"type": "plan", "title": self.title, "tasks": []}
        for part in self.parts:
            is_task = part["type"] == "task_card"
            shown = part
            if is_task and stopped and part["status"] != "complete":
                shown = part | {"status": "error"}
            if is_task and self.display == "plan":
                found += [] if plan["tasks"] else [plan]
                plan["tasks"].append(shown)
            elif part["type"] != "markdown" or part["text"].strip():
                found.append(shown)
        return found

    def _take(self, chunk):
        match chunk["type"]:
            case "markdown_text":
                self._write(chunk["text"])
            case "plan_update":
                self.title = _short(chunk["title"])
            case "blocks":
                self.parts += chunk["blocks"]
            case "task_update":
                self._update_task(chunk)
            case other:
                raise Refusal("invalid_chunks", f"unknown type: {other}")

    def _write(self, text):
        self.text += text
        if self.parts and self.parts[-1]["type"] == "markdown":
            self.parts[-1]["text"] += text
        elif text:
            self.parts.append({"type": "markdown", "text": text})

    def _update_task(self, chunk):
        require(chunk["status"] in limits.TASK_STATES, "invalid_chunks", "status")
        card = next((each for each in self.parts if each.get("task_id") == chunk["id"]), None)
        if card is None:
            self.parts.append(card := {"type": "task_card", "task_id": chunk["id"]})
        card |= {"title": _short(chunk["title"]), "status": chunk["status"]}
        card |= {"sources": chunk["sources"]} if chunk.get("sources") else {}
        for name in ("details", "output"):
            if chunk.get(name):
                words = {"type": "text", "text": _short(chunk[name])}
                section = {"type": "rich_text_section", "elements": [words]}
                card[name] = {"type": "rich_text", "elements": [section]}


@method("chat.startStream", "chat:write", "channel thread_ts", per_minute=TIER_2)
def start_stream(slack, arguments):
    if not slack.conversation(arguments["channel"]).get("is_im"):
        for name in ("recipient_team_id", "recipient_user_id"):
            require(arguments.get(name), f"missing_{name}")
    display = arguments.get("task_display_mode", "timeline")
    require(display in ("timeline", "plan"), "invalid_arguments", "task_display_mode")
    stream = Stream(display).after(arguments)
    message = post(slack, arguments, stream.text, blocks=stream.blocks())
    message.stream, message.streaming = stream, True
    return posted(message)


@method("chat.appendStream", "chat:write", "channel ts")
def append_stream(slack, arguments):
    require(arguments.get("markdown_text") or arguments.get("chunks"), "no_text")
    return posted(_append(slack, arguments, stopped=False))


@method("chat.stopStream", "chat:write", "channel ts", per_minute=TIER_2)
def stop_stream(slack, arguments):
    metadata = metadata_in(arguments)
    message = _append(slack, arguments, stopped=True)
    message.streaming, message.metadata = False, metadata or message.metadata
    return posted(message)


def _append(slack, arguments, stopped):
    message = existing(slack, arguments["channel"], arguments["ts"])
    require(message.user == BOT, "message_not_owned_by_app")
    require(message.streaming, "message_not_in_streaming_state")
    stream = message.stream.after(arguments)
    blocks = stream.blocks(stopped) + (arguments.get("blocks", []) if stopped else [])
    check_blocks(blocks)
    message.stream, message.text, message.blocks = stream, stream.text, blocks
    message.record(arguments)
    return message


def _short(text):
    require(isinstance(text, str) and 0 < len(text) <= 256, "invalid_chunks", "1 to 256 characters")
    return text
