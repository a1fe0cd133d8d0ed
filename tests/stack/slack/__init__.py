"""A strict Slack workspace. `Slack` is what tests use; its docstring is the manual."""

from tests.stack.slack import (  # noqa: F401  (they declare the methods)
    canvases,
    chat,
    files,
    reading,
    search,
    streams,
    views,
)
from tests.stack.slack.message import Message
from tests.stack.slack.server import Slack
from tests.stack.slack.workspace import APP, BOT, BOT_ID, DOMAIN, TEAM

__all__ = ["APP", "BOT", "BOT_ID", "DOMAIN", "TEAM", "Message", "Slack"]
