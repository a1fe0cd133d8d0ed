"""JSON log lines that carry the request id, and neither secrets, paths nor message text."""

import contextvars
import json
import logging
import re
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from typing import TextIO

NAMESPACE = "LambdaSlackBot"
request_id: contextvars.ContextVar[str] = contextvars.ContextVar("request_id", default="-")
# Asked only when there is a debug line to write, so that an ordinary turn does not wait for it.
verbose = contextvars.ContextVar[Callable[[], bool]]("verbose", default=lambda: False)

_TOKENS = r"\b(?:xox[a-z]|xapp|sk|xai|tvly|pst)-[\w*.-]{8,}|\bAIza[\w-]{20,}|\bA[KS]IA\w{16}"
_PATHS = r"(?<![\w.:/])/(?:var|opt|home|root|usr|tmp|Users|app)/[^\s\"'\\]*"
_hidden = re.compile(f"{_TOKENS}|{_PATHS}")
_level = logging.INFO
_stream: TextIO | None = None


def configure(level: str, secrets: Iterable[str], stream: TextIO | None = None) -> None:
    global _hidden, _level, _stream
    known = sorted((secret for secret in secrets if len(secret) >= 8), key=len, reverse=True)
    _hidden = re.compile("|".join([*map(re.escape, known), _TOKENS, _PATHS]))
    _level, _stream = logging.getLevelNamesMapping()[level], stream
    # Below WARNING, the SDKs log whole requests.
    logging.basicConfig(level=logging.WARNING, handlers=[_Libraries()], force=True)
    logging.captureWarnings(True)


def scrub(text: str) -> str:
    return _hidden.sub("[hidden]", text)


def debug(event: str, **fields: object) -> None:
    """The only level whose fields may hold what people or services wrote."""
    _write(logging.DEBUG, event, fields)


def info(event: str, **fields: object) -> None:
    _write(logging.INFO, event, fields)


def warning(event: str, **fields: object) -> None:
    _write(logging.WARNING, event, fields)


def failure(event: str, error: BaseException, **fields: object) -> None:
    """Log the type and the place of an error. Its words may quote a message, so they are debug."""
    frames = traceback.walk_tb(error.__traceback__)
    trace = [f"{frame.f_globals.get('__name__')}:{line}" for frame, line in frames][-8:]
    _write(logging.ERROR, event, {"error": type(error).__name__, "trace": trace, **fields})
    debug(f"{event}.detail", detail=str(error)[:2000])


def metrics(function: str, **values: float) -> None:
    """One line in CloudWatch's embedded format, whatever the level. `...Ms` names are times."""
    units = [{"Name": n, "Unit": "Milliseconds" if n.endswith("Ms") else "Count"} for n in values]
    directive = {"Namespace": NAMESPACE, "Dimensions": [["Function"]], "Metrics": units}
    header = {"Timestamp": int(time.time() * 1000), "CloudWatchMetrics": [directive]}
    _print({"event": "metrics", "_aws": header, "Function": function, **values})


def _write(level: int, event: str, fields: dict[str, object]) -> None:
    if level >= _level or (level == logging.DEBUG and verbose.get()()):
        _print({"level": logging.getLevelName(level), "event": event, **fields})


def _print(fields: dict[str, object]) -> None:
    line = {"time": round(time.time(), 3), "request_id": request_id.get(), **fields}
    stream = _stream or sys.stdout
    stream.write(scrub(json.dumps(line, default=str)) + "\n")
    stream.flush()


class _Libraries(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _write(record.levelno, "library", {"logger": record.name, "line": record.lineno})
        debug("library.detail", detail=record.getMessage()[:2000])
