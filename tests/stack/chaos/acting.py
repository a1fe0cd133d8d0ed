"""Stories in which the bot acts in Slack. No action may happen twice, or without its approval."""

from tests.stack.slack import BOT, workspace

ODDS = {"post": 2, "sent task": 1, "canvas": 1}
# What a card shows, for the kinds of story that have one.
CARDS = {
    "sign-in": "tracker",
    "approval": "create_page",
    "post": "Post a message",
    "sent task": "Schedule task",
}
_REPORTS = {"post": "Posted to", "sent task": "Scheduled.", "canvas": "The canvas is made"}


def arrange(story, slack):
    if story.kind in ("post", "sent task"):
        id = _elsewhere(story)
        slack.channels[id] = workspace.channel(id, id.lower(), [story.user, BOT])


def calls_now(story, results):
    """As a model would: again if a crash came before the card, and not if Slack is out."""
    if story.kind not in CARDS or len(story.asked) > 1:
        return not results
    last = results[-1] if results else ""
    is_out = "because of an outage" in last or "Slack's rate limit" in last
    # Only a fault of Slack's excuses an answer in the place of the card.
    is_excused = is_out and any(each.startswith("slack") for each in +story.struck)
    story.asked[0].words = 40 if is_excused else 0
    return not results or "Make the call again" in last


def call(story):
    """Worded anew each time that the model is asked, so that only the card's wording is right."""
    words, to = f"{story.mark} in wording {story.hops}.", _elsewhere(story)
    return {
        "post": ("post_message", {"to": to, "text": words}),
        "sent task": ("schedule_task", {"to": to, "prompt": words, "in_minutes": 600}),
        "canvas": ("create_canvas", {"title": story.mark, "markdown": words}),
    }[story.kind]


def button(story):
    """One in four of the actions is denied."""
    return "deny" if story.kind in ODDS.keys() & CARDS and story.number % 4 == 3 else "approve"


def faults_in(story, slack, causes):
    """What is wrong with what the story has done, if anything."""
    elsewhere = [m for m in slack.messages if m.channel == _elsewhere(story)]
    if story.kind == "canvas":
        mine = [each for each in slack.canvases.values() if each.title == story.mark]
        done = [each for each in mine if each.access.keys() != {BOT}]
        files = [name for name, *_ in slack.uploads if story.mark in name]
        if any(each.access.keys() - {BOT, story.user, story.channel} for each in done):
            yield "a canvas is open to others"
        # Without the table nothing tells a second attempt of the first, as for an upload.
        if len(done) + len(files) > 1 and "table trouble" not in causes:
            yield "a document was made twice"
    else:
        done = [m.shown for m in elsewhere] + [task.prompt for task in story.stored_tasks]
        if len(done) > 1:
            yield "an action happened twice"
        if done and not (story.approved and _wording(done[0]) == _wording(story.approved)):
            yield "an action happened without its approval"
        if story.done_before_click:
            yield "an action happened before the click"
        if any(story.user not in message.shown for message in elsewhere):
            yield "a post does not say whom it is from"
        if any(task.channel != _elsewhere(story) for task in story.stored_tasks):
            yield "a task goes to the wrong place"
    if not done and any(_REPORTS[story.kind] in result for result in story.results):
        yield "an action is reported but did not happen"
    if not (done or causes or button(story) == "deny"):
        yield "nothing went wrong, and yet the action did not happen"


def has_acted(story, slack, tasks):
    return bool(tasks) or any(m.channel == _elsewhere(story) for m in slack.messages)


def _elsewhere(story):
    return f"CE{story.mark}"


def _wording(text):
    return text.partition("in wording ")[2].partition(".")[0]
