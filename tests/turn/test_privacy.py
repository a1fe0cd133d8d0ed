"""Edits, deletions and the room as it is now hold for everything that is stored."""

import copy
import threading

import pytest

from tests.scripts import in_hops, next_write, result_of, says, uses
from tests.stack.knowledge import Knowledge
from tests.stack.models import Say
from tests.stack.slack import BOT

DAILY = ("schedule_task", {"prompt": "Summarise", "cron": "0 9 * * *"})


def seen(world):
    return world.models.prompts[-1].text


def stored(world):
    return str(world.table.items())


def card(world):
    return next(m for m in world.slack.messages if "approve" in m.buttons)


def let_a_guest_in(world):
    world.slack.channels["C01"]["members"].append("U04")


@pytest.mark.parametrize("threaded", [False, True])
def test_a_direct_message_that_is_deleted_or_edited(world, threaded):
    where = {"thread": world.ask("Hi", channel="D01")} if threaded else {"channel": "D01"}
    file = world.slack.add_file("keys.txt", "QUAGGA")
    says(world, "Noted.")
    secret = world.ask("my password is WALNUT https://a.example/WALNUT", **where, files=[file])
    figure = world.ask("we have ZEBRA13 seats", **where)
    calls = [("search_web", {"query": "WALNUT ZEBRA13"}), ("read_attached_document", {})]
    world.models.script = lambda p: Say("Checked.") if p.fresh_results else Say(calls=calls)
    world.ask("Check it", **where)
    assert "QUAGGA" in stored(world)
    world.revise(secret)
    world.revise(figure, "we have ZEBRA31 seats")
    world.settle()
    assert "no file" in result_of(world, "read_attached_document", file="keys.txt", where=where)
    for word in ("WALNUT", "QUAGGA", "ZEBRA13"):
        assert word not in seen(world) + stored(world)
    assert "ZEBRA31" in seen(world) and "Checked." in seen(world)
    says(world)
    world.ask("And?", **where)
    assert "no file" in seen(world)  # a turn after the revisions keeps its results


def test_a_direct_message_that_is_deleted_while_it_is_answered(world):
    release = threading.Event()
    says(world, "WALNUT is weak.", hold=(0, release))
    turn = world.send(world.compose("my password is WALNUT", channel="D01"))
    world.until(lambda: world.models.prompts)
    world.slack.add("D01", "U01", "oops", turn.message)  # so the thread outlives its root
    world.revise(turn)
    world.functions.idle(about="MessageRevised")
    release.set()
    world.settle()
    assert "WALNUT" not in stored(world)


def test_edits_that_arrive_out_of_order(world):
    turn, events = world.ask("version ONE", channel="D01"), []
    for text in ("version TWO", "version THREE"):
        world.slack.edit(turn.message, text)
        events.append(world.slack.message_changed(turn.message))
    for event in reversed(events):
        world.event(event)
        world.settle()
    world.ask("Which?", channel="D01")
    assert [word in seen(world) for word in ("ONE", "TWO", "THREE")] == [False, False, True]


def test_the_bots_own_edits_and_unfurls_start_no_job(world):
    turn = world.ask("Hello", channel="D01")
    for message in (turn.message, turn.replies[0]):
        world.event(world.slack.message_changed(message))
    world.event(world.slack.message_deleted(turn.replies[0]))
    assert len(world.functions.events) == 1


@pytest.mark.parametrize("tool", ["fetch_thread_history", "read_history", "search_web"])
def test_a_deletion_in_a_channel_counts_for_stored_calls(world, tool):
    root = world.slack.add("C01", "U02", "Topic")
    oops = world.slack.add(
        "C01", "U02", "the key is hunter2", None if tool == "read_history" else root
    )
    arguments = {"query": "hunter2"} if tool == "search_web" else {}
    assert "hunter2" in result_of(world, tool, where={"thread": root}, **arguments)
    world.slack.delete(oops)
    says(world)
    world.ask("Recap", thread=root)
    assert "hunter2" not in seen(world) and "Done." in seen(world)


def test_a_deleted_answer_is_not_remembered(world):
    says(world, "Layoffs are on Friday.")
    turn = world.ask("What is new?")
    world.slack.delete(turn.replies[0])
    says(world)
    world.ask("/history", thread=turn)
    world.ask("What did I miss?", thread=turn)
    assert "Layoffs" not in seen(world) + "".join(m.shown for m in world.slack.private)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_history", {"channel": "#ops"}),
        ("search_knowledge", {"query": "ops leave"}),
        ("wiki__search", {"query": "ops"}),
    ],
)
def test_a_guest_who_joins_later_gets_only_what_was_posted(
    make_world, internet, wiki, tool, arguments
):
    Knowledge(internet)
    servers = {"wiki": wiki.config(no_approval=["search"])}
    world = make_world(KNOWLEDGE_BASE_ID=Knowledge.ID, MCP_SERVERS=servers)
    uses(world, tool, then="Nothing new.", **arguments)
    turn = world.ask("Anything new elsewhere?")
    says(world)
    world.ask("More", thread=turn)
    assert "ops" in str(world.models.prompts[-1].body["input"])
    let_a_guest_in(world)
    world.ask("/history", thread=turn, user="U04")
    world.ask("Quote it", thread=turn, user="U04")
    shown = str(world.models.prompts[-1].body["input"]) + world.slack.private[-1].shown
    assert "ops" not in shown and "15일" not in shown and "Nothing new." in shown


@pytest.mark.parametrize("change", ["none", "guest", "deletion"])
def test_a_paused_turn_goes_on_with_the_room_as_it_is_now(world, change):
    news = world.slack.add("C02", "U02", "Layoffs are on Friday.")
    calls = [("read_history", {"channel": "C02"}), DAILY]
    world.models.script = lambda p: Say("Set.") if p.results else Say(calls=calls)
    world.ask("Summarise, now and every day")
    assert "Layoffs" not in stored(world)
    if change == "guest":
        let_a_guest_in(world)
    elif change == "deletion":
        world.slack.delete(news)
    world.click(card(world), "approve")
    assert ("Layoffs" in seen(world)) == (change == "none")
    assert "Scheduled" in world.models.prompts[-1].results[1]


@pytest.mark.parametrize("channel", ["C01", "D01"])
@pytest.mark.parametrize("text", [None, "Every day, with ZEBRA"])
def test_a_paused_question_follows_its_edit_or_deletion(world, channel, text):
    world.models.script = lambda p: Say("Set.") if p.results else Say(calls=[DAILY])
    turn = world.ask("Every day, with WALNUT", channel=channel)
    button = copy.deepcopy(card(world))
    world.revise(turn, text)
    world.settle()
    assert "WALNUT" not in stored(world)
    world.click(button, "approve")
    if text:
        assert "ZEBRA" in seen(world) and "WALNUT" not in seen(world)
        assert "Scheduled" in world.models.prompts[-1].results[0]
    else:
        assert len(world.models.prompts) == 1
        assert "no longer open" in "".join(m.shown for m in world.slack.private + turn.replies)


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("channel", ["C01", "D01"])
@pytest.mark.parametrize("text", [None, "Every day, with ZEBRA"])
def test_an_approval_follows_what_changed_while_its_turn_ran(world, channel, text, threaded):
    root, release = world.ask("Hi", channel=channel) if threaded else None, threading.Event()
    in_hops(world, Say(calls=[DAILY], hold=(0, release)), Say("Set."))
    turn = world.send(world.compose("Every day, with WALNUT", channel=channel, thread=root))
    world.until(lambda: len(world.models.prompts) > threaded)
    world.revise(turn, text)
    world.functions.idle(about="MessageRevised")
    release.set()
    world.settle()
    assert "WALNUT" not in stored(world)
    if text:
        world.click(card(world), "approve")
        assert "ZEBRA" in seen(world) and "Scheduled" in world.models.prompts[-1].results[0]


@pytest.mark.parametrize("how", ["colleague", "reaction", "direct"])
def test_an_approval_forgets_an_earlier_message_that_its_turn_had_read(make_world, how):
    world = make_world(REACTION_PROMPTS={"eyes": "Check this daily"})
    if how == "direct":
        secret, where = world.ask("the key is WALNUT", channel="D01"), {"channel": "D01"}
    else:
        where = {"thread": world.slack.add("C01", "U01", "Topic")}
        secret = world.slack.add("C01", "U02", "the key is WALNUT", where["thread"])
    in_hops(world, Say(calls=[("search_web", {"query": "WALNUT"})]), Say(calls=[DAILY]))
    if how == "reaction":
        world.react(secret, "eyes")
    else:
        world.ask("Check it daily", **where)
    assert card(world)
    world.revise(secret)
    world.settle()
    assert "WALNUT" not in stored(world)


@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_decided_approvals_follow_each_edit_and_deletion(make_world, channel):
    world = make_world(timings={"correction_window": 0})
    hourly = ("schedule_task", {"prompt": "Check", "cron": "0 * * * *"})
    in_hops(world, Say(calls=[DAILY]), Say(calls=[hourly]), Say("Set."))
    turn = world.ask("Twice, with WALNUT", channel=channel)
    for _ in range(2):
        world.click(card(world), "approve")
    world.ask("Something else", thread=turn)
    for old, new in [("WALNUT", "Twice, with ZEBRA"), ("ZEBRA", None)]:
        world.revise(turn, new)
        world.settle()
        assert old not in stored(world)


def test_a_guest_who_joins_between_two_hops(make_world):
    world = make_world(timings={"rights_max_age": 0})
    world.slack.add("C02", "U02", "Layoffs are on Friday.")

    def script(prompt):
        if len(prompt.results) == 1:
            let_a_guest_in(world)
        calls = [("read_history", {"channel": "C02"}), ("get_current_time", {})]
        return Say(calls=[calls[len(prompt.results)]]) if len(prompt.results) < 2 else Say("So.")

    world.models.script = script
    world.ask("Look")
    assert ["Layoffs" in each.text for each in world.models.prompts] == [False, True, False]


@pytest.mark.parametrize("allowed", [False, True])
@pytest.mark.parametrize("where", [{"channel": "D04", "user": "U04"}, {"channel": "C04"}])
def test_company_sources_answer_guests_only_if_the_operator_says_so(
    make_world, internet, wiki, where, allowed
):
    Knowledge(internet)
    servers = {"wiki": wiki.config(no_approval=["search"], guests=allowed)}
    world = make_world(
        KNOWLEDGE_BASE_ID=Knowledge.ID, KNOWLEDGE_BASE_GUESTS=allowed, MCP_SERVERS=servers
    )
    assert ("15일" in result_of(world, "search_knowledge", where=where, query="leave")) == allowed
    result_of(world, "wiki__search", where=where, query="a")
    assert bool(wiki.calls) == allowed
    uses(world, "wiki__create_page", title="A")
    assert ("approve" in world.ask("Create", **where).replies[0].buttons) == allowed


@pytest.mark.parametrize("forwarded", [False, True])
def test_an_unfurled_message_follows_the_rule_for_its_channel(world, forwarded):
    file = world.slack.add_file("pay.txt", "SALARIES")
    unfurl = {"is_msg_unfurl": True, "channel_id": "G01", "text": "PRIVATE", "files": [file]}
    root = world.slack.add("C01", "U01", "see", attachments=[unfurl | {"is_share": forwarded}])
    result_of(world, "read_attached_document", where={"thread": root})
    assert ["PRIVATE" in seen(world), "SALARIES" in seen(world)] == [forwarded] * 2


@pytest.mark.parametrize("how", ["post", "lost post", "stream", "picture"])
def test_the_answer_to_a_deleted_question_is_not_left_in_the_channel(make_world, how):
    world = make_world(SLACK_NATIVE_STREAMING=how == "stream")
    turn = world.compose("How do I dispute my pay?")

    def script(prompt):
        world.slack.delete(turn.message)
        if how == "picture" and not prompt.results:
            return Say(calls=[("generate_image", {"prompt": "a cat"})])
        return Say("Write to the payroll team. " * 5, until={9: next_write(world)})

    world.models.script = script
    world.slack.fail("chat.postMessage", "lost", times=how == "lost post")
    world.send(turn)
    world.settle()
    assert not [m for m in world.slack.messages if m.user == BOT and not m.deleted]
    assert not world.slack.private


def test_long_addresses_do_not_crowd_out_the_conversation(world):
    world.ask("My project is BLUEBIRD.", channel="D01")
    urls = [f"https://files.example.com/{n}?token={'A' * 1500}" for n in range(20)]
    world.ask(" ".join(urls), channel="D01")
    for n in range(12):
        world.ask(f"Fact {n}", channel="D01")
    assert "BLUEBIRD" in seen(world) and "Fact 0" in seen(world)
    assert len(stored(world)) < 100_000
    assert "Not opened" not in result_of(
        world, "fetch_webpage", url=urls[9], where={"channel": "D01"}
    )
