"""The name by which the model knows a server's tool."""

import hashlib
import json
import re

SEPARATOR = "__"  # which no built-in tool has in its name
_MAX_CHARS = 64
_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9-]*(_[A-Za-z0-9-]+)*")


def model_name(server: str, tool: str) -> str:
    """`wiki__get-page`; where that is invalid or ambiguous, what is left of it and a hash.

    It depends on no other tool, so a paused call means the same after the list has changed.
    """
    plain = f"{server}{SEPARATOR}{tool}"
    if _WORDS.fullmatch(server) and _WORDS.fullmatch(tool) and len(plain) <= _MAX_CHARS:
        return plain
    return _hashed(server, tool)


def former_names(server: str, tool: str) -> tuple[str, ...]:
    """A hyphen once earned a hash too. Paused calls and `DISABLED_TOOLS` may hold that name."""
    return (_hashed(server, tool),) if "-" in server + tool else ()


def _hashed(server: str, tool: str) -> str:
    words = "_".join(re.findall(r"[A-Za-z0-9]+", f"{server} {tool}"))
    words = words if words[:1].isalpha() else f"mcp_{words}"
    suffix = SEPARATOR + hashlib.sha256(json.dumps([server, tool]).encode()).hexdigest()[:10]
    return words[: _MAX_CHARS - len(suffix)].rstrip("_") + suffix
