"""Erases what is stored about one person."""

import contextlib

from src.config import Settings
from src.core.people import Place
from src.store.conversations import Conversation, mark_reset
from src.store.latest import key_of
from src.store.memos import Memos
from src.store.records import UnreadableRecord
from src.store.spending import Spending
from src.store.table import Table


def erase(table: Table, settings: Settings, user: str, ts: str) -> None:
    """Safe to repeat. Conversations are reset, or a running turn or Slack would refill them."""
    home = Place("", user, direct=True)
    Conversation(table, settings, home).reset(ts)
    with contextlib.suppress(UnreadableRecord):  # one's own are deleted below, read or not
        Memos(table, home).forget_all()
    # The index may lag, so what has a known key does not wait to be listed.
    ids = {f"preferences#{user}", f"memos#{user}", f"memo-channels#{user}", f"tasks#{user}"}
    ids.add(f"sign-in#{user}")
    ids |= {f"spans#{user}", f"latest#{key_of(home)}"}
    ids |= {f"labels#{user}", f"profile#{user}"}
    ids |= {item.id for item in table.listed_under(user)}
    for id in ids:
        kind, _, key = id.partition("#")
        if kind == "conversation":
            mark_reset(table, key, ts)
        table.delete(id)
    Spending(table, settings, user).forget_past_days()
