"""The promise: one whole answer or one plain notice, and nothing left behind."""

import math
import time

import pytest

from src.slack import reply
from tests.scripts import assert_clean, assert_whole, calls_to, counted, numbers, says, uses
from tests.stack.models import Say

METHODS = ["chat.postMessage", "chat.update", "assistant.threads.setStatus", "users.info"]


@pytest.mark.parametrize("how", [429, 500, "internal_error", "cut", "lost"])
@pytest.mark.parametrize("method", METHODS)
def test_a_passing_fault_in_slack(make_world, method, how):
    world = make_world(MAX_LEN_SLACK=500)
    world.slack.fail(method, how, times=2, retry_after=0)
    says(world, counted(150), per_token=0.001)
    assert_whole(world, world.ask("Hello"), 150)


def test_a_final_text_does_not_wait_for_the_edit_budget(world):
    world.slack.fail("chat.update", 429, times=math.inf, retry_after=50)
    says(world, counted(50), per_token=0.02)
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
    says(world, counted(10), per_token=0.01)
    assert_whole(world, world.ask("Hello"), 10)


def test_a_reply_that_is_deleted_mid_answer_comes_again(world):
    says(world, counted(20), per_token=0.01)
    turn = world.send(world.compose("Hello"))
    world.slack.delete(world.until(lambda: turn.replies)[0])
    world.settle()
    assert_whole(world, turn, 20)


@pytest.mark.parametrize("early", [True, False])
def test_a_question_that_is_deleted_mid_answer(world, early):
    says(world, counted(20), first_token=0.1, per_token=0.01)
    turn = world.send(world.compose("Hello"))
    world.until(lambda: world.models.prompts if early else turn.replies)
    world.slack.delete(turn.message)
    world.settle()
    assert_whole(world, turn, 0 if early else 20)


def test_where_it_cannot_post_it_stops_the_model_and_says_so_privately(world):
    world.slack.fail("chat.postMessage", "restricted_action", times=math.inf)
    says(world, counted(500), per_token=0.02)
    turn = world.ask("Hello")
    assert world.models.prompts[0].hung_up.wait(2)
    assert "restricted_action" in world.slack.private[0].shown
    assert_clean(world, turn)


def test_stale_connections(world, internet):
    world.ask("Hello")
    internet.drop_connections()
    assert world.ask("Hello").shown == "Hello."


@pytest.mark.parametrize("words", [0, 5])
def test_a_model_that_hangs_until_the_deadline(make_world, words):
    world = make_world(timeout=2.5)
    says(world, counted(20), hang_after=words)
    turn = world.ask("Hello")
    assert "ran out of time" in turn.shown
    assert_whole(world, turn, words)
    assert world.models.prompts[0].hung_up.wait(2)


def test_a_tool_that_hangs_until_the_deadline(make_world):
    world = make_world(timeout=2.5)
    world.tavily.delay = 2
    uses(world, "search_web", query="x")
    turn = world.ask("Hello")
    assert "ran out of time" in turn.shown
    assert_clean(world, turn)


@pytest.mark.parametrize("sickness", [{"down": True}, {"throttled": True}, {"latency": 1.5}])
def test_the_table_is_not_needed_to_answer(world, sickness):
    first = world.ask("The code is OKAPI")
    vars(world.table).update(sickness)
    began = time.monotonic()
    turn = world.ask("Which code?", thread=first)
    assert turn.shown == "Hello."
    assert turn.replies[0].versions[0].time - began < 4
    assert "OKAPI" in world.models.prompts[-1].text


class TestWhileSlackIsDown:
    @pytest.fixture(autouse=True)
    def impatient(self, monkeypatch):
        monkeypatch.setattr(reply, "FINAL_PATIENCE", 0.1)

    @staticmethod
    def fail_final_texts(world, attempts):
        def trouble(method, call):
            final = "feedback" in str(call.get("blocks"))
            return 503 if final and len(world.functions.errors) < attempts else None

        world.slack.trouble = trouble

    def test_the_retry_goes_on_in_the_same_message_and_draws_no_second_picture(self, world):
        self.fail_final_texts(world, 1)
        draw = Say(calls=[("generate_image", {"prompt": "a cat"})])
        caption = Say(counted(10), per_token=0.01)
        world.models.script = lambda prompt: caption if prompt.fresh_results else draw
        turn = world.ask("Draw a cat")
        assert_whole(world, turn, 10)
        assert (len(world.slack.uploads), len(world.drawing.requests)) == (1, 1)
        assert len([each for each in world.slack.messages if each.versions and not each.files]) == 1
        assert not numbers(world.models.prompts[-1].text)  # its own leftovers are not read
        assert world.functions.errors.pop()

    def test_when_the_retries_are_used_up_the_user_is_told(self, world):
        self.fail_final_texts(world, 3)
        says(world, counted(10), per_token=0.01)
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
