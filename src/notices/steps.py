"""What a tool call is doing, in words: for the status, and for the checklist of a long turn."""

import re
from collections.abc import Sequence

import msgspec

from src.core.messages import ToolCall
from src.core.text import one_line
from src.notices import CATALOGUE, notice

# The first of these that a built-in tool is given says what the call is about.
_SUBJECTS = ("query", "url", "channel", "file", "name", "title", "key", "to", "user", "prompt")
_SUBJECT_CHARS = 60
_ADDRESS = re.compile(r"\w+://(?:[^\s/@]*@)?([^\s/?#]*)\S*")
_SLACK_ID = re.compile(r"<?[@#]?[CDFGUW](?=[A-Z]*\d)[A-Z0-9]+(?:\|.*)?>?")


def status_of(calls: Sequence[ToolCall], language: str) -> str:
    more = f" (+{len(calls) - 1})" if calls[1:] else ""
    return f"{_doing(calls[0], language)}{_about(calls[0])}{more}..."


def step_title(call: ToolCall, language: str) -> str:
    """It stays when the step is done, so the Korean for "under way" is left off."""
    return re.sub(r"(?<!는) 중\Z", "", _doing(call, language)) + _about(call)


def _doing(call: ToolCall, language: str) -> str:
    if (key := f"status.{call.name}") in CATALOGUE:
        return notice(key, language).removesuffix("...")
    name = _plain(call.name.replace("__", ": ", 1).replace("_", " "))
    return notice("status.calling", language, tool=name)


def _about(call: ToolCall) -> str:
    if f"status.{call.name}" not in CATALOGUE:  # another system's arguments may hold anything
        return ""
    try:
        arguments = msgspec.json.decode(call.arguments, type=dict[str, object])
    except ValueError:
        return ""
    given = (value for name in _SUBJECTS if isinstance(value := arguments.get(name), str))
    subject = _plain(next((each for each in given if not _SLACK_ID.fullmatch(each)), ""))
    return f": {subject}" if subject else ""


def _plain(text: str) -> str:
    """The model wrote it, so it keeps no markup of Slack's, and of an address only the host."""
    short = _ADDRESS.sub(r"\1", text[: _SUBJECT_CHARS * 10])
    return one_line(re.sub(r"[<>]|@(?=channel|here|everyone)", " ", short), _SUBJECT_CHARS)
