"""`lambda-slack-bot serve`: the same listeners and the same turn, over Socket Mode."""

import os
import signal
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient

from src.cli import Worker, parser_for
from src.cli.checks import require_known_tools
from src.cli.sign_in import serve_pages
from src.cli.slack_tokens import check_app_token, check_bot_token
from src.config import Settings
from src.jobs.local_queue import JobQueue
from src.jobs.services import Services
from src.runtime import log, net
from src.runtime.deadline import Deadline
from src.runtime.environment import load_settings
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError
from src.store import open_table

GRACE_SECONDS = 25  # Kubernetes and ECS kill a container after 30
TICK_SECONDS = 60
_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def main(arguments: Sequence[str], worker: Worker) -> int:
    parser = parser_for("serve")
    parser.add_argument(
        "--grace",
        type=int,
        default=GRACE_SECONDS,
        metavar="SECONDS",
        help="how long a shutdown waits for running turns (default: %(default)s)",
    )
    parser.add_argument(
        "--listen",
        default="127.0.0.1:3000",
        metavar="HOST:PORT",
        help="where the sign-in pages are served if PUBLIC_URL is set (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    settings = load_settings()
    log.configure(settings.log_level, settings.secrets)
    settings.require("slack_bot_token", "slack_app_token")
    settings.require_models()
    require_known_tools(settings)

    table = open_table(settings)
    if settings.public_url:
        serve_pages(settings, table, options.listen)
    queue = JobQueue(
        table,
        work=lambda job, deadline: worker.work(services, job, deadline, False),
        give_up=lambda job, deadline: worker.work(services, job, deadline, True),
        timings=settings.timings,
    )
    services = Services(settings, table, queue.submit)
    socket = SocketModeHandler(
        worker.listen(services), settings.slack_app_token, web_client=WebClient(ssl=net.tls())
    )
    signalled, stopping = _on_signal(), threading.Event()
    connecting = spawn(_connect, socket, settings)
    while not connecting.done():
        if signalled:
            return 0
        time.sleep(0.02)
    if isinstance(error := connecting.exception(), SlackError | OSError):
        print(f"Slack cannot be reached ({log.scrub(str(error))}).", file=sys.stderr)
        return 1
    connecting.result()
    log.info("serve.started", table=settings.dynamodb_table_name or "sqlite")
    ended = threading.Event()  # leases are renewed for as long as turns run
    _every(settings.timings.renew_every, queue.sweep, until=ended)
    _every(TICK_SECONDS, lambda: worker.tick(services, Deadline(TICK_SECONDS)), until=stopping)
    while not signalled:
        time.sleep(0.1)
    stopping.set()

    log.info("serve.stopping")
    socket.client.socket_mode_request_listeners = []  # Slack sends what is not acknowledged again
    spawn(socket.client.close)  # it takes seconds
    log.info("serve.stopped", unfinished=queue.close(options.grace))
    ended.set()
    return 0


def _connect(socket: SocketModeHandler, settings: Settings) -> None:
    """The tokens first: with a wrong one, the bot would sit there and answer nobody."""
    deadline = Deadline(15)
    check_bot_token(settings, deadline)
    socket.client.wss_uri = check_app_token(settings, deadline)
    socket.client.connect()  # from here on, the client reconnects by itself


def _on_signal() -> list[int]:
    """Filled by the first SIGTERM or SIGINT. A second ends the process; its jobs are stored.

    It has to be polled: a signal that lands on another thread does not wake this one from a lock.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if received:
            os._exit(0)
        received.append(number)

    for number in _SIGNALS:
        signal.signal(number, note)
    return received


def _every(seconds: float, act: Callable[[], None], until: threading.Event) -> Future[None]:
    """Now, and then on the clock's multiples of `seconds`, as tasks fall due on the minute."""

    def repeat() -> None:
        while not until.is_set():
            log.request_id.set(str(uuid.uuid4()))
            try:
                act()
            except Exception as error:
                log.failure("timer.failed", error)
            until.wait(seconds - time.time() % seconds)

    return spawn(repeat)
