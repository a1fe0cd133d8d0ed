"""Erases what is stored about one person."""

from src.config import Settings
from src.core.people import Place
from src.jobs.types import now_ts
from src.store.conversations import Conversation
from src.store.memos import Memos
from src.store.spending import Spending
from src.store.table import Table


def erase(table: Table, settings: Settings, user: str) -> None:
    """Safe to repeat. Conversations are reset, or a running turn or Slack would refill them."""
    home = Place("", user, direct=True)
    Conversation(table, settings, home).reset(now_ts())
    Memos(table, home).forget_all()
    # The index may lag, so what has a known key does not wait to be listed.
    ids = {f"preferences#{user}", f"tasks#{user}"} | {item.id for item in table.listed_under(user)}
    for id in ids:
        kind, _, key = id.partition("#")
        if kind == "conversation" and key != home.conversation:
            channel, _, thread = key.partition(":")
            Conversation(table, settings, Place(channel, user, True, thread)).reset(now_ts())
        else:
            table.delete(id)
    Spending(table, settings, user).forget_past_days()
