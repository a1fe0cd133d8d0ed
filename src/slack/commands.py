"""`/ai` in Slack."""

from src.jobs import Click, Command
from src.slack.visit import Visit


def run(visit: Visit, job: Command) -> None:
    raise NotImplementedError


def confirm(visit: Visit, click: Click) -> None:
    raise NotImplementedError
