"""What has been spent, what has happened lately, and the debug switch."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from src.commands import words
from src.commands.call import Call, CommandReply, Misuse
from src.core.text import one_line
from src.notices.times import moment_in_words
from src.runtime.tasks import spawn
from src.store import activity
from src.store.spending import Spending, Spent, everyones, today

DAYS = 7
USUAL_TURNS, MOST_TURNS = 10, 40
_SEARCHED_TURNS = 200  # for failures


def usage(call: Call, page: str) -> CommandReply:
    settings, unlimited = call.settings, call.say("spent.unlimited")
    spending = Spending(call.table, settings, call.person.id)
    days = [today(settings) - timedelta(back) for back in range(DAYS)]
    own = [read.result() for read in [spawn(spending.on, day) for day in days]]
    text = call.say(
        "spent",
        today=own[0],
        total=_total(own),
        days=DAYS,
        tokens=f"{settings.daily_token_limit:,}" if settings.daily_token_limit else unlimited,
        images=settings.daily_image_limit or unlimited,
        resets=moment_in_words(call.person.local(spending.resets), call.language),
    )
    if not (call.front.is_admin() and (entries := _by_person(call, days))):
        return CommandReply(text)
    return call.paged(f"{text}\n\n{call.say('spent.workspace', days=DAYS)}", entries, "usage", page)


def logs(call: Call, rest: str) -> CommandReply:
    call.require_admin()
    if words.keyword(rest) == "failed":
        return _failures(call)
    try:
        count = words.whole(rest, 1, MOST_TURNS) if rest else USUAL_TURNS
    except ValueError:
        raise Misuse(call.say("logs.count", most=MOST_TURNS)) from None
    if not (turns := activity.recent_turns(call.table, count)):
        return CommandReply(call.say("logs.none"))
    lines = (_logged(turn, ZoneInfo(call.person.timezone)) for turn in turns)
    return CommandReply(call.say("logs", zone=call.person.timezone), "\n".join(lines))


def debug(call: Call, rest: str) -> CommandReply:
    call.require_admin()
    try:
        on = words.switch(rest) if rest else activity.is_debugging(call.table)
    except ValueError:
        raise Misuse from None
    if rest:
        activity.set_debug(call.table, on)
    return CommandReply(
        call.say("debug.on" if on else "debug.off", minutes=activity.DEBUG_SECONDS // 60)
    )


def _failures(call: Call) -> CommandReply:
    turns = activity.recent_turns(call.table, _SEARCHED_TURNS)
    failed = [turn for turn in turns if turn.failed]
    text = call.say("logs.failed", failed=len(failed), count=len(turns))
    lines = (_logged(turn, ZoneInfo(call.person.timezone)) for turn in failed[:USUAL_TURNS])
    return CommandReply(text, "\n".join(lines))


def _by_person(call: Call, days: Sequence[date]) -> list[str]:
    """The biggest spender first."""
    daily = [everyones(call.table, day) for day in days]
    spent: defaultdict[str, list[Spent]] = defaultdict(list)
    for day in daily:
        for person, amount in day.items():
            spent[person].append(amount)
    totals = {person: _total(amounts) for person, amounts in spent.items()}
    people = sorted(totals, key=lambda person: -totals[person].tokens)
    names = call.front.names(people)
    return [
        call.say(
            "spent.person",
            name=names.get(person, person),
            total=totals[person],
            today=daily[0].get(person, Spent()),
        )
        for person in people
    ]


def _total(amounts: Sequence[Spent]) -> Spent:
    return Spent(sum(each.tokens for each in amounts), sum(each.images for each in amounts))


def _logged(turn: activity.TurnRecord, zone: ZoneInfo) -> str:
    votes = list(turn.feedback.values())
    columns = [
        f"{datetime.fromtimestamp(turn.at, zone):%m-%d %H:%M:%S}",
        turn.outcome,
        f"{turn.seconds:.1f}s",
        one_line(",".join(dict.fromkeys(turn.tools)), 100),
        *(f"{mark}{n}" for mark, good in (("👍", True), ("👎", False)) if (n := votes.count(good))),
        turn.request_id,
    ]
    return "  ".join(filter(None, columns))
