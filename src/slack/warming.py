"""Keeps containers ready. An answer holds its own, so a second asker needs another."""

import contextlib

from src.jobs.services import Services
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.slack.api.client import Slack, SlackError
from src.store.activity import is_debugging
from src.store.table import TableError
from src.tools import search
from src.turn import runner


def warm_up(services: Services, deadline: Deadline) -> None:
    """Load what a turn needs, and open its connections to Slack and the table."""
    settings = services.settings
    slack = Slack(settings.slack_bot_token, deadline, settings.timings, patience=0)
    greeting = spawn(slack.auth_test)
    runner.warm_up(settings)
    search.warm_up(settings)
    with contextlib.suppress(TableError):
        is_debugging(services.table)
    with contextlib.suppress(SlackError):
        greeting.result()
