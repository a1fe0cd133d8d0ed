"""The story of a sign-in: a paused question, a browser, a code, a refresh, and one call."""

import contextlib
import copy
import json
import time

from tests.stack.aws import FunctionError
from tests.stack.models import Say
from tests.stack.oauth_server import PUBLIC_URL, Browser

_TRIES = 6
_CARDS = ("sign_in", "approve")
_KILLS = {"killed", "killed between hops"}


def call(story, prompt, asked):
    """The model's next call, or none if it answers. `asked` learns how its turn has to end."""
    results = prompt.fresh_results
    if not results:
        asked.words = 0
        return Say("One moment.", calls=[("load_tools", {"system": "tracker"})], per_token=0.05)
    if results[-1].startswith("You can now call"):
        asked.words = 40 if story.place == "direct" else 0  # elsewhere it needs approval
        return Say(calls=[("tracker__create_issue", {"title": story.mark})], first_token=0.1)
    asked.words = 40
    return None


def play(world, story, rest):
    """Do what each card asks, as a person who tries again when something fails."""
    for _ in range(4):
        asked = story.asked[-1]
        if (card := _open_card(world, story, asked)) is None:
            return
        if "sign_in" in card.buttons and story.mark in world.tracker.replayed_by:
            asked.words = 0  # the provider has ended the grant; `check` asks why
        after = story.expect(f"after:{asked.key}")
        for attempt in range(_TRIES):
            if "sign_in" in card.buttons:
                _sign_in(world, story, rest, card, is_first=attempt == 0)
            else:
                _click(world, story, rest, card, "approve")
            if after.key in story.jobs:
                break
            time.sleep(2)  # an outage passes
        assert after.key in story.jobs, "the turn never went on"


def check(world, story):
    """What the promise adds for this story. Returns what to count."""
    ran = [each for each in world.tracker.calls if story.mark in str(each)]
    expected = (story.mark, "create_issue", {"title": story.mark})
    assert ran in ([], [expected]), f"the calls were {ran}"
    reported = [each for each in story.results if "create_issue done" in each]
    assert ran or not reported, "a call is reported but never ran"
    assert all(each.endswith(f"done for {story.mark}") for each in reported), "it is another's"

    struck = set(+story.struck)
    events = {entry["event"] for entry in story.logs}
    excuses = (struck & {*_KILLS, "given up"}) | (events & {"table.failed", "claim.unavailable"})
    has_model_failed = any(each.startswith("model") for each in struck)
    assert reported or excuses or has_model_failed, "the call was not made, and nothing says why"
    # A kill between the provider's answer and its storing loses the new token for good.
    is_replayed = story.mark in world.tracker.replayed_by
    assert not is_replayed or "killed" in struck, "a refresh token was spent twice"

    public = json.dumps([m.blocks for m in world.slack.messages if m.channel == story.channel])
    assert PUBLIC_URL not in public, "a link was shown to the room"
    private = [m for m in world.slack.private if m.channel == story.channel]
    assert all(m.user == story.user for m in private), "a link went to somebody else"
    seen = json.dumps([story.logs, story.results, [each.seen for each in story.asked], public])
    seen += json.dumps(world.table.call("Scan")["Items"])
    assert not any(token in seen for token in world.tracker.issued), "a token got out"
    left = [each for each in story.asked[:-1] if _open_card(world, story, each)]
    assert not left or excuses or "slack down" in struck, "a card still asks for what is done"
    return ["also: signed in, and called once" if ran else "also: a sign-in's call was not made"]


def _open_card(world, story, asked):
    def is_open(message):
        turn = (message.metadata or {}).get("event_payload", {}).get("turn")
        return turn == asked.key and any(name in message.buttons for name in _CARDS)

    return copy.deepcopy(next(filter(is_open, world.messages_of(story)), None))


def _sign_in(world, story, rest, card, is_first):
    def invitations():
        own = (m for m in list(world.slack.private) if m.user == story.user)
        return [m for m in own if "sign_in_link" in m.buttons]

    if not (is_first and invitations()):
        _click(world, story, rest, card, "sign_in")
    if not invitations():
        return
    invitation, browser = copy.deepcopy(invitations()[-1]), Browser(world)
    if not _load(browser, invitation.buttons["sign_in_link"]["url"]):
        return
    if _load(browser, f"{browser.open(browser.link).url}&account={story.mark}"):
        world.tracker.expire(account=story.mark)  # so that the turn has to refresh
        _click(world, story, rest, invitation, "sign_in_code", browser.code)


def _load(browser, url):
    """Reloads a page that did not come."""
    for _ in range(3):
        with contextlib.suppress(FunctionError):
            if browser.open(url).status != 503:
                return browser.status == 200
        url = browser.url
        time.sleep(2)
    return False


def _click(world, story, rest, message, action, value=None):
    for _ in range(2):  # an impatient person
        with contextlib.suppress(FunctionError):
            world.click(message, action, story.user, value, wait=False)
    rest()
