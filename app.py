"""The Lambda entry and the Bolt listeners.

Slack --POST--> lambda_handler --async self-invoke--> lambda_handler
                verify, filter, ack                   claim, admit, load, run, deliver, remember
"""

import contextlib
import functools
import logging
import sys
from typing import NamedTuple

from slack_bolt import Ack, App
from slack_bolt.authorization import AuthorizeResult

from src import mcp
from src.config import Settings
from src.jobs import lambda_queue, mailbox
from src.jobs.services import Services
from src.jobs.types import ChannelChanged, Job, PersonChanged, Question, Scheduled
from src.mcp import pages
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.environment import lambda_function, load_settings
from src.runtime.loading import load_ahead, without_collection
from src.runtime.tasks import spawn
from src.sandbox.service import keep_alive
from src.slack import warming
from src.slack.api import roster
from src.slack.api.client import Json, Pace, Slack
from src.slack.inbound import controls, dispatch, events, roster_events, views
from src.slack.job_context import JobContext
from src.slack.turn import pipeline
from src.store import open_table
from src.store.activity import debug_switch
from src.store.table import TableError


class Application(NamedTuple):
    services: Services
    bolt: App


def lambda_handler(event: Json, context: lambda_queue.Context) -> Json | None:
    return handle(start(), event, lambda_queue.begin(context))


@functools.cache
def start() -> Application:
    return assemble(load_settings())


def assemble(settings: Settings) -> Application:
    log.configure(settings.log_level, settings.secrets)
    settings.require("slack_bot_token", "slack_signing_secret")
    settings.require_models()
    submit = lambda_queue.Invoker(settings)
    services = Services(
        settings, open_table(settings), submit, lambda_queue.MAX_DEPTH, submit.concurrency
    )
    return Application(services, listen(services))


def handle(application: Application, event: Json, deadline: Deadline) -> Json | None:
    services = application.services
    if "job" in event:
        work(services, lambda_queue.job_in(event), deadline, gave_up=False)
    elif "Records" in event:
        for job in lambda_queue.failed_jobs_in(event):
            work(services, job, deadline.within(deadline.remaining()), gave_up=True)
    elif "tick" in event:
        with lambda_queue.waking_others(services.settings):
            tick(services, deadline)
    elif "warm" in event:
        settings = services.settings
        with lambda_queue.held(event["warm"]), deadline.owning_threads(settings.timings.join_grace):
            warming.warm_up(services, deadline)
    elif target := lambda_queue.page_asked_for(event):
        cookies = "; ".join(event.get("cookies") or ())
        page = pages.respond(services.settings, services.table, target, cookies)
        return lambda_queue.page_response(page.status, page.body, pages.HEADERS, page.cookie)
    else:
        return lambda_queue.respond(application.bolt, event)
    return None


def listen(services: Services) -> App:
    """The request path: no table, no model SDK, and no Slack call but to open a modal.

    If the hand-over fails, Bolt answers 500 and Slack sends the event again.
    """
    settings = services.settings
    app = App(
        name="lambda-slack-bot",
        logger=logging.Logger("bolt", logging.ERROR),  # below that, it logs whole requests
        signing_secret=settings.slack_signing_secret,
        process_before_response=True,
        # Instead of `auth.test`; `events` tells the bot's own messages by the envelope.
        authorize=lambda: AuthorizeResult(enterprise_id=None, team_id=None),
    )

    def hand_over(job: Job | None, ack: Ack) -> None:
        if job:
            services.submit(job)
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
        if body["event"].get("tab") == "home":
            hand_over(views.from_home_opened(body), ack)
        else:
            hand_over(events.from_agent_event(body, settings), ack)

    @app.event("team_join")
    @app.event("user_change")
    @app.event("channel_created")
    @app.event("channel_rename")
    @app.event("channel_archive")
    @app.event("channel_unarchive")
    @app.event("channel_deleted")
    def on_roster_event(body: Json, ack: Ack) -> None:
        hand_over(roster_events.job_for(body, settings), ack)

    @app.command(events.ANY)
    def on_command(body: Json, ack: Ack) -> None:
        hand_over(events.from_command(body), ack)

    @app.action(events.ANY)
    def on_click(body: Json, ack: Ack) -> None:
        in_view = "view" in body
        hand_over(views.from_click(body, settings) if in_view else events.from_click(body), ack)

    @app.message_shortcut(views.SHORTCUT)
    def on_shortcut(body: Json, ack: Ack) -> None:
        hand_over(views.from_shortcut(body, settings), ack)

    @app.view_submission(events.ANY)
    def on_submission(body: Json, ack: Ack) -> None:
        services.submit(views.from_submission(body))
        ack(**views.after_submission(body))

    app.event(events.ANY)(lambda: None)  # Slack counts a 404 as a failure, and retries it
    app.error(lambda error: log.failure("request.failed", error))
    return app


def work(services: Services, job: Job, deadline: Deadline, gave_up: bool) -> None:
    """Raises if the job should be tried again.

    With `gave_up`, the retries are used up or the job is too old, and its sender is only told.
    """

    def answer_run(run: Question, pace: Pace) -> None:
        own = deadline.within(deadline.remaining())
        _do(JobContext.of(services, run, own, pace), gave_up)

    if not (isinstance(job, Question) and isinstance(job.trigger, Scheduled)):
        _do(JobContext.of(services, job, deadline), gave_up)
    elif not (gave_up and dispatch.never_began(services, job)):
        dispatch.work_lane(services, job, deadline, answer_run, goes_on=not gave_up)


def _do(context: JobContext, gave_up: bool) -> None:
    services, job, deadline = context.services, context.job, context.deadline
    log.verbose.set(debug_switch(services.table))
    with deadline.owning_threads(services.settings.timings.join_grace):
        if isinstance(job, Question):
            pipeline.answer(context, job, gave_up=gave_up)
        elif isinstance(job, PersonChanged | ChannelChanged):
            roster.note(context.slack, services.table, job)
        else:
            controls.handle(context, job, gave_up=gave_up)


def tick(services: Services, deadline: Deadline) -> None:
    """Every minute: start due tasks and stranded questions, renew stored lists, keep warm."""
    settings = services.settings
    with deadline.owning_threads(settings.timings.join_grace):
        warming.warm_up(services, deadline)
        lists = spawn(mcp.refresh, settings, services.table, deadline.within(50))
        slack = Slack(settings.slack_bot_token, deadline.within(50), settings.timings, patience=0)
        listing = spawn(roster.refresh, slack, services.table)
        nudge = spawn(keep_alive, settings, deadline.within(10))
        for step in (mailbox.sweep, dispatch.tick):
            with contextlib.suppress(TableError):  # the next tick makes up for it
                step(services)
        lists.result()
        listing.result()
        nudge.result()


def main() -> None:
    """The `lambda-slack-bot` command."""
    from src import cli

    sys.exit(cli.main(sys.argv[1:], cli.Worker(listen, work, tick)))


if lambda_function():
    with without_collection():
        start()  # during Lambda's init, so that a wrong setting stops it with its message
    spawn(load_ahead)
