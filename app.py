"""The Lambda entry, the Bolt listeners and the steps of a turn.

Slack --POST--> lambda_handler --async self-invoke--> lambda_handler
                verify, filter, ack                   claim, admit, recall, ask, reply
"""

import contextlib
import functools
import logging
import sys

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult

from src import mcp
from src.jobs import lambda_queue
from src.jobs.services import Services
from src.jobs.types import Job, Question
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.environment import lambda_function, load_settings
from src.runtime.loading import load_ahead, without_collection
from src.runtime.tasks import spawn
from src.slack.api.client import Json
from src.slack.inbound import controls, events, scheduled
from src.slack.turn.pipeline import Turn
from src.store import open_table
from src.store.table import TableError
from src.tools import search
from src.turn import runner


def lambda_handler(event: Json, context: lambda_queue.Context) -> Json | None:
    log.request_id.set(context.aws_request_id)
    log.verbose.set(False)
    bot, app = start()
    deadline = Deadline(context.get_remaining_time_in_millis() / 1000 - 1)
    if "job" in event:
        work(bot, lambda_queue.job_in(event), deadline)
    elif "Records" in event:
        for job in lambda_queue.failed_jobs_in(event):
            give_up(bot, job, deadline)
    elif "tick" in event:
        tick(bot)
    else:
        return lambda_queue.respond(app, event)
    return None


@functools.cache
def start() -> tuple[Services, App]:
    settings = load_settings()
    log.configure(settings.log_level, settings.secrets)
    settings.require("slack_bot_token", "slack_signing_secret")
    settings.require_models()
    bot = Services(settings, open_table(settings), submit=lambda_queue.Invoker(settings))
    return bot, listen(bot)


def listen(bot: Services) -> App:
    """The request path: no table, no Slack call, no model SDK.

    If the hand-over fails, Bolt answers 500 and Slack sends the event again.
    """
    settings = bot.settings
    app = App(
        name="lambda-slack-bot",
        logger=logging.Logger("bolt", logging.ERROR),  # below that, it logs whole requests
        signing_secret=settings.slack_signing_secret,
        process_before_response=True,
        # Instead of `auth.test`; `intake` tells the bot's own messages by the envelope.
        authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
    )

    def hand_over(job: Job | None, ack: Ack) -> None:
        if job:
            bot.submit(job)
        ack()

    @app.event("app_mention")
    @app.event("message")
    def on_message(body: Json, ack: Ack) -> None:
        hand_over(events.from_message(body, settings), ack)

    @app.event("reaction_added")
    def on_reaction(body: Json, ack: Ack) -> None:
        hand_over(events.from_reaction(body, settings), ack)

    @app.event("agent_session_stopped")
    @app.event("app_home_opened")
    def on_agent_event(body: Json, ack: Ack) -> None:
        hand_over(events.from_agent_event(body, settings), ack)

    @app.command(events.ANY)
    def on_command(body: Json, ack: Ack) -> None:
        hand_over(events.from_command(body), ack)

    @app.action(events.ANY)
    def on_click(body: Json, ack: Ack) -> None:
        hand_over(events.from_click(body), ack)

    app.event(events.ANY)(lambda: None)  # Slack counts a 404 as a failure, and retries it
    app.error(lambda error: log.failure("request.failed", error))
    return app


def work(bot: Services, job: Job, deadline: Deadline) -> None:
    """Raises if the job should be tried again."""
    if isinstance(job, Question):
        answer(bot, job, deadline)
    else:
        controls.handle(bot, job, deadline)


def answer(bot: Services, question: Question, deadline: Deadline) -> None:
    spawn(runner.warm_up, bot.settings)  # a cold SDK loads while Slack and the table are read
    with Turn(bot, question, deadline) as turn:
        if turn.claim() and turn.admit():
            earlier_turns = turn.recall()
            turn.reply(turn.ask(earlier_turns))


def give_up(bot: Services, job: Job, deadline: Deadline) -> None:
    """The retries are used up, or the job is too old. Tell whoever is waiting."""
    if not isinstance(job, Question):
        return controls.give_up(bot, job, deadline)
    with Turn(bot, job, deadline) as turn:
        if turn.claim(after_failure=True) and turn.admit(to_give_up=True):
            turn.refuse("gave_up")
    return None


def tick(bot: Services) -> None:
    """Every minute: start the tasks that are due, renew MCP tool lists, keep a container warm."""
    runner.warm_up(bot.settings)
    search.warm_up(bot.settings)
    lists = spawn(mcp.refresh, bot.settings, bot.table, Deadline(50))
    with contextlib.suppress(TableError):  # the next tick makes up for it
        scheduled.tick(bot)
    lists.result()


def main() -> None:
    """The `lambda-slack-bot` command."""
    from src import cli

    sys.exit(cli.main(sys.argv[1:], cli.Worker(listen, work, give_up, tick)))


if lambda_function():
    with without_collection():
        start()  # during Lambda's init, so that a wrong setting stops it with its message
    spawn(load_ahead)
