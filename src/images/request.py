"""What a drawing service is asked for, and how it can fail."""

import re
from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from src.config import Settings
from src.core.messages import Image
from src.runtime.deadline import Deadline
from src.store.preferences import ReferenceType

_SHAPE = re.compile(r"\s*(\d{1,5}(?:\.\d{1,3})?)\s*([:x])\s*(\d{1,5}(?:\.\d{1,3})?)\s*", re.I)


class DrawingError(Exception):
    """The message says what went wrong, and what to change."""

    def __init__(self, message: str, *, maybe_charged: bool = False) -> None:
        super().__init__(message)
        self.maybe_charged = maybe_charged

    @classmethod
    def filtered(cls, reason: str) -> "DrawingError":
        return cls(f"The service declined to draw this ({reason[:300]}).")


class Retiring(DrawingError):
    """A check's finding: the model is closed to new accounts, and may still work for this one."""


class Shape(Struct, frozen=True):
    ratio: float  # width over height
    pixels: float | None = None  # unless only a ratio was asked for

    @classmethod
    def parse(cls, text: str) -> "Shape":
        match = _SHAPE.fullmatch(text)
        width, height = (float(match[1]), float(match[3])) if match else (0, 0)
        if not (match and width and height):
            raise DrawingError(f"{text!r} is not a ratio such as 16:9 or a size such as 1024x1536.")
        return cls(width / height, None if match[2] == ":" else width * height)

    def nearest(self, ratios: Sequence[str]) -> str:
        def distance(text: str) -> float:
            other = self.parse(text).ratio
            return max(other / self.ratio, self.ratio / other)

        return min(ratios, key=distance)


class Reference(Struct, frozen=True):
    image: Image
    type: ReferenceType
    fidelity: float
    strength: float


class ImageRequest(Struct, frozen=True, kw_only=True):
    model: str
    prompt: str
    negative: str = ""
    shape: Shape | None = None
    steps: int | None = None
    references: tuple[Reference, ...] = ()

    @property
    def prose(self) -> str:
        """The whole request in words, for services that have no fields for its parts."""
        lines = [self.prompt]
        lines += [
            f"Take only the {reference.type} from picture {number}."
            for number, reference in enumerate(self.references, 1)
            if reference.type != "character&style"
        ]
        return "\n".join([*lines, f"Avoid: {self.negative}"] if self.negative else lines)


class Service(Protocol):
    """Each service's module is one. It imports its SDK only when called."""

    NAME: str
    CREDENTIALS: str  # what to check when access is refused
    DEFAULT_MODEL: str
    PROMPT_STYLE: str  # for the model that writes the prompt
    EDITS: bool  # or only borrows from its references

    def max_references(self, model: str) -> int: ...

    def draw(self, settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
        """One request and no retry, since each may be charged. A refusal is a `ModelError`."""
        ...

    def check(self, settings: Settings, model: str, deadline: Deadline) -> str | None:
        """Draws nothing. Returns what else the operator should know, if anything."""
        ...
