"""Drawing, by whichever service `IMAGE_PROVIDER` names."""

from collections.abc import Callable
from typing import TypeVar

from src.config import REQUIRED_SETTING, Settings
from src.core.model import Fault, ModelError
from src.images import bedrock, gemini, novelai, openai, xai
from src.images.request import DrawingError, ImageRequest, Service
from src.providers.faults import ServiceError
from src.runtime import log
from src.runtime.abort import abortable
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn

T = TypeVar("T")
_SERVICES: dict[str, Service] = {
    "openai": openai,
    "xai": xai,
    "gemini": gemini,
    "bedrock": bedrock,
    "novelai": novelai,
}
# What httpx2 and botocore raise before a request has left. By name, so as to import neither.
_NOT_SENT = {"ConnectError", "ConnectTimeout", "EndpointConnectionError", "ConnectTimeoutError"}
_GATEWAY_TIMEOUTS = {408, 504, 524}
_CAUSES: dict[Fault, str] = {
    "unknown_model": "The model is unknown or retired: set IMAGE_MODEL to a current one",
    "wrong_path": "The server has no such path: check its base URL",
    "not_enabled": "The account may not use the model yet: request access to it",
    "quota": "The account has no credit left",
    "rate_limit": "The rate limit is reached: try again in a minute",
    "outage": "The service is unavailable",
    "filtered": "The service declined to draw this",
}


def service(settings: Settings) -> Service:
    return _SERVICES[settings.image_provider]


def model(settings: Settings) -> str:
    return settings.image_model or service(settings).DEFAULT_MODEL


def describe(settings: Settings) -> str:
    return f"{service(settings).NAME} {model(settings)}"


def draw(settings: Settings, request: ImageRequest, deadline: Deadline) -> bytes:
    """The picture's file. Raises `DrawingError`."""
    drawer, limit = service(settings), deadline.within(settings.timings.drawing)
    return _call(drawer, lambda: drawer.draw(settings, request, limit), limit)


def check(settings: Settings, deadline: Deadline) -> str:
    """Try the key and the model, and say what will draw. Raises `ConfigError` or `DrawingError`."""
    if settings.image_provider in REQUIRED_SETTING:
        settings.require(REQUIRED_SETTING[settings.image_provider])
    drawer, limit = service(settings), deadline.within(deadline.remaining())
    note = _call(drawer, lambda: drawer.check(settings, model(settings), limit), limit)
    return f"{describe(settings)} ({note})" if note else describe(settings)


def _call(drawer: Service, send: Callable[[], T], limit: Deadline) -> T:
    def send_until_stopped() -> T:
        with abortable(limit):
            return send()

    try:
        return limit.wait(spawn(send_until_stopped))
    except Exception as error:  # five services, and three HTTP stacks under them
        log.failure("image.failed", error)
        raise _explained(error, drawer, limit) from None
    finally:
        limit.stop("abandoned")


def _explained(error: Exception, drawer: Service, limit: Deadline) -> DrawingError:
    if isinstance(error, DrawingError):
        return error
    if isinstance(error, ModelError) and error.fault == "auth":
        # The service's own words may quote a part of the key, or the account and the role.
        return DrawingError(f"Access is refused: check {drawer.CREDENTIALS} ({error.code}).")
    if isinstance(error, ServiceError) and error.status in _GATEWAY_TIMEOUTS:
        return DrawingError(f"The service timed out (HTTP {error.status}).", maybe_charged=True)
    if isinstance(error, ServiceError):
        cause = _CAUSES.get(error.fault, "The request was refused")
        if drawer is bedrock and error.fault == "unknown_model":
            cause += ", or check BEDROCK_IMAGE_REGION or choose another IMAGE_PROVIDER"
        return DrawingError(f"{cause} (HTTP {error.status}: {str(error)[:300]}).")
    if _was_not_sent(error):
        return DrawingError("The service cannot be reached.")
    late = isinstance(error, Interrupted) or limit.reason
    cause = "did not answer in time" if late else "gave no usable answer"
    return DrawingError(f"The service {cause}.", maybe_charged=True)


def _was_not_sent(error: BaseException | None) -> bool:
    return error is not None and (
        type(error).__name__ in _NOT_SENT or _was_not_sent(error.__cause__)
    )
