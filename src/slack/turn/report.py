"""What operators learn of a turn: a log line, metrics, and a row for `/ai logs`. No text."""

import contextlib
import time

from src.jobs.services import Services
from src.jobs.types import Question
from src.runtime import log
from src.runtime.environment import lambda_function
from src.store.activity import TurnRecord, record_turn
from src.store.table import TableError
from src.turn.runner import Answer


def report(
    bot: Services, question: Question, answer: Answer, began: float, first_words_at: float | None
) -> None:
    seconds = round(time.time() - began, 3)
    measures: dict[str, float] = {"Tokens": answer.tokens}
    if first_words_at and not (answer.failed or question.approval):
        measures["FirstWordsMs"] = round((first_words_at - float(question.ts)) * 1000)
    log.info(
        "turn.end",
        key=question.key,
        user=question.sender.id,
        outcome=answer.outcome,
        tools=answer.tools,
        tokens=answer.tokens,
        ms=round(seconds * 1000),
        first_words_ms=measures.get("FirstWordsMs"),
    )
    count(
        Answers=int(answer.outcome in ("answered", "truncated")),
        Failures=int(answer.failed),
        **measures,
    )
    record = TurnRecord(
        at=began,
        request_id=log.request_id.get(),
        outcome=answer.outcome,
        seconds=seconds,
        tools=tuple(answer.tools),
    )
    with contextlib.suppress(TableError):
        record_turn(bot.table, question.key, record)


def count(**measures: float) -> None:
    if function := lambda_function():
        log.metrics(function, **measures)
