"""Drawing, by whichever service `IMAGE_PROVIDER` names."""

from collections.abc import Callable
from typing import TypeVar

from src.config import REQUIRED_SETTING, Settings
from src.images import bedrock, gemini, novelai, openai, xai
from src.images.request import DRAW_SECONDS, DrawingError, ImageRequest, Service
from src.runtime import log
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


def service(settings: Settings) -> Service:
    return _SERVICES[settings.image_provider]


def model(settings: Settings) -> str:
    return settings.image_model or service(settings).DEFAULT_MODEL


def describe(settings: Settings) -> str:
    if settings.image_provider == "none":
        return "none"
    return f"{service(settings).NAME} {model(settings)}"


def draw(settings: Settings, order: ImageRequest, deadline: Deadline) -> bytes:
    """The picture's file. Raises `DrawingError`."""
    limit = deadline.within(DRAW_SECONDS)
    return _call(lambda: service(settings).draw(settings, order, limit), limit)


def check(settings: Settings, deadline: Deadline) -> None:
    """Try the key and the model without drawing. Raises `ConfigError` or `DrawingError`."""
    if settings.image_provider == "none":
        return
    if settings.image_provider in REQUIRED_SETTING:
        settings.require(REQUIRED_SETTING[settings.image_provider])
    _call(lambda: service(settings).check(settings, model(settings), deadline), deadline)


def _call(request: Callable[[], T], deadline: Deadline) -> T:
    try:
        return deadline.wait(spawn(request))
    except DrawingError as error:
        log.failure("image.refused", error)
        raise
    except Exception as error:  # five services, and three HTTP stacks under them
        log.failure("image.failed", error)
        if _NOT_SENT & {type(error).__name__, type(error.__cause__).__name__}:
            raise DrawingError("The service cannot be reached.") from None
        late = isinstance(error, Interrupted) or deadline.reason
        cause = "did not answer in time" if late else "gave no usable answer"
        raise DrawingError(f"The service {cause}.", maybe_charged=True) from None
