"""Speech to text, by whichever service `SPEECH_PROVIDER` names."""

import hashlib
from collections import deque

from src.config import REQUIRED_SETTING, Settings
from src.core.files import FileError
from src.core.model import Fault, ModelError
from src.runtime import log
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.speech.services import SERVICES, Audio

_CAUSES: dict[Fault, str] = {
    "unknown_model": "does not know the model: set SPEECH_MODEL to a current one",
    "quota": "has no credit left",
    "rate_limit": "is at its rate limit: try again in a minute",
    "outage": "is unavailable",
    "cut": "is unavailable",
}
# A long transcript is read in parts, and should be paid for once. Only its own audio finds one.
_recent: deque[tuple[tuple[str, str, bytes], str]] = deque(maxlen=8)


def provider(settings: Settings) -> str:
    """The service that listens, or `none`. The one that reads the questions comes first."""
    if settings.speech_provider != "auto":
        return settings.speech_provider
    usable = (
        name
        for name in (settings.llm_provider, *SERVICES)
        if name in SERVICES and settings.can_call(name) and _model(settings, name)
    )
    return next(usable, "none")


def max_bytes(settings: Settings) -> int:
    return min(settings.max_doc_bytes, SERVICES[provider(settings)].max_bytes)


def transcribe(settings: Settings, name: str, data: bytes, deadline: Deadline) -> str:
    """What is said in the file `name`. Raises `FileError` and `Interrupted`."""
    service = provider(settings)
    model, failure = _model(settings, service), f"{name} could not be transcribed:"
    if not settings.can_call(service) or not model:
        missing = REQUIRED_SETTING[service].upper() if model else "SPEECH_MODEL"
        raise FileError(f"{failure} an admin has to set {missing}.")
    if not (audio := Audio.of(data)):
        raise FileError(
            f"{failure} it is not m4a, mp4, mp3, wav, ogg, flac or webm, or is damaged."
        )
    key = service, model, hashlib.sha256(data).digest()
    if (known := dict(_recent.copy()).get(key)) is not None:
        return known
    try:
        text = deadline.wait(spawn(SERVICES[service].listen, settings, model, audio, deadline))
    except ModelError as error:
        deadline.check()
        log.failure("speech.failed", error)
        raise FileError(f"{failure} the speech service {_cause(error, service)}.") from None
    _recent.append((key, text.strip()))
    return text.strip()


def _model(settings: Settings, service: str) -> str:
    return settings.speech_model or SERVICES[service].default_model


def _cause(error: ModelError, service: str) -> str:
    if error.fault == "auth":  # its own words may quote a part of the key
        return f"refuses access: check {service.upper()}_API_KEY"
    return _CAUSES.get(error.fault, f"refused it ({str(error)[:300]})")
