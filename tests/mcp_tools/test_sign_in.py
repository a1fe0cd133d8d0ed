"""Signing in from end to end: Slack, a browser, and a real authorization server."""

import contextlib
import copy
import json
import re
import threading
import time

import pytest
from mcp.client.oauth import issuer_hash

from src.store.dynamodb import DynamoTable
from src.store.records import Records
from src.store.tasks import Task, Tasks
from tests.slack.test_home import form_about, home, press
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.oauth_server import PUBLIC_URL, Browser, Tracker
from tests.stack.slack import workspace
from tests.stack.world import World

DONE = "my-issues done for"


def my_issues(prompt):
    if "Hello" in prompt.last_user:
        return Say("Hi.")
    if prompt.fresh_results and not prompt.fresh_results[-1].startswith("You can now call"):
        return Say(f"Result: {prompt.fresh_results[-1].splitlines()[-1]}")
    if "tracker__my-issues" in prompt.tools:
        return Say(calls=[("tracker__my-issues", {"query": "open"})], reasoning="Now to ask.")
    return Say(calls=[("load_tools", {"system": "tracker"})], reasoning="Tools first.")


@pytest.fixture
def tracker():
    with Tracker() as tracker:
        yield tracker


@pytest.fixture
def open_world(internet, tracker):
    with contextlib.ExitStack() as stack:

        def make(server={}, **settings):
            servers = {"tracker": tracker.config(no_approval=["my-issues"]) | server}
            given = {"MCP_SERVERS": servers, "PUBLIC_URL": PUBLIC_URL} | settings
            world = stack.enter_context(World(internet, **given))
            world.models.script = my_issues

            @stack.callback
            def nothing_broke():
                assert not world.functions.errors and not world.models.refused

            return world

        yield make


@pytest.fixture
def world(open_world):
    return open_world()


def invitation(world, user="U01"):
    return [m for m in world.slack.private if m.user == user and "sign_in_link" in m.buttons][-1]


def link_in(message):
    return message.buttons["sign_in_link"]["url"]


def finish(world, account="kim", user="U01"):
    message = invitation(world, user)
    code = Browser(world).sign_in(link_in(message), account).code
    world.click(message, "sign_in_code", user, code)


def connect(world, account="kim", user="U01", channel="D01"):
    world.command("connect tracker", user, channel)
    finish(world, account, user)


def ask(world, **where):
    return world.ask("My issues?", **{"channel": "D01"} | where)


def status(world, user="U01"):
    return world.command("connect", user, "C01")[0].shown.rpartition(": ")[2]


def everything_stored(world):
    return json.dumps(world.table.call("Scan")["Items"])


@pytest.mark.parametrize("provider", ["openai", "bedrock"])
def test_a_question_pauses_for_a_sign_in_and_goes_on(open_world, tracker, capsys, provider):
    world = open_world(LLM_PROVIDER=provider, LOG_LEVEL="DEBUG")
    tracker.echo = True
    turn = ask(world)
    assert "your own tracker account" in turn.shown and not tracker.calls
    finish(world)
    assert [each.shown for each in turn.replies] == [
        "Signed in to tracker.",
        f"Result: {DONE} kim [hidden]",
    ]
    assert ask(world).shown == f"Result: {DONE} kim [hidden]"
    seen = [capsys.readouterr().out, everything_stored(world)]
    seen += [json.dumps(prompt.body) for prompt in world.models.prompts]
    assert tracker.issued and not any(token in "".join(seen) for token in tracker.issued)


def test_each_person_is_themselves_and_a_channel_needs_their_approval(world, tracker):
    connect(world)
    turn = ask(world, channel="C01", user="U02")
    assert PUBLIC_URL not in json.dumps([m.blocks for m in world.slack.messages])
    world.click(turn.replies[0], "sign_in", "U01")
    assert "Only the person who asked" in world.slack.private[-1].shown
    finish(world, "lee", "U02")
    card = turn.replies[-1]
    assert "everyone here will see" in card.shown and "allow" not in card.buttons
    assert not tracker.calls
    world.click(card, "approve", "U02")
    assert f"{DONE} lee" in turn.shown and f"{DONE} kim" in ask(world).shown


def test_a_guest_has_their_own_sign_in(world):
    world.slack.users["U09"] = workspace.user("U09", "Guest") | {"is_restricted": True}
    world.slack.channels["D09"] = workspace.direct("D09", "U09")
    connect(world, "guest", "U09", "D09")
    assert f"{DONE} guest" in ask(world, channel="D09", user="U09").shown


def test_a_forwarded_link_connects_nobody(world, tracker):
    turn = ask(world)
    forwarded = invitation(world)
    code = Browser(world).sign_in(link_in(forwarded), "lee").code
    world.command("connect tracker", "U02", "C01")
    world.click(invitation(world, "U02"), "sign_in_code", "U02", code)  # as the page tells them
    assert "fits no sign-in" in world.slack.private[-1].shown
    assert status(world) == status(world, "U02") == "not signed in"
    for wrong in ("x", "1", "22", "333", "4444"):
        world.click(forwarded, "sign_in_code", value=wrong)
    world.click(forwarded, "sign_in_code", value=code)
    assert status(world) == "not signed in" and len(turn.replies) == 1 and not tracker.calls


def age_links(seconds):
    def aged(stored):
        stored = copy.deepcopy(stored)
        for link in stored["links"].values():
            link["open_until"] -= seconds
        return stored

    records = Records(DynamoTable(aws.NAME, aws.REGION), "sign-in", dict)
    records.update("U01", aged, ttl=3600, user="U01")


def test_a_link_works_in_one_browser_once_and_expires(world, tracker):
    link = link_in(world.command("connect tracker")[0])
    browser = Browser(world).open(link)
    assert Browser(world).open(link).status == 410
    assert Browser(world).open(browser.link).consent("lee").status == 403 and not tracker.issued
    code = browser.sign_in(link, "kim").code
    assert browser.open(browser.url).code == code and browser.open(link).status == 410
    unused = link_in(world.command("connect tracker")[0])
    age_links(1801)
    assert Browser(world).open(unused).status == 410
    world.click(invitation(world), "sign_in_code", value=code)
    assert "fits no sign-in" in world.slack.private[-1].shown and status(world) == "not signed in"


@pytest.mark.parametrize(
    "path", ["/", "/oauth/", f"/oauth/start/U01/{'0' * 40}", f"/oauth/{'0' * 32}/callback"]
)
def test_other_addresses_get_a_page_that_says_what_to_do(world, path):
    page = world.get(path, "state=x&code=y", ["sign_in_x=1"])
    assert 400 < page["statusCode"] < 500 and "/ai connect" in page["body"]


def test_refusing_and_cancelling(world):
    turn = ask(world)
    assert "not granted" in Browser(world).sign_in(link_in(invitation(world)), "").text
    world.click(turn.replies[0], "deny")
    assert "Not signed in to tracker" in turn.shown and "did not sign in" in turn.shown


def test_two_invocations_spend_a_refresh_token_once(world, tracker):
    connect(world)
    ask(world)
    tracker.expire("kim")
    tracker.hold_refresh, calling = True, threading.Barrier(2, timeout=60)

    def together(prompt):
        say = my_issues(prompt)
        if say.calls and say.calls[0][0] != "load_tools":
            calling.wait()
        return say

    world.models.script = together
    roots = [world.slack.add("D01", "U01", "Topic") for _ in range(2)]
    turns = [world.send(world.compose("My issues?", thread=root)) for root in roots]
    world.until(lambda: tracker.refreshing.is_set() and tracker.rejected >= 2, 60)
    tracker.hold_refresh = False
    world.settle()
    assert all(f"{DONE} kim" in turn.shown for turn in turns)
    assert tracker.refreshes == 1 and not tracker.replayed_by


def test_an_approved_call_waits_out_a_lapsed_sign_in_and_runs_once(world, tracker):
    connect(world)
    turn = ask(world, channel="C01")
    tracker.lapse()
    world.click(turn.replies[0], "approve")
    assert "your own tracker account" in turn.shown and not tracker.calls
    message = invitation(world)
    code = Browser(world).sign_in(link_in(message), "kim").code
    lagging = copy.deepcopy(message)
    for _ in range(2):
        world.click(lagging, "sign_in_code", value=code, wait=False)
    world.settle()
    assert turn.shown.count(DONE) == len(tracker.calls) == 1


def test_a_sign_in_approves_no_other_call_of_its_hop(world, tracker):
    connect(world)
    ask(world)
    tracker.lapse()
    both = [("tracker__create_issue", {"title": "A"}), ("tracker__my-issues", {"query": "b"})]
    world.models.script = lambda prompt: Say("Done.") if prompt.fresh_results else Say(calls=both)
    ask(world)
    finish(world)
    assert [tool for _, tool, _ in tracker.calls] == ["my-issues"] * 2
    assert world.models.prompts[-1].fresh_results[0].endswith("Make the call again.")


def test_a_server_may_ask_for_another_scope(open_world, tracker):
    callback = f"{PUBLIC_URL}/oauth/{issuer_hash(tracker.origin)}/callback"
    tracker.add_client("ours", "a-client-secret", callback)
    client = {"issuer": tracker.origin, "client_id": "ours", "client_secret": "a-client-secret"}
    world = open_world({"oauth": client})
    connect(world)
    tracker.needed_scope = "write"
    turn = ask(world)
    finish(world)
    assert f"{DONE} kim" in turn.shown and list(tracker.clients) == ["ours"]


@pytest.mark.parametrize("command", ["disconnect tracker", "forget"])
def test_signing_out_revokes_and_erases(world, tracker, command):
    connect(world)
    ask(world)
    Browser(world).sign_in(link_in(world.command("connect tracker")[0]), "never confirmed")
    (reply,) = world.command(command)
    if command == "forget":
        world.click(reply, "forget")
        assert "oauth#" not in everything_stored(world)
    assert not tracker.live and status(world) == "not signed in"
    assert " tokens" not in everything_stored(world) and "mcp#" not in everything_stored(world)


def test_a_scheduled_run_uses_its_owners_sign_in_and_pauses_in_private(world, tracker):
    tasks = Tasks(DynamoTable(aws.NAME, aws.REGION))

    def run(id, channel):
        due = int(time.time()) - 1
        where = {"owner": "U01", "channel": channel, "thread": None}
        tasks.add(Task(id=id, prompt="My issues?", timezone="UTC", next_run=due, **where))
        world.tick()

    connect(world)
    run("first", "D01")
    assert f"{DONE} kim" in world.slack.messages[-1].shown
    world.command("disconnect tracker")
    run("second", "C01")
    note = world.slack.messages[-1]
    assert note.channel == "D01" and "/ai tasks resume second" in note.shown
    assert not [m for m in world.slack.messages if m.channel == "C01" and not m.deleted]
    assert tasks.get("U01", "second").next_run is None
    world.click(note, "connect")
    finish(world)
    assert status(world) == "signed in"


def test_the_home_tab(world, tracker):
    turn = ask(world)
    press(world, home(world, "U02"), "bot:home.connect")
    tab = world.slack.homes["U02"]
    (link,) = re.findall(rf'"({PUBLIC_URL}[^"]+)"', json.dumps(tab.blocks))
    press(world, tab, "sign_in_link")
    press(world, home(world, "U02"), "sign_in_code", Browser(world).sign_in(link, "lee").code)
    assert status(world, "U02") == "signed in" and len(turn.replies) == 1
    press(world, world.slack.homes["U02"], "bot:home.disconnect")
    assert status(world, "U02") == "not signed in" and not tracker.live


def test_a_question_from_the_shortcut_goes_on_in_the_direct_messages(world):
    press(world, form_about(world), "bot:shortcut.summarise")
    finish(world)
    assert f"{DONE} kim" in world.slack.messages[-1].shown


def test_a_plain_question_reads_nothing_more(open_world, tracker):
    def table_calls(world):
        world.ask("Hello")
        world.aws_calls.clear()
        assert world.ask("Hello").shown == "Hi."
        return sorted(world.aws_calls)

    world = open_world()
    connect(world)
    tracker.requests = 0
    assert table_calls(world) == table_calls(open_world(MCP_SERVERS="")) and not tracker.requests


def test_without_a_public_address_the_person_is_told(open_world):
    world = open_world(PUBLIC_URL="")
    assert "PUBLIC_URL" in world.command("connect tracker")[0].shown
    assert "tracker" in world.command("connect other")[0].shown
