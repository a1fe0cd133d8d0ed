"""The promise, checked against what a story's channel shows once everything has come to rest."""

import itertools
import math
import re

from src.notices import CATALOGUE
from src.slack.turn.steering import JOINED_REACTION
from tests.scripts import CURSOR, numbers
from tests.stack.chaos import acting, talking
from tests.stack.chaos.story import HANGS
from tests.stack.slack import BOT

# Each notice that may end a turn, and the faults that would explain it.
_CAUSES = {
    "gave_up": {"given up"},
    "timeout": {"model hangs", "tool hangs"},
    "model.cut": {"model cut"},
    "model.outage": {"model error", "model cut", "model hangs"},
    "no_storage": {"table trouble"},
    "failed": set(),
    "stopped": set(),
}
TWICE = "answered twice while the table failed"


class Broken(Exception):
    pass


def is_growing(message):
    return message.streaming or CURSOR in message.shown or "stop" in message.buttons


def verdicts(story, slack, executions=0):
    """What to count for the story. Raises `Broken`. `executions` are those of its approved call."""
    there = [m for m in slack.messages if m.channel == story.channel]
    posts = [m for m in there if m.user == BOT and not m.deleted]
    pauses = [m for m in posts if (m.metadata or {}).get("event_type") == "task_paused"]
    pictures = [m for m in posts if m.files]
    texts = [m for m in posts if m not in pictures + pauses]
    events = {entry["event"] for entry in story.logs}
    causes = set(+story.struck) | (story.faults & HANGS)  # these also shorten the deadline
    if events & {"table.failed", "claim.unavailable"}:
        causes.add("table trouble")

    _require(not any(map(is_growing, posts)), "a cursor, Stop button or open stream is left")
    _require(not any(m.ts in slack.statuses for m in there), "a status is left")
    left = {name for message in there for name in message.reactions}
    _require(left <= ({JOINED_REACTION} if story.kind == "burst" else set()), "a reaction is left")
    _require(not [each for each in events if each.endswith(".crashed")], "something crashed")
    _require({*story.errors} <= {"SlackError", "TableError"}, f"the handler raised {story.errors}")
    _require(executions <= 1, "an approved call ran twice")
    _require(executions or not _got(story, "create_page done"), "a call is reported but never ran")
    _require(pictures or not _got(story, "Posted as"), "a picture is reported but not there")
    if story.kind in talking.ODDS:
        owed = talking.owed(story, slack, causes)
        stems = [each.stem for each in story.asked if each not in owed]
        if story.kind == "edit" and "table trouble" in causes and _has_both(story, texts):
            return [TWICE]
        wrong, story.asked = list(talking.faults_in(story, slack, stems)), owed
        _require(not wrong, "; ".join(wrong))
    replies = {asked: [m for m in texts if _turn_of(m) == asked.key] for asked in story.asked}
    _require(sum(map(len, replies.values())) == len(texts), "a message belongs to no turn")

    joined = [each for each in story.asked if story.kind == "burst" and not replies[each]]
    found = [
        _ending(story, each, replies[each], causes) for each in story.asked if each not in joined
    ]
    found += [_joined(story, each, replies, causes) for each in joined]
    if story.kind == "errand":
        found += _errand(story, causes)
    if story.kind in acting.ODDS:
        wrong = list(acting.faults_in(story, slack, causes))
        _require(not wrong, "; ".join(wrong))
    failed = any(each.startswith("notice") or each == TWICE for each in found)
    _require(not pauses or failed or "table trouble" in causes, "a task that ran is called failed")
    ends = [entry["key"] for entry in story.logs if entry["event"] == "turn.end"]
    ran_twice = len(ends) > len(set(ends)) and not causes & {
        "killed",
        "killed between hops",
        "raised",
    }
    if len(pictures) > 1:
        found.append("also: uploaded twice while the table failed")
    elif ran_twice and TWICE not in found:
        found.append("also: run twice but shown once while the table failed")
    excused = [each for each in found if each.endswith("the table failed")]
    _require(not excused or "table trouble" in causes, "it was answered or uploaded twice")
    if story.kind == "burst":
        found.append(_order(story, replies, causes))
    return found


def _ending(story, asked, replies, causes):
    shown = _shown(replies)
    words, whole = numbers(shown, _last_asked(story, asked, shown).stem), list(range(asked.words))
    notices = [key for key in _CAUSES for _ in range(shown.count(CATALOGUE[key][0]))]
    named = [m for m in replies if any(title in m.shown for title in acting.CARDS.values())]
    cards = [m for m in named if not re.match(r"\d+ steps?\n", m.shown)]  # not a finished checklist
    if asked.was_answered and not (whole or cards) and "table trouble" in causes:
        whole = list(range(40))  # of two attempts, the one without a table had to refuse the call
    if not replies and "question deleted" in causes:
        return "nothing, since the question was deleted"
    _require(replies, "it got no reply")
    _require("One moment" not in shown, "retracted words are left")
    if max(words.count(0), len(cards)) > 1 or len(notices) > 1:
        _require(notices or cards or set(words) == set(whole), "it is doubled, and not whole")
        return TWICE
    if notices:
        _require(causes & _CAUSES[notices[0]], f"nothing explains the notice {notices[0]}")
        _require(words == whole[: len(words)], "the unfinished text is garbled")
        return f"notice: {notices[0]}"
    _require(words == whole and (words or cards), "the answer is not whole")
    return "whole answer" if words else "approval card"


def _has_both(story, texts):
    """The whole answer to each wording, once."""
    shown = _shown(texts)
    return all(numbers(shown, each.stem) == list(range(each.words)) for each in story.asked)


def _last_asked(story, asked, shown):
    """The model's stand-in answers the last question that has joined the turn."""
    others = story.asked if story.kind == "burst" else ()
    return next((each for each in others if numbers(shown, each.stem)), asked)


def _joined(story, asked, replies, causes):
    """It has no reply of its own, so another turn of the same person must have taken it in."""
    question = story.question(story.asked.index(asked))
    hosts = [
        each for each in story.asked if replies[each] and each.message.user == asked.message.user
    ]
    for host in hosts:
        shown = _shown(replies[host])
        has_notice = any(CATALOGUE[key][0] in shown for key in _CAUSES)
        if has_notice or f"]\n{question}" in _last_asked(story, host, shown).seen:
            is_excused = any(each.startswith(("slack", "killed")) for each in causes)
            _require(asked.message.reactions or is_excused, "it got no reply, nor a reaction")
            return "joined another turn"
    raise Broken("it got no reply")


def _errand(story, causes):
    """The model words its effects anew each time that it is asked, so a repeat would show."""
    _require(story.tasks or not _got(story, "Scheduled."), "a task is reported but not there")
    if story.tasks > 1:
        return ["also: scheduled twice while the table failed"]
    # A drawing that a kill cut off never arrived, and is made again.
    _require(story.drawings <= 1 or causes & {"killed", "table trouble"}, "it was drawn twice")
    return []


def _order(story, replies, causes):
    if "table trouble" in causes:
        return "bursts that met a failing table"
    answered = [asked for asked in story.asked if replies[asked] and asked.began < math.inf]
    for first, second in itertools.combinations(answered, 2):
        if first.arrived > second.began:  # it was overtaken before it reached the bot
            first, second = second, first
        _require(replies[first][-1].ts < replies[second][0].ts, "the answers are out of order")
        said, then = _shown(replies[first]), _shown(replies[second])
        stem, seen = _last_asked(story, first, said).stem, _last_asked(story, second, then).seen
        if numbers(then, _last_asked(story, second, then).stem):
            _require(
                numbers(seen, stem) == numbers(said, stem), "a turn did not see the one before"
            )
    return "bursts answered in order"


def _shown(messages):
    return "\n".join(message.shown for message in messages)


def _turn_of(message):
    return (message.metadata or {}).get("event_payload", {}).get("turn")


def _got(story, words):
    return any(words in result for result in story.results)


def _require(condition, otherwise):
    if not condition:
        raise Broken(otherwise)
