"""The promise, checked against what a story's channel shows once everything has come to rest."""

import itertools

from src.notices import CATALOGUE
from src.slack.stragglers import ON_THE_WAY_SECONDS
from tests.scripts import CURSOR, numbers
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
    _require(not any(m.reactions for m in there), "a reaction is left")
    _require(not [each for each in events if each.endswith(".crashed")], "something crashed")
    # The hand-over can time out, and so can a short invocation that also waits for the table.
    passing = {"SlackError", "TableError", "ReadTimeoutError"}
    passing |= {"Sandbox.Timedout"} if "table trouble" in causes and causes & HANGS else set()
    _require({*story.errors} <= passing, f"the handler raised {story.errors}")
    _require(executions <= 1, "an approved call ran twice")
    _require(executions or not _got(story, "create_page done"), "a call is reported but never ran")
    _require(pictures or not _got(story, "Posted as"), "a picture is reported but not there")
    replies = {asked: [m for m in texts if _turn_of(m) == asked.key] for asked in story.asked}
    _require(sum(map(len, replies.values())) == len(texts), "a message belongs to no turn")

    found = [_ending(asked, replies[asked], causes) for asked in story.asked]
    failed = any(each.startswith("notice") or each == TWICE for each in found)
    _require(not pauses or failed or "table trouble" in causes, "a task that ran is called failed")
    ends = [entry["key"] for entry in story.logs if entry["event"] == "turn.end"]
    ran_twice = len(ends) > len(set(ends)) and not causes & {"killed", "raised"}
    if len(pictures) > 1:
        found.append("also: uploaded twice while the table failed")
    elif ran_twice and TWICE not in found:
        found.append("also: run twice but shown once while the table failed")
    excused = [each for each in found if each.endswith("the table failed")]
    _require(not excused or "table trouble" in causes, "it was answered or uploaded twice")
    if story.kind == "burst":
        found.append(_order(story, replies, causes))
    return found


def _ending(asked, replies, causes):
    shown = "\n".join(message.shown for message in replies)
    words, whole = numbers(shown, asked.stem), list(range(asked.words))
    notices = [key for key in _CAUSES for _ in range(shown.count(CATALOGUE[key][0]))]
    cards = [message for message in replies if "create_page" in message.shown]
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


def _order(story, replies, causes):
    if causes & {"killed", "raised", "given up", "table trouble"}:
        return "bursts that met a crash or a failing table"
    unread = any(entry.get("method", "").startswith("conversations.") for entry in story.logs)
    for first, second in itertools.combinations(story.asked, 2):
        late = first.in_line_at - float(first.message.ts) > ON_THE_WAY_SECONDS - 1
        if (late or unread) and first.in_line_at > second.in_line_at - 1:
            return "bursts in which a late job could not be waited for"
        _require(replies[first][-1].ts < replies[second][0].ts, "the answers are out of order")
        said = numbers("\n".join(message.shown for message in replies[first]), first.stem)
        _require(numbers(second.seen, first.stem) == said, "a turn did not see the one before")
    return "bursts answered in order"


def _turn_of(message):
    return (message.metadata or {}).get("event_payload", {}).get("turn")


def _got(story, words):
    return any(words in result for result in story.results)


def _require(condition, otherwise):
    if not condition:
        raise Broken(otherwise)
