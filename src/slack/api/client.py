"""slack-sdk's client on kept-alive connections, with retries that fit a deadline."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from typing import Any, Protocol

from slack_sdk import WebClient
from slack_sdk.web import SlackResponse

from src.runtime import log, net
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.timings import Timings

Json = dict[str, Any]
# Repeating one of these could show an answer twice. A private notice is better twice than never.
_ONCE_ONLY = {
    "canvases.create",
    "chat.postMessage",
    "chat.startStream",
    "chat.appendStream",
}
_SERVER_FAULTS = {"internal_error", "fatal_error", "service_unavailable", "request_timeout"}


class SlackError(Exception):
    def __init__(self, code: str, *, retry_after: float = 0, in_doubt: bool = False) -> None:
        super().__init__(code)
        self.code = code
        self.retry_after = retry_after
        self.in_doubt = in_doubt  # the call may have taken effect
        self.after_doubt = False  # an earlier try of it may have

    @property
    def retryable(self) -> bool:
        """Whether the same call may work later."""
        return self.in_doubt or self.code in ("ratelimited", "unreachable")


class Pace(Protocol):
    """Decides when a call is sent."""

    held_back: bool  # a rate limit has made one wait

    def __call__(
        self, method: str, params: Json, send: Callable[[], SlackResponse], deadline: Deadline
    ) -> SlackResponse: ...


class Slack(WebClient):
    """Raises `SlackError`. A retryable fault is tried again for up to `patience` seconds."""

    def __init__(
        self,
        token: str,
        deadline: Deadline,
        timings: Timings = Timings(),
        *,
        patience: float | None = None,
        haste: float = 1,
        pace: Pace | None = None,
    ) -> None:
        super().__init__(token=token)
        self.deadline, self.timings, self.pace = deadline, timings, pace
        self._patience = timings.slack_patience if patience is None else patience
        self._timeout = timings.slack_timeout / haste

    def with_patience(self, patience: float, *, quick: bool = False) -> "Slack":
        """A `quick` one waits half as long for each answer."""
        token, haste = self.token or "", 2 if quick else 1
        return Slack(
            token, self.deadline, self.timings, patience=patience, haste=haste, pace=self.pace
        )

    def persistently(self) -> "Slack":
        """For what has to get through: it outlasts a spent rate budget."""
        return self.with_patience(self.timings.slack_rate_window)

    def api_call(self, api_method: str, **request: Any) -> SlackResponse:
        give_up_at, pause, doubted = time.monotonic() + self._patience, 0.1, False
        params = request.get("params") or {}
        send = functools.partial(self._send, api_method, request.get("json"), params)
        while self.deadline.reason != "abandoned":
            try:
                return self.pace(api_method, params, send, self.deadline) if self.pace else send()
            except SlackError as error:
                log.info("slack.refused", method=api_method, code=error.code)
                error.after_doubt, doubted = doubted, doubted or error.in_doubt
                wait, pause = error.retry_after or pause, min(pause * 3, 5)
                unsafe = error.in_doubt and _is_once_only(api_method, request.get("json") or {})
                left = self.deadline.remaining(give_up_at - time.monotonic())
                if unsafe or not error.retryable or wait >= left:
                    raise
                with contextlib.suppress(Interrupted):
                    self.deadline.sleep(wait)
        raise SlackError("abandoned")  # the job has ended, and nobody wants the rest

    def _send(self, method: str, json: Json | None, params: Json) -> SlackResponse:
        import httpx2

        form = {k: int(v) if isinstance(v, bool) else v for k, v in params.items() if v is not None}
        headers = {**self.headers, "Authorization": f"Bearer {self.token}"}
        if json is not None:
            headers["Content-Type"] = "application/json;charset=utf-8"
        try:
            response = net.http().post(
                self.base_url + method,
                headers=headers,
                json=json,
                data=form or None,
                timeout=self.deadline.remaining(self._timeout),
            )
            if response.status_code == 429:
                seconds = float(response.headers.get("Retry-After", 1))
                raise SlackError("ratelimited", retry_after=seconds)
            body = response.raise_for_status().json()
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
            raise SlackError("unreachable") from None
        except (httpx2.HTTPError, ValueError) as error:
            raise SlackError(type(error).__name__, in_doubt=True) from None
        if not body.get("ok"):
            code = str(body.get("error")).replace("rate_limited", "ratelimited")  # Slack has both
            raise SlackError(code, in_doubt=code in _SERVER_FAULTS)
        return SlackResponse(
            client=self,
            http_verb="POST",
            api_url=self.base_url + method,
            req_args={},
            data=body,
            headers=dict(response.headers),
            status_code=response.status_code,
        )


@contextlib.contextmanager
def unless_refused() -> Iterator[None]:
    """A refusal for good only ends the block. What a later try may get through is raised."""
    try:
        yield
    except SlackError as error:
        if error.retryable:
            raise


def _is_once_only(method: str, body: Json) -> bool:
    if method == "chat.stopStream":  # one that only closes the stream is safe to repeat
        return "markdown_text" in body or "blocks" in body
    return method in _ONCE_ONLY


def next_cursor(page: SlackResponse) -> str:
    return (page["response_metadata"] or {}).get("next_cursor") or ""


def paged(method: Callable[..., SlackResponse], field: str, **arguments: Any) -> Iterator[Any]:
    """Every item of a listing. Only an empty cursor means the end; a short page does not."""
    cursor = arguments.pop("cursor", None)
    while True:
        page = method(cursor=cursor, **arguments)
        yield from page[field]
        if not (cursor := next_cursor(page)):
            return
