"""What operators learn of a turn: a log line, metrics, and a row for `/ai logs`. No text."""

import contextlib
import time

from src.runtime import log
from src.runtime.environment import lambda_function
from src.store.activity import TurnRecord, record_turn
from src.store.table import Table, TableError
from src.turn.outcome import Result


def report(
    table: Table, key: str, user: str, result: Result, began: float, first_words: float | None
) -> None:
    """`first_words` is the seconds from the question until they showed."""
    seconds = round(time.time() - began, 3)
    measures: dict[str, float] = {"Tokens": result.tokens}
    if first_words is not None and not result.failed:
        measures["FirstWordsMs"] = round(first_words * 1000)
    log.info(
        "turn.end",
        key=key,
        user=user,
        outcome=result.name,
        tools=result.tools,
        tokens=result.tokens,
        ms=round(seconds * 1000),
        first_words_ms=measures.get("FirstWordsMs"),
    )
    count(Answers=int(result.answered), Failures=int(result.failed), **measures)
    record = TurnRecord(
        at=began,
        request_id=log.request_id.get(),
        outcome=result.name,
        seconds=seconds,
        failed=result.failed,
        tools=result.tools,
    )
    with contextlib.suppress(TableError):
        record_turn(table, key, record)


def count(**measures: float) -> None:
    if function := lambda_function():
        log.metrics(function, **measures)
