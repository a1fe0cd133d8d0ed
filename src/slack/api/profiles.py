"""An asker's profile is kept in the table, so that their next container need not ask Slack."""

import contextlib

from src.runtime.tasks import spawn
from src.slack.api.directory import NAME_SECONDS, Directory, Member
from src.store.records import Records
from src.store.table import Table, TableError


def load(directory: Directory, table: Table, user: str) -> None:
    """Into the directory: from the table, or else from Slack. It keeps its age, for rights."""
    if directory.remembered(user, NAME_SECONDS):
        return
    with contextlib.suppress(TableError):
        if stored := _records(table).get(user):
            directory.remember(*stored)
    if not directory.remembered(user, NAME_SECONDS) and (member := directory.member(user)):
        spawn(_store, table, member, directory.known_since([user]))


def _store(table: Table, member: Member, asked_at: float) -> None:
    with contextlib.suppress(TableError):
        _records(table).update(
            member.id,
            lambda _: (member, asked_at),
            ttl=NAME_SECONDS,
            user=member.id,
            likely_new=True,
        )


def _records(table: Table) -> Records[tuple[Member, float]]:
    return Records(table, "profile", tuple[Member, float])
