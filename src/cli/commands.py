"""`/ai` in the terminal, where the person is the admin."""

import os
from collections.abc import Sequence
from pathlib import Path

from src import commands
from src.cli.chat import PLACE, TerminalChat
from src.cli.files import LocalFiles
from src.cli.screen import agrees, aside, inert
from src.cli.sign_in import sign_in_here
from src.commands import Call, CommandReply
from src.core.files import Files
from src.core.messages import Message
from src.core.people import now_ts
from src.mcp.vault import Account
from src.notices import notice
from src.runtime.deadline import Deadline
from src.store.table import TableError

COMMAND_SECONDS = 60


def run(chat: TerminalChat, typed: str) -> None:
    call = Call(
        key=os.urandom(8).hex(),
        ts=now_ts(),
        settings=chat.settings,
        table=chat.table,
        deadline=Deadline(COMMAND_SECONDS),
        person=chat.person,
        language=chat.language(chat.preferences()),
        place=PLACE,
        conversation=PLACE,
        front=_TerminalFront(chat),
    )
    try:
        _show(reply := commands.run(call, typed))
        if server := reply.signs_in_to:
            sign_in_here(Account(chat.settings, chat.table, PLACE.user, server), call.language)
        if reply.asks_to_forget:
            sure = agrees(call.say("forget.prompt"))
            _show(commands.forget(call) if sure else CommandReply(call.say("forget.kept")))
    except TableError:
        aside(notice("no_storage", call.language))


def _show(reply: CommandReply) -> None:
    for text in filter(None, [reply.text, reply.listing]):
        print(inert(text), flush=True)


class _TerminalFront:
    name, prefix = "terminal", "/"

    def __init__(self, chat: TerminalChat) -> None:
        self._chat = chat

    def is_admin(self) -> bool:
        return True

    def plain(self, typed: str) -> str:
        return typed

    def names(self, people: Sequence[str]) -> dict[str, str]:
        return {}

    def ask(self, typed: str) -> CommandReply:
        self._chat.ask(typed)
        return CommandReply()

    def retry(self, call: Call) -> CommandReply:
        if not self._chat.conversation.turns():
            return CommandReply(call.say("retry.nothing"))
        return self.ask(call.say("retry.request"))

    def pictures(self, given: list[str]) -> tuple[Files, list[str]]:
        # Unlike pathlib's, these two do not raise for an unknown `~user` or too long a name.
        path = os.path.expanduser(given[0]) if given else ""  # noqa: PTH111
        return LocalFiles([Path(path)] if os.path.isfile(path) else []), given[1:]  # noqa: PTH113

    def thread(self) -> list[Message]:
        return []  # there are no threads here
