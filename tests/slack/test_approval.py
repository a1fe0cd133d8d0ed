"""Approval from end to end: through the handler, to a real MCP server."""

import contextlib
import copy
import json
import os
import re
import sys

import pytest
from msgspec.structs import replace

from src.cli import ask
from src.runtime.tasks import spawn
from src.store.dynamodb import DynamoTable
from src.store.tasks import Task, Tasks
from tests.stack import aws
from tests.stack.fleet import ROOT
from tests.stack.models import COMPATIBLE_URL, Say
from tests.stack.world import IMPATIENT, SHORT_LEASE, World

CREATE = ("wiki__create_page", {"title": "휴가 안내"})
CREATED = ("create_page", {"title": "휴가 안내"})
UNKNOWN = "I do not know whether"


def create_a_page(prompt):
    if prompt.fresh_results:
        return Say(f"Result: {prompt.fresh_results[-1].splitlines()[-1]}")
    return Say("Let me see.", calls=[CREATE], reasoning="A page is wanted.")


@pytest.fixture
def open_world(internet, wiki):
    with contextlib.ExitStack() as stack:

        def make(crashes=0, **settings):
            servers = {"wiki": wiki.config(no_approval=["search"])}
            world = stack.enter_context(World(internet, **{"MCP_SERVERS": servers} | settings))
            world.models.script = create_a_page

            @stack.callback
            def nothing_broke():
                assert len(world.functions.errors) == crashes, world.functions.errors
                assert not world.models.refused

            return world

        yield make


@pytest.fixture
def world(open_world):
    return open_world()


@pytest.fixture
def stored():
    return DynamoTable(aws.NAME, aws.REGION)


def card_in(world):
    """The open card, and a copy that keeps its buttons, as a screen that lags does."""
    (card,) = [m for m in world.slack.messages if "approve" in m.buttons and not m.deleted]
    return card, copy.deepcopy(card)


def told(world):
    return [(message.user, message.shown) for message in world.slack.private]


def test_the_example_in_the_docs(open_world, wiki):
    manual = (ROOT / "docs" / "mcp.md").read_text()
    servers, preview = re.findall(r"```(?:json|text)\n(.*?)\n```", manual, re.S)
    world = open_world(MCP_SERVERS={"wiki": json.loads(servers)["wiki"] | wiki.config()})
    turn = world.ask("Create a page", channel="D01")
    card, _ = card_in(world)
    assert preview in card.shown and set(card.buttons) == {"approve", "allow", "deny"}
    assert turn.replies == [card] and not wiki.calls  # and the invocation has ended

    world.click(card, "approve")
    assert wiki.calls == [CREATED] and not card.buttons
    assert [reply.shown for reply in turn.replies] == [
        f"Approved:\n{preview}",
        "Result: create_page done: 휴가 안내",
    ]
    world.models.script = lambda prompt: Say("Yes.")
    world.ask("Did it work?", channel="D01")
    assert world.models.prompts[-1].text.count("Create a page") == 1
    assert ["create_page done" in text for text in world.models.prompts[-1].results] == [True]
    world.ask("And here?")
    assert "wiki__search" not in world.models.prompts[-1].tools


def test_a_denial_runs_nothing_and_stands(world, wiki):
    turn = world.ask("Create a page")
    card, stale = card_in(world)
    world.click(card, "deny")
    world.click(stale, "approve")
    assert not wiki.calls and card.shown.startswith("Denied")
    assert turn.shown.count("Result: Not run: the person denied it.") == 1


def test_double_clicks_and_duplicated_jobs_run_it_once(world, wiki):
    world.functions.deliveries = 2
    turn = world.ask("Create a page")
    _, stale = card_in(world)
    for _ in range(3):
        world.click(stale, "approve", wait=False)
    world.settle()
    world.click(stale, "approve")
    world.send(turn, retry=1)
    world.settle()
    assert wiki.calls == [CREATED]
    assert len(turn.replies) == 2 and UNKNOWN not in turn.shown


def test_approve_and_deny_at_once_agree_with_what_happens(world, wiki):
    turn = world.ask("Create a page")
    card, stale = card_in(world)
    for click in [spawn(world.click, stale, action) for action in ("approve", "deny")]:
        click.result()
    world.settle()
    approved = card.shown.startswith("Approved")
    assert wiki.calls == [CREATED] * approved
    assert len(turn.replies) == 2 and ("denied it" in turn.shown) != approved


def test_not_even_an_admin_decides_for_the_asker(world, wiki):
    world.ask("Create a page")
    card, _ = card_in(world)
    world.click(card, "approve", user="U03")
    world.click(card, "deny", user="U02")
    refusal = "Only the person who asked can decide this."
    assert told(world) == [("U03", refusal), ("U02", refusal)] and not wiki.calls
    world.click(card, "approve")
    assert wiki.calls == [CREATED]


@pytest.mark.parametrize(("minutes", "words"), [(31, "has expired"), (61, "no longer open")])
def test_a_request_expires(world, wiki, stored, minutes, words):
    turn = world.ask("Create a page")
    card, _ = card_in(world)
    item = stored.read(f"approval#C01:{turn.message.ts}")
    record = json.loads(item.data)
    record["open_until"] -= minutes * 60
    aged = replace(item, data=json.dumps(record), expire_at=item.expire_at - minutes * 60)
    assert stored.write(aged, item.revision)
    world.click(card, "approve")
    assert words in card.shown + str(told(world))
    assert not wiki.calls and len(world.models.prompts) == 1


def test_a_lost_answer_is_told_and_not_repeated(world, wiki):
    turn = world.ask("Create a page")
    wiki.trouble = {"tools/call": "lost"}
    world.click(card_in(world)[0], "approve")
    assert wiki.calls == [CREATED] and UNKNOWN in turn.shown


def test_a_crash_during_the_call_is_told_and_not_repeated(open_world, wiki):
    world = open_world(processes=True, crashes=1, timings=SHORT_LEASE)
    turn = world.ask("Create a page")
    wiki.hold = True
    world.click(card_in(world)[0], "approve", wait=False)
    world.until(lambda: wiki.calls, 60)
    assert world.fleet.kill_busy(lambda c: "Resumed" in str(c.event)) == 1
    wiki.hold = False
    world.settle()
    assert wiki.calls == [CREATED]
    assert len(turn.replies) == 2 and UNKNOWN in turn.replies[1].shown


def test_a_retry_after_the_call_has_its_result(open_world, wiki):
    world = open_world(crashes=1, timings=IMPATIENT)
    turn = world.ask("Create a page")
    world.slack.trouble = lambda method, _: (
        429 if method == "chat.postMessage" and not world.functions.errors else None
    )
    world.click(card_in(world)[0], "approve")
    assert wiki.calls == [CREATED]
    assert turn.replies[-1].shown == "Result: create_page done: 휴가 안내"


def test_giving_up_after_the_call_does_not_just_say_try_again(open_world, wiki):
    world = open_world(crashes=3, timings=IMPATIENT)
    turn = world.ask("Create a page")
    world.slack.trouble = lambda method, call: (
        429 if method == "chat.postMessage" and "Result" in str(call["blocks"]) else None
    )
    world.click(card_in(world)[0], "approve")
    assert wiki.calls == [CREATED]
    assert "could not finish" in turn.shown
    assert "done already, so leave them out if you ask once more: wiki__create_page" in turn.shown


def test_a_click_whose_hand_over_fails_is_retried(open_world, wiki):
    world = open_world(crashes=1)
    world.ask("Create a page")
    world.functions.deliveries = 0
    world.click(card_in(world)[0], "approve")
    world.functions.deliveries, world.functions.refusals = 1, 2
    world.functions.invoke(world.functions.events[-1])
    world.settle()
    assert wiki.calls == [CREATED]


@pytest.mark.parametrize("began", [False, True])
def test_deny_overrules_an_approval_whose_call_has_not_begun(world, wiki, began):
    world.ask("Create a page")
    card, stale = card_in(world)
    world.functions.deliveries = lambda event: began or "Resumed" not in str(event)
    world.click(card, "approve")
    late, world.functions.deliveries = world.functions.events[-1], 1
    world.click(stale, "deny")
    world.run(late)
    assert wiki.calls == ([CREATED] if began else [])
    assert card.shown.startswith("Approved" if began else "Denied")
    assert ("can no longer be denied" in str(told(world))) == began


def test_a_click_that_could_be_neither_stored_nor_answered_is_retried(open_world, wiki):
    world = open_world(crashes=1, timings=IMPATIENT)
    world.ask("Create a page")

    def down_at_first(method, call):
        world.table.throttled = not (world.functions.errors or method == "chat.postEphemeral")
        return None if world.functions.errors else 503

    world.slack.trouble, world.table.throttled = down_at_first, True
    world.click(card_in(world)[0], "approve")
    assert wiki.calls == [CREATED]


def test_each_card_shows_the_id_that_its_task_gets(world, stored):
    def script(prompt):
        daily = {"prompt": "Report", "cron": f"0 {len(prompt.results)} * * *"}
        return Say("Set.") if len(prompt.results) == 2 else Say(calls=[("schedule_task", daily)])

    world.models.script, shown = script, []
    world.ask("Two reports a day")
    for _ in range(2):
        card, _ = card_in(world)
        shown += re.findall(r"Schedule task (\w+)", card.shown)
        world.click(card, "approve")
    assert shown == [task.id for task in Tasks(stored).of("U01")] and len(set(shown)) == 2


@pytest.mark.parametrize("since", ["question", "click", "going on"])
def test_without_the_table_nothing_runs(world, wiki, since):
    world.table.throttled = since == "question"
    turn = world.ask("Create a page")
    if since != "question":
        world.functions.deliveries = 0
        world.click(card_in(world)[0], "approve")
        if since == "going on":
            world.run(world.functions.events[-1])
        world.table.throttled = True
        world.run(world.functions.events[-1])
    assert not wiki.calls
    assert "storage" in turn.shown + str(told(world))
    assert ("approve" in turn.replies[0].buttons) == (since == "click")


def test_a_second_approval_in_the_resumed_turn(world, wiki):
    def script(prompt):
        done = len(prompt.results)
        return Say("Both exist.") if done == 2 else Say(calls=[(CREATE[0], {"title": str(done)})])

    world.models.script = script
    turn = world.ask("Create two pages")
    first, stale = card_in(world)
    world.click(first, "approve")
    world.click(stale, "approve")  # approves nothing further
    assert len(wiki.calls) == 1
    world.click(card_in(world)[0], "approve")
    assert [arguments["title"] for _, arguments in wiki.calls] == ["0", "1"]
    assert len(turn.replies) == 3 and turn.replies[-1].shown == "Both exist."
    world.models.script = lambda prompt: Say("Yes.")
    world.ask("Sure?", thread=turn)
    assert ["done" in text for text in world.models.prompts[-1].results] == [True, True]


@pytest.mark.parametrize(
    "settings",
    [
        {"LLM_PROVIDER": "openai"},
        {"LLM_PROVIDER": "xai", "XAI_API_KEY": "xai-stand-in-key"},
        {"LLM_PROVIDER": "bedrock"},
        {"LLM_PROVIDER": "gemini", "GEMINI_API_KEY": "stand-in-key"},
        {"LLM_PROVIDER": "compatible", "COMPATIBLE_BASE_URL": COMPATIBLE_URL},
    ],
    ids=lambda settings: settings["LLM_PROVIDER"],
)
def test_every_provider_accepts_the_resumed_history(open_world, wiki, settings):
    world = open_world(**settings)
    calls = [CREATE, ("wiki__search", {"query": "a"}), (CREATE[0], {"title": "Second"})]
    world.models.script = lambda prompt: (
        Say("Done.") if prompt.results else Say("Wait.", calls=calls, reasoning="Three things.")
    )
    turn = world.ask("Create pages")
    assert wiki.calls == [("search", {"query": "a"})]
    world.click(card_in(world)[0], "approve")
    assert len(wiki.calls) == 3 and turn.replies[-1].shown == "Done."
    assert [" done: " in text for text in world.models.prompts[-1].results] == [True] * 3


def test_the_card_shows_long_and_odd_arguments_exactly(world, wiki):
    arguments = {"title": "<!channel> <@U02> &amp; ``` *a* " + "가" * 3000}
    world.models.script = lambda prompt: (
        Say("Done.") if prompt.results else Say(calls=[(CREATE[0], arguments)])
    )
    world.ask("Create a page")
    card, _ = card_in(world)
    assert card.shown.replace("\u200b", "").endswith(f"title:\n{arguments['title']}")
    assert not [each for each in world.slack.notifications if each.why == "mention"]
    world.click(card, "approve")
    assert wiki.calls == [("create_page", arguments)]


def test_a_scheduled_run_asks_its_owner(world, wiki, stored):
    where = {"owner": "U01", "channel": "C02", "thread": None}
    Tasks(stored).add(Task(id="t1", **where, prompt="Create a page", timezone="UTC", next_run=1))
    world.tick()
    assert not wiki.calls
    world.click(card_in(world)[0], "approve")
    assert wiki.calls == [CREATED] and world.slack.messages[-1].shown.startswith("Result:")


@pytest.mark.parametrize(
    ("connect", "typed", "runs"), [(os.openpty, "y", 1), (os.openpty, "", 0), (os.pipe, "y", 0)]
)
def test_the_terminal_asks_on_the_terminal(world, wiki, monkeypatch, capsys, connect, typed, runs):
    keyboard, screen = connect() if connect is os.openpty else reversed(connect())
    with os.fdopen(keyboard, "w") as keys, os.fdopen(screen) as stdin:
        print(typed, file=keys, flush=True)
        monkeypatch.setattr(sys, "stdin", stdin)
        assert ask.main(["Create a page"]) == 0
    assert wiki.calls == [CREATED] * runs
    assert "title: 휴가 안내" in capsys.readouterr().err
