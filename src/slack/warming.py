"""Keeps containers ready. An answer holds its own, so a second asker needs another."""

import contextlib
from concurrent.futures import Future, wait
from typing import Any

from src import mcp
from src.jobs.services import Services
from src.providers.connection import connect
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Slack
from src.slack.api.directory import learn_workspace
from src.store.activity import is_debugging
from src.store.table import TableError
from src.tools import search
from src.turn import runner

_SLACK_CONNECTIONS = 3  # a turn begins with that many calls at once


def warm_up(services: Services, deadline: Deadline) -> None:
    """Load what a turn needs, and open its connections: Slack, the model, Lambda, the table."""
    settings = services.settings
    slack = Slack(settings.slack_bot_token, deadline, settings.timings, patience=0)
    runner.warm_up(settings)
    calls: list[Future[Any]] = [
        *(spawn(learn_workspace, slack) for _ in range(_SLACK_CONNECTIONS)),
        spawn(connect, settings),
        spawn(services.concurrency),
    ]
    search.warm_up(settings)
    mcp.warm_up(settings)
    with contextlib.suppress(TableError):
        is_debugging(services.table)
    wait(calls)
