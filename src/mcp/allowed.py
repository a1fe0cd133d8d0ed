"""The tools that one person has allowed for the rest of one conversation."""

from collections.abc import Iterable

from src.config import Settings
from src.core.people import Place
from src.store.conversations import Conversation
from src.store.records import Records
from src.store.table import Table


def allow(table: Table, settings: Settings, place: Place, tools: Iterable[str], ts: str) -> None:
    """For as long as an idle conversation is stored, or until it is reset. No `ts` ends it."""
    added = dict.fromkeys(tools, ts)
    ttl = settings.history_ttl_seconds if place.thread else settings.dm_history_ttl_seconds
    _records(table).update(_key(place), lambda old: (old or {}) | added, ttl=ttl, user=place.user)


def is_allowed(table: Table, settings: Settings, place: Place, tool: str) -> bool:
    since = (_records(table).get(_key(place)) or {}).get(tool)
    return since is not None and since > Conversation(table, settings, place).reset_at()


def _key(place: Place) -> str:
    return f"{place.conversation} {place.user}"


def _records(table: Table) -> Records[dict[str, str]]:
    """The `ts` of the click, by the tool's name."""
    return Records(table, "allowed", dict[str, str])
