"""What a test tells a stand-in to say, and what it learns of each request."""

import base64
import functools
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field

# A wire yields this before each token's frame, and once more before its closing frames.
TOKEN = object()
PICTURES_FOLLOW = "[The pictures that "


@dataclass
class Say:
    """A token is a word of the reasoning or the text, or a call."""

    text: str | list[str] = ""  # a list gives the exact deltas
    calls: list = field(default_factory=list)  # (name, arguments as a dict or a raw string)
    reasoning: str = ""
    error: tuple[int, str] | None = None  # status and message
    error_after: int | None = None  # send `error` inside the stream, after so many tokens
    headers: dict = field(default_factory=dict)  # of an error
    cut_after: int | None = None
    cut_politely: bool = False  # end the HTTP body properly, but with no terminal event
    hang_after: int | None = None
    hold: tuple[int, threading.Event] | None = None  # after so many tokens, until it is set
    until: dict = field(default_factory=dict)  # the same, until a function gives something true
    hang_at_end: bool = False  # after the terminal event
    headers_after: float = 0.0
    first_token: float = 0.0
    per_token: float = 0.0
    truncated: bool = False
    filtered: bool = False
    refusal: str = ""
    sources: list = field(default_factory=list)  # addresses, sent beside the text
    usage: tuple[int, int, int] = (100, 20, 0)  # input, output, cached

    @functools.cached_property
    def words(self):
        return self.text if isinstance(self.text, list) else _words(self.text)

    @functools.cached_property
    def thoughts(self):
        return _words(self.reasoning)

    @functools.cached_property
    def token_count(self):
        return len(self.thoughts) + len(self.words) + len(self.calls)

    def is_held(self, sent):
        if self.hold and self.hold[0] == sent and not self.hold[1].is_set():
            return True
        return sent in self.until and not self.until[sent]()

    @property
    def raw_calls(self):
        return [(name, a if isinstance(a, str) else json.dumps(a)) for name, a in self.calls]


@dataclass
class Prompt:
    model: str
    body: dict
    system: str = ""
    last_user: str = ""
    tools: list[str] = field(default_factory=list)  # that may be called now
    results: list[str] = field(default_factory=list)
    fresh_results: list[str] = field(default_factory=list)  # since the last question
    images: list[bytes] = field(default_factory=list)
    replayed: int = 0  # pieces of signed reasoning that came back intact
    hung_up: threading.Event = field(default_factory=threading.Event)
    last_token_at: float = 0.0
    _texts: list[str] = field(default_factory=list)

    @property
    def text(self):
        return "\n".join([self.system, *self._texts])

    def add_user(self, texts):
        self._texts += texts
        # Pictures that follow their results are no question, nor is the last hop's closing note.
        if asked := [text for text in texts if not text.startswith(PICTURES_FOLLOW)]:
            self.last_user = "\n".join(asked)
            if not self.last_user.startswith("No more tools can be used."):
                self.fresh_results = []

    def add_said(self, text):
        self._texts.append(text)

    def add_result(self, text):
        for texts in (self._texts, self.results, self.fresh_results):
            texts.append(text)

    def add_image(self, encoded):
        data = base64.b64decode(encoded.rpartition(",")[2], altchars=b"-_")
        require(len(data) <= 3_750_000, "image exceeds 3.75 MB")
        require(len(self.images) < 20, "too many images")
        self.images.append(data)


class Refused(Exception):
    def __init__(self, message, status=400, param=None):
        super().__init__(message)
        self.status, self.param = status, param


def require(condition, message, status=400, param=None):
    if not condition:
        raise Refused(message, status, param)


class Pairing:
    """Each call needs a valid id of its own, and its result before anything else is said."""

    def __init__(self):
        self._seen, self._open = set(), set()

    def call(self, call_id, name):
        require(re.fullmatch(r"[\w-]{1,64}", call_id, re.A), f"invalid call id {call_id}")
        require(re.fullmatch(r"[\w-]{1,64}", name, re.A), f"invalid tool name {name}")
        require(call_id not in self._seen, f"duplicate call id {call_id}")
        self._seen.add(call_id)
        self._open.add(call_id)

    def result(self, call_id):
        require(call_id in self._open, f"no call for the result {call_id}")
        self._open.remove(call_id)

    def settled(self):
        require(not self._open, f"no result for the calls {self._open}")


def check_schema(schema):
    """What any one of the providers refuses in a tool's parameters."""
    require(schema.get("type") == "object", "the root must be an object")
    nodes = [schema]
    for node in nodes:
        require(not {"$ref", "$defs", "$schema"} & set(node), "unknown keyword")
        require(node.get("additionalProperties") is not False, "a boolean is no schema")
        require(node.get("maxLength", 0) < 2000, "failed to parse grammar")
        require(node.get("type") != "array" or "items" in node, "array schema missing items")
        require(set(node.get("required", ())) <= set(node.get("properties", ())), "not defined")
        nodes += [*node.get("properties", {}).values(), *node.get("anyOf", ())]
        nodes += [each for each in [node.get("additionalProperties")] if isinstance(each, dict)]
        nodes += [node["items"]] if "items" in node else []


def sign(*signed):
    """Valid base64 of either alphabet, as signatures are."""
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def sse(data, event=None):
    head = f"event: {event}\n" if event else ""
    return f"{head}data: {json.dumps(data, ensure_ascii=False)}\n\n"


def _words(text):
    return re.findall(r"\s*\S+|\s+", text)
