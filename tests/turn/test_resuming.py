"""A turn goes on from its checkpoint, after a crash or at the time limit, and repeats no effect."""

import threading

import pytest

from src.core.messages import Message, ToolCall, ToolResult
from src.store.conversations import StoredTurn
from src.store.dynamodb import DynamoTable
from src.store.tasks import Tasks
from src.turn.checkpoint import Checkpoint
from tests.scripts import assert_clean, assert_whole, counted, says
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.world import IMPATIENT, SHORT_LEASE

EXPLANATION = counted(60)
SEARCH = ("search_web", {"query": "prices"})
REMIND = ("schedule_task", {"prompt": "Call the bank", "in_minutes": 60})


def tasks():
    return Tasks(DynamoTable(aws.NAME, aws.REGION)).of("U01")


def hang_until_the_limit(world):
    world.run_out_of_time()
    return Say(hang_after=0)


def in_turn(world, *hops):
    world.models.script = lambda prompt: hops[min(len(prompt.results), len(hops) - 1)]


def test_after_a_kill_the_model_is_not_asked_to_word_its_effects_again(make_world):
    world = make_world(processes=True, timings=SHORT_LEASE)

    def script(prompt):
        if not prompt.results:
            return Say(EXPLANATION, calls=[REMIND, ("generate_image", {"prompt": "a cat"})])
        if len(world.models.prompts) == 2:
            world.fleet.kill_busy()
        return Say("Both are done.")

    world.models.script = script
    turn = world.ask("Explain, remind me and draw", channel="D01")
    assert world.functions.errors.pop()
    assert [len(prompt.results) for prompt in world.models.prompts] == [0, 2, 2]
    assert (len(tasks()), len(world.drawing.requests), len(world.slack.uploads)) == (1, 1, 1)
    assert_whole(world, turn, 60)
    assert turn.shown.endswith("\n\nBoth are done.") and len(turn.replies) == 1
    assert not [item for item in world.table.items() if item["id"].startswith("checkpoint#")]


def test_a_kill_during_a_hop_redoes_only_what_is_safe_to_redo(make_world, wiki):
    wiki.tools = [each | {"annotations": None} for each in wiki.tools]
    servers = {"wiki": wiki.config(no_approval=["create_page"])}
    world = make_world(processes=True, timings=SHORT_LEASE, MCP_SERVERS=servers)
    in_turn(world, Say(calls=[("wiki__create_page", {"title": "A"}), REMIND, SEARCH]), Say("So."))
    wiki.hold = True
    turn = world.send(world.compose("Do all three"))
    world.until(lambda: wiki.calls and tasks(), 60)
    world.fleet.kill_busy()
    wiki.hold = False
    world.settle()
    assert world.functions.errors.pop()
    page, reminder, found = world.models.prompts[-1].results
    assert "is not known" in page and "Scheduled" in reminder and "Found: prices" in found
    assert (len(wiki.calls), len(tasks())) == (1, 1)
    assert "I do not know whether" in turn.shown


@pytest.mark.parametrize("streams", [False, True])
def test_work_goes_on_in_a_new_invocation_and_the_same_reply(make_world, streams):
    world = make_world(SLACK_NATIVE_STREAMING=streams)
    world.slack.add("C01", "U02", "The price is OKAPI.")

    def script(prompt):
        if not prompt.results:
            return Say(EXPLANATION, calls=[("read_history", {})])
        if len(world.functions.events) > 1:
            return Say("The end.")
        return Say(
            "Cut off here and now",
            until={4: lambda: "Cut" in turn.shown and world.run_out_of_time()},
        )

    world.models.script = script
    turn = world.compose("Research")
    world.send(turn)
    world.settle()
    assert len(world.functions.events) == 2
    assert [m.shown for m in world.slack.messages if m.versions] == [f"{EXPLANATION}\n\nThe end."]
    assert "OKAPI" in world.models.prompts[-1].results[0]  # read again, since it is never stored
    assert "Cut" not in world.models.prompts[-1].text
    assert_clean(world, turn)


@pytest.mark.parametrize(("timings", "invocations"), [({}, 2), ({"longest_turn": 0}, 1)])
def test_work_that_is_stuck_or_too_long_ends_in_a_notice(make_world, timings, invocations):
    world = make_world(timings=timings)
    world.models.script = lambda p: (
        hang_until_the_limit(world) if p.results else Say(calls=[REMIND])
    )
    turn = world.ask("Research")
    assert len(world.functions.events) == invocations
    assert "ran out of time" in turn.shown and "once more: schedule_task" in turn.shown
    assert_clean(world, turn)


def test_steps_count_over_the_whole_turn(make_world):
    world = make_world(AGENT_MAX_STEPS=2)

    def script(prompt):
        if prompt.results and len(world.functions.events) == 1:
            return hang_until_the_limit(world)
        query = {"query": str(len(prompt.results))}
        return Say(calls=[("search_web", query)]) if prompt.tools else Say("So far.")

    world.models.script = script
    assert world.ask("Dig").shown == "So far."
    assert len(world.models.prompts[-1].results) == 2


def test_a_checkpoint_too_large_for_an_item_reads_again(make_world):
    world = make_world(timings=IMPATIENT, MAX_DOC_CHARS=300_000)
    file = world.slack.add_file("long.txt", "가나다 " * 60_000 + "OKAPI")
    in_turn(world, Say(calls=[("read_attached_document", {}), REMIND]), Say("Read."))
    world.slack.trouble = lambda method, _: (
        503 if method == "chat.postMessage" and not world.functions.errors else None
    )
    assert world.ask("Read it", files=[file]).shown == "Read."
    assert world.functions.errors.pop()
    assert [len(prompt.results) for prompt in world.models.prompts] == [0, 2, 2]
    assert "OKAPI" in world.models.prompts[-1].results[0]


@pytest.mark.parametrize("last", [Say("The reminder is set."), Say("")])
def test_an_answer_written_before_a_call_stays(world, last):
    in_turn(world, Say(EXPLANATION, calls=[REMIND]), last)
    turn = world.ask("Explain, and remind me")
    assert_whole(world, turn, 60)
    assert turn.shown.endswith(last.text or "Done: schedule_task.")


def test_a_short_answer_before_an_action_is_shown_if_no_other_follows(world):
    in_turn(world, Say("The total is ₩200,000.", calls=[REMIND]), Say(""))
    assert world.ask("Add it up").shown == "The total is ₩200,000.\nDone: schedule_task."


def test_a_retried_hop_takes_back_only_its_own_words(make_world):
    world = make_world(LLM_FALLBACK="xai:grok-4.3", XAI_API_KEY="xai-stand-in-key")

    def script(prompt):
        if not prompt.results:
            return Say(EXPLANATION, calls=[SEARCH])
        return Say("Whole.") if "grok" in prompt.model else Say("Half of it", cut_after=2)

    world.models.script = script
    turn = world.ask("Explain")
    assert_whole(world, turn, 60)
    assert "Half" not in turn.shown and "Whole." in turn.shown


def test_silence_is_a_failure_only_where_nothing_was_done(world):
    in_turn(world, Say(calls=[REMIND]), Say(""))
    assert world.ask("Remind me").shown == "Done: schedule_task."
    in_turn(world, Say(calls=[SEARCH]), Say(""))
    assert "gave no answer" in world.ask("Search").shown


def test_a_call_may_be_repeated_after_a_failure_or_a_write(world):
    read, save = ("read_memo", {"key": "*"}), ("save_memo", {"key": "k", "content": "OKAPI"})
    delete = ("delete_memo", {"key": "k"})
    calls = [delete, read, read, save, save, read, delete]
    in_turn(world, *(Say(calls=[call]) for call in calls), Say("Done."))
    world.ask("Go")
    results = world.models.prompts[-1].results
    refused = [n for n, result in enumerate(results) if "this very call" in result]
    assert refused == [2, 4] and "OKAPI" in results[5] and results[6] == "Deleted."


@pytest.mark.parametrize(
    ("setup", "command", "listing", "left"),
    [
        (["add user one", "add user two"], "delete 1", "history", "two"),
        (["system OLD"], "system FIRST", "system", "LATER"),
    ],
)
def test_a_command_that_is_retried_does_no_more(make_world, setup, command, listing, left):
    world = make_world(timings=IMPATIENT)
    for each in setup:
        world.command(each)
    world.functions.deliveries = 0
    world.command(command)
    job, world.functions.deliveries = world.functions.events[-1], 1
    world.slack.trouble = lambda *_: 503
    with pytest.raises(aws.FunctionError):
        world.run(job)
    world.slack.trouble, told = lambda *_: None, len(world.slack.private)
    world.command("system LATER")
    world.run(job)
    assert len(world.slack.private) == told + 2
    assert left in world.command(listing)[0].shown


def test_a_job_joins_its_threads(make_world):
    world = make_world(timings={"channel_name_wait": 0, "join_grace": 60})
    asked, answered = threading.Event(), []

    def slow_listing(method, _):
        if method == "conversations.members":
            asked.set()
            world.until(lambda: '"done":true' in str(world.table.items()))
            answered.append(method)

    world.slack.trouble = slow_listing
    says(world, hold=(0, asked))
    before = set(threading.enumerate())
    world.ask("What is <#C02> for?")
    ours = [each for each in set(threading.enumerate()) - before if each.name == "spawned"]
    assert answered and not ours


def test_a_refused_call_is_not_made_when_a_large_turn_resumes():
    results = [ToolResult(str(n), "fetch_webpage", "a" * 20_000) for n in range(19)]
    results.append(ToolResult("post", "post_message", "Several match. " * 300, is_error=True))
    calls = tuple(ToolCall(each.call_id, each.name, "{}") for each in results)
    hop = [Message("assistant", calls), Message("tool", tuple(results))]
    turn = StoredTurn(key="k", ts="1", messages=[Message.of("user", "Go"), *hop])
    stored = Checkpoint(turn).storable().turn.messages[-1].results
    assert [each.pending for each in stored] == [True] * 19 + [False]
