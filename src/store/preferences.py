"""What people have set with `/ai`, for a channel or for their own direct messages."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from src.config import Language
from src.core.people import Place
from src.store.records import Records
from src.store.table import Table, TableError

ReferenceType = Literal["character&style", "character", "style"]
MAX_REFERENCES = 3


class SavedReference(Struct, frozen=True):
    file: str  # an id that `Files.read` takes
    label: str
    type: ReferenceType = "character&style"
    fidelity: float = 1.0
    strength: float = 1.0


class Preferences(Struct, frozen=True, kw_only=True, omit_defaults=True):
    system: str = ""
    agent: bool = True
    model: str | None = None  # `provider:model`
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    language: Language | None = None
    thinking: bool = False
    image_size: str | None = None  # `WIDTHxHEIGHT`, or a ratio such as `16:9`
    image_steps: int | None = None
    image_prefix: str | None = None
    image_negative: str | None = None
    references: tuple[SavedReference, ...] = ()


def load_preferences(table: Table, place: Place) -> Preferences:
    return _records(table).get(place.scope) or Preferences()


def preferences_or_default(table: Table, place: Place) -> Preferences:
    """For a turn, which goes on without the table."""
    try:
        return load_preferences(table, place)
    except TableError:
        return Preferences()


def change_preferences(
    table: Table, place: Place, change: Callable[[Preferences], Preferences]
) -> None:
    _records(table).update(
        place.scope, lambda old: change(old or Preferences()), ttl=None, user=place.owner
    )


def _records(table: Table) -> Records[Preferences]:
    return Records(table, "preferences", Preferences)
