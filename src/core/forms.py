"""What a person is shown of a call that they have to approve."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct

# What Python calls printable and yet shows as nothing: fillers, joiners and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_READS_AS_ANOTHER_VALUE = re.compile(r'true|false|null|-?\d[\d.eE+-]*|[\[{"].*[\]}"]|')
_LINE_CHARS = 80


class Field(Struct, frozen=True):
    label: str
    value: str

    @property
    def is_long(self) -> bool:
        """It is set apart, so that none of its lines can pass for another field."""
        return "\n" in self.value or len(self.value) > _LINE_CHARS


class Form(Struct, frozen=True, omit_defaults=True):
    title: str
    fields: tuple[Field, ...] = ()
    # Arguments to run with in the place of the model's: the id of the name that was shown.
    pinned: dict[str, Any] = {}

    @classmethod
    def of(cls, title: str, fields: Iterable[tuple[str, str]], **pinned: Any) -> "Form":
        """With every character that could hide or reorder others spelt out."""
        shown = (Field(_one_line(label), _visible(value)) for label, value in fields)
        return cls(_one_line(title), tuple(shown), pinned)

    def __str__(self) -> str:
        lines = [self.title]
        for field in self.fields:
            gap = "\n    " if field.is_long else " "
            lines.append(f"{field.label}:{gap}" + field.value.replace("\n", gap))
        return "\n".join(lines)


Preview = Form | str


def fields_of(arguments: dict[str, Any], path: str = "") -> Iterator[tuple[str, str]]:
    """A label and a value for each part of some JSON, with nothing left out."""
    for name, value in arguments.items():
        label, as_json = f"{path}{name}", json.dumps(value, ensure_ascii=False)
        if isinstance(value, list) and any(map(_needs_a_field, value)):
            value = {str(number): each for number, each in enumerate(value, 1)}
        if isinstance(value, dict) and value:
            yield from fields_of(value, f"{label} / ")
        elif isinstance(value, str) and "\n" in value:
            yield label, value
        elif isinstance(value, str) and value == value.strip():
            yield label, as_json if _READS_AS_ANOTHER_VALUE.fullmatch(value) else value
        else:
            yield label, as_json


def _needs_a_field(item: object) -> bool:
    return isinstance(item, dict | list) or Field("", str(item)).is_long


def _one_line(text: str) -> str:
    return _visible(text).replace("\n", _spelt("\n"))


def _visible(text: str) -> str:
    def shows(at: int, character: str) -> bool:
        if character == "\ufe0f":  # after a symbol, it makes that an emoji
            return at > 0 and unicodedata.category(text[at - 1]) == "So"
        return character in "\n\t" or (character.isprintable() and not _BLANK.match(character))

    return "".join(each if shows(at, each) else _spelt(each) for at, each in enumerate(text))


def _spelt(character: str) -> str:
    return f"⟨U+{ord(character):04X}⟩"
