"""The promise: one whole answer or one plain notice, and nothing left behind."""

import math
import threading
import time

import msgspec
import pytest

from src.jobs.types import Commanded, Question, Sender
from src.store import dynamodb
from src.store.claims import Claim, claim_on
from tests.scripts import (
    CURSOR,
    assert_clean,
    assert_whole,
    calls_to,
    counted,
    next_write,
    numbers,
    says,
    says_after_a_preview,
    uses,
)
from tests.stack import aws
from tests.stack.models import Say
from tests.stack.slack import BOT
from tests.stack.world import IMPATIENT

METHODS = ["chat.postMessage", "chat.update", "assistant.threads.setStatus", "users.info"]


@pytest.mark.parametrize("how", [429, 500, "internal_error", "cut", "lost"])
@pytest.mark.parametrize("method", METHODS)
def test_a_passing_fault_in_slack(make_world, method, how):
    world = make_world(MAX_LEN_SLACK=500)
    world.slack.fail(method, how, times=2, retry_after=0)
    says_after_a_preview(world, counted(150))
    assert_whole(world, world.ask("Hello"), 150)


def test_a_final_text_does_not_wait_for_the_edit_budget(world):
    world.slack.fail("chat.update", 429, times=math.inf, retry_after=50)
    says(world, counted(50), until={3: next_write(world), 9: next_write(world, ["chat.update"])})
    turn = world.ask("Hello")
    assert_whole(world, turn, 50)
    assert len(calls_to(world, "chat.update")) == 2  # one preview, and the final text


def test_a_post_that_lands_only_after_it_was_looked_for_is_swept_up(world):
    late = []

    def trouble(method, call):
        if method == "chat.postMessage" and not late:
            late.append(call)
            return "cut"
        if method == "chat.postMessage" and len(late) == 1:
            late.append(
                world.slack.add("C01", "U0BOT", "n0", call["thread_ts"], metadata=call["metadata"])
            )
        return None

    world.slack.trouble = trouble
    says_after_a_preview(world, counted(10))
    assert_whole(world, world.ask("Hello"), 10)


def test_a_reply_that_is_deleted_mid_answer_comes_again(world):
    says(world, counted(20), until={3: lambda: any(m.deleted for m in world.slack.messages)})
    turn = world.send(world.compose("Hello"))
    world.slack.delete(world.until(lambda: turn.replies)[0])
    world.settle()
    assert_whole(world, turn, 20)


@pytest.mark.parametrize("early", [True, False])
def test_a_question_that_is_deleted_mid_answer(world, early):
    turn = world.compose("Hello")
    says(world, counted(20), until={0 if early else 3: lambda: turn.message.deleted})
    world.send(turn)
    world.until(lambda: world.models.prompts if early else turn.replies)
    world.slack.delete(turn.message)
    world.settle()
    assert_whole(world, turn, 0 if early else 20)


def test_where_it_cannot_post_it_stops_the_model_and_says_so_privately(world):
    world.slack.fail("chat.postMessage", "restricted_action", times=math.inf)
    says(world, counted(500), hang_after=3)
    turn = world.ask("Hello")
    assert world.models.prompts[0].hung_up.wait(60)
    assert "restricted_action" in world.slack.private[0].shown
    assert_clean(world, turn)


def test_stale_connections(world, internet):
    world.ask("Hello")
    internet.drop_connections()
    assert world.ask("Hello").shown == "Hello."


@pytest.mark.parametrize("words", [0, 5])
def test_a_model_that_hangs_until_the_deadline(world, words):
    says(world, counted(20), hang_after=words)
    turn = world.send(world.compose("Hello"))
    world.until(lambda: world.models.prompts and len(numbers(turn.shown)) == words)
    world.run_out_of_time()
    world.settle()
    assert "ran out of time" in turn.shown
    assert_whole(world, turn, words)
    assert world.models.prompts[0].hung_up.wait(60)


def test_a_tool_that_hangs_until_the_deadline(world):
    def hang():
        jobs = len(world.functions.events)
        world.run_out_of_time()
        world.until(lambda: len(world.functions.events) > jobs or world.slack.messages[1:])

    world.tavily.before_answering = hang
    uses(world, "search_web", query="x")
    turn = world.ask("Hello")
    assert "ran out of time" in turn.shown
    assert_clean(world, turn)


@pytest.mark.parametrize("sickness", [{"down": True}, {"throttled": True}, {"latency": 1.5}])
@pytest.mark.parametrize("is_warm", [True, False])
def test_the_table_is_not_needed_to_answer(make_world, sickness, is_warm):
    world = make_world(timings={"table_timeout": 0.2, "table_rest": 600})
    root = world.slack.add("C01", "U01", "The code is OKAPI")
    if is_warm:
        world.ask("Hello")
        world.aws_calls.clear()
    vars(world.table).update(sickness)
    assert world.ask("Which code?", thread=root).shown == "Hello."
    assert "OKAPI" in world.models.prompts[-1].text
    # The claim, retried. Beside it, a cold process looks for the channel and the asker's profile.
    assert sum(service == "dynamodb" for service, _ in world.aws_calls) <= (2 if is_warm else 8)


class TestWhileSlackIsDown:
    @pytest.fixture
    def world(self, make_world):
        return make_world(timings=IMPATIENT)

    @staticmethod
    def fail_final_texts(world, attempts):
        def trouble(method, call):
            final = "feedback" in str(call.get("blocks"))
            return 503 if final and len(world.functions.errors) < attempts else None

        world.slack.trouble = trouble

    def test_the_retry_goes_on_in_the_same_message_and_draws_no_second_picture(self, world):
        self.fail_final_texts(world, 1)
        draw = Say(calls=[("generate_image", {"prompt": "a cat"})])
        world.models.script = lambda prompt: (
            Say(counted(10), until={3: next_write(world)}) if prompt.fresh_results else draw
        )
        turn = world.ask("Draw a cat")
        assert_whole(world, turn, 10)
        assert (len(world.slack.uploads), len(world.drawing.requests)) == (1, 1)
        assert len([each for each in world.slack.messages if each.versions and not each.files]) == 1
        assert not numbers(world.models.prompts[-1].text)  # its own leftovers are not read
        assert world.functions.errors.pop()

    def test_a_picture_is_not_reported_lost_for_want_of_its_name(self, world):
        self.fail_final_texts(world, 1)
        world.slack.fail("files.info", "missing_scope", times=math.inf)
        uses(world, "generate_image", prompt="a cat")
        world.ask("Draw a cat")
        assert world.models.prompts[-1].fresh_results[0].startswith("Posted as")
        assert len(world.slack.uploads) == 1
        assert world.functions.errors.pop()

    def test_when_the_retries_are_used_up_the_user_is_told(self, world):
        self.fail_final_texts(world, 3)
        says_after_a_preview(world, counted(10))
        turn = world.ask("Hello")
        assert [each.shown[:25] for each in turn.replies] == ["I could not finish this, "]
        assert_clean(world, turn)
        world.functions.errors.clear()


def test_a_job_that_was_too_old_is_reported_unless_it_was_answered(world):
    answered = world.ask("One")
    world.functions.deliveries = 0
    dropped = world.ask("Two")
    for event in [*world.functions.events, {"tick": True}]:
        world.functions.give_up(event)
    world.settle()
    assert answered.shown == "Hello."
    assert dropped.shown.startswith("I could not finish this")


def crash(key, seconds_ago=0):
    """Leave the claim of an attempt that has died."""
    dead = Claim(dynamodb.DynamoTable(aws.NAME, aws.REGION), key, 15)
    dead.first_taken -= seconds_ago
    dead.take()
    dead.release()


def leave_preview(world, key, **where):
    marks = {"event_type": "assistant_reply", "event_payload": {"turn": key, "question": key}}
    return world.slack.add("C01", BOT, CURSOR, metadata=marks, **where)


class TestWhenTheTableLetsASecondAttemptIn:
    @pytest.fixture
    def world(self, make_world):
        return make_world(timings={"renew_every": 0, "stop_poll": 0.05, "table_rest": 0})

    @staticmethod
    def send_past_the_claim(world, turn):
        def recover(prompt):
            world.table.throttled, seen = False, len(world.aws_calls)

            def has_renewed():  # a heartbeat is three calls at most
                return len(world.aws_calls) > seen + 12

            return Say(counted(20), until={3: next_write(world), 9: has_renewed})

        world.table.throttled, world.models.script = True, recover
        world.send(turn)
        world.settle()

    def test_a_late_duplicate_leaves_a_finished_answer_alone(self, world):
        turn = world.ask("Hello")
        self.send_past_the_claim(world, turn)
        assert (turn.shown, len(world.models.prompts)) == ("Hello.", 1)

    def test_a_late_duplicate_does_not_leave_its_preview_over_the_answer(self, world):
        turn = world.ask("Hello")
        world.slack.fail("conversations.replies", "missing_scope", times=2)  # so it cannot tell
        self.send_past_the_claim(world, turn)
        assert_whole(world, turn, 20)

    def test_a_retry_does_not_yield_to_the_dead_attempt(self, world):
        turn, table = world.compose("Hello"), dynamodb.DynamoTable(aws.NAME, aws.REGION)
        crash(f"C01:{turn.message.ts}")
        self.send_past_the_claim(world, turn)
        assert_whole(world, turn, 20)
        assert claim_on(table, f"C01:{turn.message.ts}").done

    def test_twins_that_can_no_longer_look_do_not_delete_each_other(self, world):
        def twin(method, call):
            if method == "conversations.replies" and "n19" in turn.shown and not own:
                own.extend(turn.replies)
                leave_preview(world, f"C01:{turn.message.ts}", thread=turn.message)
            if method == "chat.delete":
                world.slack.delete(own[0])
                world.slack.fail("conversations.replies", "missing_scope", times=math.inf)

        turn, own, world.slack.trouble = world.compose("Hello"), [], twin
        self.send_past_the_claim(world, turn)
        assert_whole(world, turn, 20)

    def test_an_answer_that_the_twin_has_swept_up_comes_again(self, world):
        def sweep_each_other(method, call):
            if method == "chat.postMessage" and len(calls_to(world, method)) == 1:
                world.slack.add("C01", BOT, "n0", call["thread_ts"], metadata=call["metadata"])
            if method == "chat.delete" and len(calls_to(world, method)) == 1:
                world.slack.delete(turn.replies[-1])

        turn, world.slack.trouble = world.compose("Hello"), sweep_each_other
        self.send_past_the_claim(world, turn)
        assert_whole(world, turn, 20)


def test_a_retry_that_takes_another_turns_stream_costs_neither_its_answer(make_world):
    world = make_world(SLACK_NATIVE_STREAMING=True)
    world.functions.deliveries = 0
    dropped = world.ask("One")
    world.functions.deliveries = 1
    says(world, counted(60), until={9: lambda: '"done":true' in str(world.table.items())})
    turn = world.send(world.compose("Two", thread=dropped))
    world.until(lambda: turn.replies, timeout=30)
    crash(f"C01:{dropped.message.ts}")
    world.functions.give_up(world.functions.events[0])
    world.settle()
    assert "I could not finish this" in turn.shown
    assert_whole(world, turn, 60)


def test_a_scheduled_run_finds_what_an_earlier_hand_over_left(world):
    """Each tick stamps the job anew, so the leftovers can be older than the question."""
    now, key = time.time(), "task:U01:abc123:1"
    crash(key, seconds_ago=60)
    left = leave_preview(world, key, ts=f"{now - 59:.6f}")
    run = Question(key=key, channel="C01", sender=Sender("U01"), trigger=Commanded({"text": "Hi"}))
    world.run({"job": msgspec.to_builtins(run), "format": 2})
    assert [(each, each.shown) for each in world.slack.messages] == [(left, "Hello.")]


def test_a_retry_finds_what_an_attempt_without_a_claim_left(world):
    turn = world.compose("Hello", ts=f"{time.time() - 60:.6f}")
    left = leave_preview(world, f"C01:{turn.message.ts}", thread=turn.message)
    world.send(turn)
    world.settle()
    assert (turn.replies, turn.shown) == ([left], "Hello.")


def test_an_edited_mention_finds_the_answer_of_an_attempt_without_a_claim(world):
    turn = world.compose("Hello")
    left = leave_preview(world, f"C01:{turn.message.ts}", thread=turn.message)
    world.slack.edit(turn.message, f"<@{BOT}> Hello there")
    world.event(world.slack.app_mention(turn.message))
    world.settle()
    assert (turn.replies, turn.shown) == ([left], "Hello.")


def test_the_claim_is_finished_only_once_the_status_is_cleared(make_world):
    """Or a crash between the two would leave the status for good."""
    world = make_world(SLACK_AGENT_VIEW=True)
    world.slack.is_agent, done_too_soon = True, []

    def look(method, call):
        if call.get("status") == "active":
            done_too_soon.append('"done":true' in str(world.table.items()))

    world.slack.trouble = look
    says(world, until={0: lambda: world.slack.statuses})
    assert_clean(world, world.ask("Hello"))
    assert done_too_soon == [False]


@pytest.mark.parametrize("method", ["agents.sessions.setStatus", "chat.delete"])
def test_tidying_up_waits_out_a_spent_budget(make_world, method):
    world = make_world(SLACK_AGENT_VIEW=True, timings={"slack_patience": 0})
    world.slack.is_agent = True
    world.slack.fail("chat.update", 429, times=math.inf, retry_after=60)
    world.slack.fail(method, 429, after=method != "chat.delete", retry_after=1)
    says(world, counted(10), until={0: lambda: world.slack.statuses, 3: next_write(world)})
    assert_whole(world, world.ask("Hello"), 10)


def test_a_preview_is_removed_although_the_final_text_is_refused(world):
    world.slack.fail("chat.update", 429, times=math.inf, retry_after=60)
    world.slack.fail("chat.postMessage", "restricted_action", after=1, times=math.inf)
    says_after_a_preview(world, counted(10))
    assert_whole(world, world.ask("Hello"), 0)
    assert "restricted_action" in world.slack.private[0].shown


def test_a_thread_that_may_not_be_read_does_not_stop_the_answer(world):
    world.slack.fail("chat.postMessage", "cut")
    world.slack.fail("conversations.replies", "missing_scope", times=math.inf)
    says_after_a_preview(world, counted(50))
    assert_whole(world, world.ask("Hello"), 50)


def test_a_duplicate_does_nothing_but_ask_for_the_claim(world):
    turn = world.ask("Hello", thread=world.slack.add("C01", "U02", "Topic"))
    calls = len(world.slack.calls)
    world.run(world.functions.events[0])
    assert (len(world.slack.calls), len(turn.replies)) == (calls, 1)


@pytest.mark.parametrize("can_edit", [True, False])
def test_four_attempts_that_finish_together_leave_one_whole_answer(make_world, can_edit):
    world, together = make_world(MAX_LEN_SLACK=1500), threading.Barrier(4, timeout=60)
    world.table.throttled, world.functions.deliveries = True, 4
    world.slack.limits, world.slack.latency = {}, 0.01
    if not can_edit:
        world.slack.fail("chat.update", 429, times=math.inf)

    def in_step(prompt):
        together.wait()
        return Say(counted(700))

    world.models.script = in_step
    turn = world.compose("Hello", edited={"user": "U01", "ts": "1.0"})  # so that each of them looks
    world.send(turn)
    world.settle()
    assert_whole(world, turn, 700)
