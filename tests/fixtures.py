"""Fixtures that more than one folder of tests uses."""

import contextlib
import functools
import json

import pytest
from msgspec.structs import replace

from src.cli.files import LocalFiles
from src.core.messages import ToolCall
from src.core.people import Person, Place
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from src.runtime.timings import Timings
from src.store.preferences import Preferences
from src.store.spending import Spending
from src.store.sqlite import SqliteTable
from src.tools import built_in
from src.tools.context import ToolContext
from src.tools.toolbox import Toolbox
from tests.stack.world import World


@pytest.fixture
def make_world(internet):
    """`make_world(MAX_LEN_SLACK=500)`. Clear `functions.errors` if a job is meant to fail."""
    with contextlib.ExitStack() as stack:

        def make(**options):
            world = stack.enter_context(World(internet, **options))
            stack.callback(
                lambda: world.functions.errors and pytest.fail(f"{world.functions.errors}")
            )
            return world

        yield make


@pytest.fixture
def world(make_world):
    return make_world()


@pytest.fixture(scope="session")
def _wiki():
    from tests.stack.mcp_server import Wiki

    with Wiki() as wiki:
        yield wiki


@pytest.fixture
def wiki(_wiki):
    _wiki.reset()
    return _wiki


@pytest.fixture
def table(tmp_path):
    return SqliteTable(tmp_path / "table.sqlite3")


@pytest.fixture
def tool_context(table):
    return functools.partial(make_context, table)


def make_context(table, /, **given):
    """Arguments in capitals, such as `MAX_DOC_PAGES="2"`, are settings; the rest are fields.

    `timings` is a dict of those to change.
    """
    settings = parse_settings({name: v for name, v in given.items() if name.isupper()})
    settings = replace(settings, timings=Timings(**given.pop("timings", {})))
    fields = {
        "settings": settings,
        "preferences": Preferences(),
        "asker": Person("U01", "Asker", "Asia/Seoul"),
        "place": Place("D01", "U01", direct=True),
        "language": "en",
        "turn": "D01:1.000001",
        "deadline": Deadline(60),
        "table": table,
        "spending": Spending(table, settings, "U01"),
        "files": LocalFiles(),
    }
    return ToolContext(**fields | {name: v for name, v in given.items() if name.islower()})


def call_tool(context, tool, /, **arguments):
    """The `ToolResult` of one call, made as the agent makes it."""
    message, _ = Toolbox(built_in(), context).run([ToolCall("c1", tool, json.dumps(arguments))])
    return message.results[0]
