"""An edit of the latest question, and `/ai retry`, answer it again."""

import threading

import pytest

from tests.scripts import assert_clean, assert_whole, counted, says, uses
from tests.stack.models import Say
from tests.stack.slack import BOT


def edit(world, turn, text):
    mention = turn.message.text.partition(" ")[0] + " " if "<@" in turn.message.text else ""
    world.revise(turn, mention + text)
    if mention:
        world.event(world.slack.app_mention(turn.message))


def echo(world, **how):
    world.models.script = lambda prompt: Say(f"On {prompt.last_user.split()[-1]}.", **how)


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_an_edit_is_answered_in_the_same_reply(world, channel, threaded):
    echo(world)
    root = world.ask("about ALPHA", channel=channel) if threaded else None
    turn = world.ask("about OKAPI", channel=channel, thread=root)
    (reply,) = turn.replies
    for word in ("ZEBRA", "QUAGGA"):
        edit(world, turn, f"about {word}")
        world.settle()
        assert (turn.replies, turn.shown) == ([reply], f"On {word}.")
    assert len(world.models.prompts) == 3 + threaded
    assert_clean(world, turn)
    world.ask("next", channel=channel, thread=turn if channel == "C01" else None)
    text = world.models.prompts[-1].text + str(world.table.items())
    assert "On QUAGGA" in world.models.prompts[-1].text
    assert "OKAPI" not in text and "ZEBRA" not in text


@pytest.mark.parametrize("mentions", [False, True])
def test_a_follow_up_that_got_silence_is_answered_once_it_is_a_question(world, mentions):
    root = world.ask("Draft the note")
    says(world, "", calls=[("stay_silent", {})])
    thanks = world.send(world.compose_plain("thanks", thread=root))
    world.settle()
    world.revise(thanks, "thank you")
    world.settle()
    assert not thanks.replies
    echo(world)
    for word in ("OKAPI", "ZEBRA"):
        world.revise(thanks, f"<@{BOT}> and {word}" if mentions else f"and {word}")
        if mentions:
            world.event(world.slack.app_mention(thanks.message))
        world.settle()
        assert root.shown == f"Hello.\nOn {word}."
    assert len(world.models.prompts) == 5


@pytest.mark.parametrize("is_edited", [False, True])
def test_retry_after_thanks_means_the_question_before(world, is_edited):
    root = world.ask("about OKAPI")
    says(world, "", calls=[("stay_silent", {})])
    thanks = world.send(world.compose_plain("thanks", thread=root))
    world.settle()
    if is_edited:
        world.revise(thanks, "thank you")
        world.settle()
    echo(world)
    world.ask("/retry", thread=root)
    assert root.shown == "On OKAPI."


@pytest.mark.parametrize("streams", [False, True])
def test_a_shorter_answer_leaves_none_of_the_old_pages(make_world, streams):
    world = make_world(MAX_LEN_SLACK=500, SLACK_NATIVE_STREAMING=streams)
    says(world, counted(300, "old"))
    turn = world.ask("Long")
    says(world, counted(20))
    edit(world, turn, "Short")
    world.settle()
    assert_whole(world, turn, 20)
    assert "old" not in turn.shown


@pytest.mark.parametrize("channel", ["C01", "D01"])
@pytest.mark.parametrize("acts", [False, True])
def test_an_edit_during_the_turn_waits_to_see_whether_it_acts(world, channel, acts):
    release = threading.Event()
    call = ("save_memo", {"key": "k", "content": "v"}) if acts else ("get_current_time", {})

    def script(prompt):
        answer = Say("New." if "ZEBRA" in prompt.text else "Old.")
        return answer if prompt.fresh_results else Say(calls=[call], hold=(0, release))

    world.models.script = script
    turn = world.send(world.compose("about OKAPI", channel=channel))
    world.until(lambda: world.models.prompts)
    edit(world, turn, "about ZEBRA")
    world.until(lambda: world.table.due_items("mailbox#"))
    release.set()
    world.settle()
    assert len(turn.replies) == 1 and turn.shown.startswith("Old." if acts else "New.")


@pytest.mark.parametrize("why", ["late", "not the latest", "effect", "approval"])
@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_any_other_edit_only_changes_what_is_remembered(make_world, channel, why):
    world = make_world(timings={"correction_window": 0 if why == "late" else 300})
    if why == "effect":
        uses(world, "generate_image", prompt="a cat")
    elif why == "approval":
        uses(world, "schedule_task", prompt="Summarise", cron="0 9 * * *")
    turn = world.ask("about OKAPI", channel=channel)
    if why == "not the latest":
        world.ask("More", thread=turn)
    shown, asked = turn.shown, len(world.models.prompts)
    edit(world, turn, "about ZEBRA")
    world.settle()
    assert (turn.shown, len(world.models.prompts)) == (shown, asked)
    says(world)
    world.ask("So?", thread=turn)
    assert "ZEBRA" in world.models.prompts[-1].text


@pytest.mark.parametrize("channel", ["C01", "D01"])
@pytest.mark.parametrize("slash", [False, True])
def test_retry_takes_the_place_of_a_failure(world, channel, slash):
    says(world, error=(401, "No"))
    turn = world.ask("about OKAPI", channel=channel)
    echo(world)
    if slash:
        world.command("retry", channel=channel)
    else:
        world.ask("/retry", thread=turn)
    assert turn.shown == "On OKAPI."


def test_a_retry_that_fails_leaves_the_old_answer(world):
    turn = world.ask("Hi", channel="D01")
    says(world, error=(401, "No"))
    assert "request id" in " ".join(each.shown for each in world.command("retry"))
    assert turn.shown == "Hello." and "Hello." in world.command("history")[0].shown
    assert_clean(world, turn)
    says(world, "Better.")
    world.command("retry")
    assert turn.shown == "Better." and "Hello." not in world.models.prompts[-1].text


@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_retry_after_an_effect_adds_a_reply_that_knows_of_it(world, channel):
    uses(world, "generate_image", prompt="a cat")
    turn = world.ask("Draw an OKAPI", channel=channel)
    says(world, "Again.")
    world.command("retry", channel=channel)
    last = world.models.prompts[-1]
    assert turn.shown == "Done.\nAgain." and "OKAPI" in last.text and last.results


def test_there_is_nothing_to_retry_for_another_person_or_after_a_reset(world):
    world.ask("/retry", thread=world.ask("Hi"), user="U02")
    world.ask("Hi", channel="D01")
    world.command("reset")
    world.command("retry")
    assert sum("no question of yours" in each.shown for each in world.slack.private) == 2
    assert len(world.models.prompts) == 2


def test_an_app_without_message_events_answers_an_edited_mention(world):
    echo(world)
    turn = world.ask("about OKAPI")
    world.slack.edit(turn.message, turn.message.text.replace("OKAPI", "ZEBRA"))
    for _ in range(2):
        world.event(world.slack.app_mention(turn.message))
        world.settle()
    assert (turn.shown, len(world.models.prompts)) == ("On ZEBRA.", 2)
