"""Stories in which the asker goes on after the first question: by a plain reply, or by an edit."""

from src.jobs.types import message_key
from tests.scripts import numbers
from tests.stack.slack import BOT
from tests.stack.world import Turn

ODDS = {"follow-up": 3, "edit": 3}
THANKS, ASIDE = "thanks for that", "said to a colleague"
_SECONDS = 600


def go_on(world, story, first, deliver):
    """`deliver(*turns)` sends their events and waits until all is at rest."""
    if story.kind == "edit":
        return _edit(world, story, first, deliver)
    for index, words in enumerate(["", THANKS], 1):
        text = f"{words} {story.question(index)}".strip()
        turn = world.compose_plain(text, thread=first, user=story.user)
        story.expect(
            message_key(story.channel, turn.message.ts), turn.message, 0 if words else None
        )
        deliver(turn)
    for user in (story.user + "B", story.user):  # the second has lost the floor
        deliver(world.compose_plain(f"{ASIDE} {story.question(1)}", thread=first, user=user))
    return None


def is_impatient(story):
    """Then the edit comes while the first answer is still being written."""
    return story.kind == "edit" and story.number % 2


def _edit(world, story, first, deliver):
    if is_impatient(story):
        world.until(lambda: story.hops or _posts(story, world.slack), _SECONDS)
    story.expect(story.asked[0].key, first.message)
    with world.slack.lock:
        world.slack.edit(first.message, first.message.text.replace("question 0", "question 1"))
    events = [world.slack.message_changed(first.message)]
    if story.place != "direct":
        events.append(world.slack.app_mention(first.message))
    story.random.shuffle(events)
    deliver(*(Turn(world.slack, first.message, event) for event in events))


def owed(story, slack, causes):
    """The turns that must show, of those that were asked. Each has the usual checks to pass."""
    if story.kind == "edit":
        old, new = story.asked
        is_told = any(m.channel == story.channel for m in slack.private) and causes
        is_old = numbers(_shown(story, slack), old.stem)
        return [old if is_old and (is_told or "table trouble" in causes) else new]
    answered = {
        (m.metadata or {}).get("event_payload", {}).get("turn") for m in _posts(story, slack)
    }
    first, follow_up, thanks = story.asked
    # Without the table's note of who was answered, a plain reply is other people's talk.
    is_lost = follow_up.key not in answered and "table trouble" in causes
    return [first, *([] if is_lost else [follow_up]), *([thanks] if thanks.key in answered else [])]


def faults_in(story, slack, stems):
    """`stems` are those of the answers that were not owed."""
    if any(numbers(_shown(story, slack), stem) for stem in stems):
        yield "words of another answer are left"
    if any(ASIDE in each.seen for each in story.asked):
        yield "talk that was not for the bot reached the model"


def _posts(story, slack):
    there = [m for m in list(slack.messages) if m.channel == story.channel]
    return [m for m in there if m.user == BOT and not m.deleted]


def _shown(story, slack):
    return "\n".join(message.shown for message in _posts(story, slack))
