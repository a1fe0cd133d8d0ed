"""An asker's profile is kept in the table, so that their next container need not wait for Slack."""

import contextlib
from concurrent.futures import Future

from src.runtime.tasks import spawn
from src.slack.api.directory import NAME_SECONDS, Directory, Member
from src.store.records import Records
from src.store.table import Table, TableError


def load(directory: Directory, table: Table, user: str, *, keep: bool) -> None:
    """Into the directory, from the table if it is there. It keeps its age, for rights."""
    if directory.remembered(user, NAME_SECONDS):
        return
    asking = spawn(directory.member, user)  # at once, since most askers are not in the table
    if keep:
        spawn(_store, directory, table, asking)
    with contextlib.suppress(TableError):
        if (stored := _records(table).get(user)) and not asking.done():
            directory.remember(*stored)
    if not directory.remembered(user, NAME_SECONDS):
        asking.result()


def _store(directory: Directory, table: Table, asking: Future[Member | None]) -> None:
    if member := asking.result():
        profile = member, directory.known_since([member.id])
        with contextlib.suppress(TableError):
            _records(table).update(member.id, lambda _: profile, ttl=NAME_SECONDS, user=member.id)


def _records(table: Table) -> Records[tuple[Member, float]]:
    return Records(table, "profile", tuple[Member, float])
