"""Lambda's side of things: the shapes of its events, and the function's call to itself."""

import base64
import contextlib
import time
from collections.abc import Iterator
from typing import Any, Protocol

import msgspec
from botocore.exceptions import BotoCoreError, ClientError
from slack_bolt import App, BoltRequest
from slack_bolt.error import BoltError

from src.config import Settings
from src.jobs.types import Job
from src.runtime import log, net
from src.runtime.deadline import Deadline
from src.runtime.environment import lambda_function
from src.store import migrations
from src.store.table import FORMAT

# Lambda drops the 17th invocation of a chain. The request and the first job are two of them.
MAX_DEPTH = 13
_OVERLAP_SECONDS = 0.3
_NEW_ACCOUNT = 10


class Context(Protocol):
    aws_request_id: str

    def get_remaining_time_in_millis(self) -> int: ...


def begin(context: Context) -> Deadline:
    """An invocation's clock. The logs carry its request id from here on."""
    log.request_id.set(context.aws_request_id)
    log.verbose.set(lambda: False)
    return Deadline(context.get_remaining_time_in_millis() / 1000 - 1)


class Invoker:
    """Hands a job to this same function, asynchronously."""

    def __init__(self, settings: Settings) -> None:
        # Two tries fit Slack's three seconds, and a job that arrives twice is done once.
        self._client = net.aws("lambda", settings.aws_region, timeout=1, attempts=2)

    def __call__(self, job: Job) -> None:
        self.send({"job": job, "format": FORMAT})

    def send(self, event: object) -> None:
        payload = msgspec.json.encode(event)
        reply = self._client.invoke(
            FunctionName=lambda_function(), InvocationType="Event", Payload=payload
        )
        reply["Payload"].read()  # empty, but the connection is not used again until it is read

    def concurrency(self) -> float:
        """The account's, which every function shares. That of a new account if AWS does not say."""
        try:
            limits = self._client.get_account_settings()["AccountLimit"]
            return float(limits.get("UnreservedConcurrentExecutions", _NEW_ACCOUNT))
        except (BotoCoreError, ClientError, KeyError) as error:
            log.warning("concurrency.unknown", error=type(error).__name__)
            return _NEW_ACCOUNT


@contextlib.contextmanager
def waking_others(settings: Settings) -> Iterator[None]:
    """For the tick. Invocations that overlap are the only way to reach several containers."""
    others = settings.warm_containers - 1
    until = time.time() + (_OVERLAP_SECONDS if others else 0)
    try:
        for _ in range(others):
            Invoker(settings).send({"warm": until})
    except (BotoCoreError, ClientError) as error:
        log.warning("warm.refused", code=type(error).__name__)
    with held(until):
        yield


@contextlib.contextmanager
def held(until: float) -> Iterator[None]:
    """Keep this container busy until then, so that Lambda gives the next event to another."""
    yield
    time.sleep(max(0, min(until - time.time(), _OVERLAP_SECONDS)))


def job_in(event: dict[str, Any]) -> Job:
    is_current = event.get("format") == FORMAT  # the queues outlast an upgrade
    job: Job = msgspec.convert(event["job"] if is_current else migrations.job(event["job"]), Job)
    return job


def failed_jobs_in(event: dict[str, Any]) -> list[Job]:
    """The jobs that Lambda gave up on, from a batch of the failure queue. A lost tick is none."""
    payloads = (msgspec.json.decode(r["body"]).get("requestPayload", {}) for r in event["Records"])
    return [job_in(payload) for payload in payloads if "job" in payload]


def page_asked_for(event: dict[str, Any]) -> str:
    """The path and query of a browser's request. Slack only ever posts."""
    if event.get("requestContext", {}).get("http", {}).get("method") != "GET":
        return ""
    return f"{event['rawPath']}?{event.get('rawQueryString', '')}"


def page_response(status: int, body: str, headers: dict[str, str], cookie: str) -> dict[str, Any]:
    cookies = [cookie] if cookie else []
    return {"statusCode": status, "body": body, "headers": headers, "cookies": cookies}


def respond(app: App, event: dict[str, Any]) -> dict[str, Any]:
    """Let Bolt answer a request from the HTTP API.

    Bolt's own adapter would import all of boto3, and run a forged lazy listener.
    """
    body = event.get("body") or ""
    try:
        if event.get("isBase64Encoded"):
            body = base64.b64decode(body).decode()
        headers = {k: v for k, v in event.get("headers", {}).items() if "bolt" not in k.lower()}
        request = BoltRequest(body=body, headers=headers)
    except (ValueError, TypeError, AttributeError, BoltError):  # Bolt parses before it verifies
        return {"statusCode": 400, "body": ""}
    response = app.dispatch(request)
    return {
        "statusCode": response.status,
        "body": response.body,
        "headers": response.first_headers(),
    }
