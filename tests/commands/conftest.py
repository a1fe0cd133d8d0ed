import os

import pytest

from src import commands
from src.cli.files import LocalFiles
from src.core.people import Person, Place
from src.jobs.types import now_ts
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings

DIRECT = Place("D01", "U01", direct=True)


class Desk:
    """A front with no markup, whose `attached` files come with every command."""

    name, prefix = "slack", "/ai "

    def __init__(self, table):
        self.table, self.admin, self.attached, self.language = table, False, [], "en"
        self.place = DIRECT
        self.settings = parse_settings(
            {"LLM_MODEL": "small", "ALLOWED_MODELS": "bedrock:Large-v1:0", "OPENAI_API_KEY": "k"}
        )

    def __call__(self, typed, key=None):
        """What the command shows."""
        call = commands.Call(
            key=key or os.urandom(4).hex(),
            ts=now_ts(),
            settings=self.settings,
            table=self.table,
            deadline=Deadline(30),
            person=Person("U01", "Asker", "Asia/Seoul"),
            language=self.language,
            place=self.place,
            conversation=DIRECT,
            front=self,
        )
        reply = commands.run(call, typed)
        return f"{reply.text}\n{reply.listing}".strip()

    def is_admin(self):
        return self.admin

    def plain(self, typed):
        return typed

    def names(self, people):
        return {}

    def ask(self, typed):
        return commands.CommandReply(f"asked {typed}")

    def retry(self, call):
        return self.ask("again")

    def pictures(self, given):
        return LocalFiles(self.attached), given


@pytest.fixture
def ai(table):
    return Desk(table)
