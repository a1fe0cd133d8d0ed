"""Which of a channel's messages are for the bot, and what is left of the others."""

import io
import json
import threading

import pytest
from PIL import Image

from tests.scripts import assert_clean, calls_to, says, uses
from tests.stack.models import Say
from tests.stack.slack import BOT

SILENCE = ("stay_silent", {})


def tell(world, text, **where):
    turn = world.send(world.compose_plain(text, **where))
    world.settle()
    return turn


@pytest.mark.parametrize("channel", ["C01", "G01", "G02"])
def test_a_plain_reply_is_answered_once(world, channel):
    root = world.ask("Draft the OKAPI note", channel=channel)
    says(world, "Shorter.")
    reply = tell(world, "shorter, please", thread=root)
    world.send(reply, retry=1)
    world.settle()
    first, second = world.models.prompts
    assert reply.shown == "Shorter." and "OKAPI" in second.text
    assert "stay_silent" in second.tools and "stay_silent" not in first.tools
    assert tell(world, "and in Korean", thread=root).shown == "Shorter."


def test_it_is_answered_after_the_stored_turns_have_expired(world):
    root = world.ask("Draft the note")
    world.table.call("DeleteItem", Key={"id": {"S": f"conversation#C01:{root.message.ts}"}})
    assert tell(world, "shorter", thread=root).shown == "Hello."


@pytest.mark.parametrize("threaded", [False, True])
def test_a_reply_that_overtakes_its_mention_is_not_lost(make_world, threaded):
    world = make_world(timings={"quickest_follow_up": 0})
    root = world.slack.add("C01", "U02", "Topic") if threaded else None
    mention = world.compose("Draft the note", thread=root)
    tell(world, "with the OKAPI figures", thread=root or mention)
    tell(world, "<@U02> WALNUT for lunch?", thread=root or mention)

    def script(prompt):
        world.until(lambda: "OKAPI" in json.dumps(world.functions.events))
        return Say("With figures." if "OKAPI" in prompt.last_user else "Drafted.")

    world.models.script = script
    world.send(mention)
    world.settle()
    assert mention.shown.count("With figures.") == 1
    assert "WALNUT" not in "".join(each.text for each in world.models.prompts)


def test_only_the_person_last_answered_has_the_floor(world):
    root = world.ask("Draft the note")
    world.ask("And mine?", thread=root, user="U02")
    assert not tell(world, "mine again", thread=root).replies
    assert not tell(world, "somebody has spoken since", thread=root, user="U02").replies
    world.ask("Back to me", thread=root)
    assert tell(world, "go on", thread=root).shown == "Hello."


def test_other_talk_is_neither_stored_nor_logged_nor_read(world, capsys):
    root, elsewhere = world.ask("Draft the note"), world.slack.add("C01", "U02", "Dinner?")
    stored, calls, jobs = world.table.items(), len(world.slack.calls), len(world.functions.events)
    capsys.readouterr()
    tell(world, "WALNUT for lunch?")
    for text in ("<@U02> WALNUT?", "<!here> WALNUT", "<!subteam^S01> WALNUT"):
        tell(world, text, thread=root)
    tell(world, "WALNUT", thread=root, bot_id="B77")
    assert len(world.functions.events) == jobs
    tell(world, "WALNUT too", thread=root, user="U02")
    other = tell(world, "WALNUT it is", thread=elsewhere)
    for text in ("WALNUT pie", None):
        world.revise(other, text)
        world.settle()
    assert (world.table.items(), len(world.slack.calls)) == (stored, calls)
    assert not capsys.readouterr().out and "WALNUT" not in json.dumps(world.functions.events)


def test_the_setting_turns_it_off(make_world):
    world = make_world(FOLLOW_THREADS=False)
    assert not tell(world, "shorter", thread=world.ask("Draft")).replies
    assert len(world.functions.events) == 1


@pytest.mark.parametrize(
    "settings", [{"ALLOWED_USER_IDS": "U02"}, {"ALLOWED_CHANNEL_IDS": "C02"}], ids=["user", "room"]
)
def test_the_allowlists_drop_it_without_a_word(make_world, settings):
    world = make_world(ALLOWED_CHANNEL_MESSAGE="Not here.", **settings)
    tell(world, "shorter", thread=world.slack.add("C01", BOT, "A draft"))
    assert not world.functions.events


@pytest.mark.parametrize("how", ["plain", "after a line", "after a search", "stream", "no tools"])
def test_silence_leaves_nothing(make_world, how):
    world = make_world(SLACK_NATIVE_STREAMING=how == "stream")
    if how == "no tools":
        world.command("agent off", "U03", "C01")
    root = world.ask("Draft the note")
    world.slack.calls.clear()

    def script(prompt):
        if how == "after a search" and not prompt.fresh_results:
            return Say(calls=[("search_web", {"query": "thanks"})])
        return Say("" if how == "plain" else "You are welcome!", calls=[SILENCE], per_token=0.05)

    world.models.script = script
    thanks = tell(world, "thanks", thread=root)
    assert not [name for name, _ in world.slack.calls if name.startswith("chat.")]
    assert len(world.models.prompts) == 2 + (how == "after a search")
    assert_clean(world, thanks)
    says(world, "More.")
    assert tell(world, "one more thing", thread=root).shown == "More."


def test_silence_cannot_hide_an_effect(world):
    root = world.ask("Draft the note")
    hops = [
        Say(calls=[("save_memo", {"key": "k", "content": "v"})]),
        Say(calls=[SILENCE]),
        Say("Ok."),
    ]
    world.models.script = lambda prompt: hops[len(prompt.fresh_results)]
    assert "Memo saved" in tell(world, "thanks", thread=root).shown


def test_silence_cannot_swallow_a_mention_that_has_joined(world):
    root, release = world.ask("Draft the note"), threading.Event()
    search = Say(calls=[("search_web", {"query": "a"})], hold=(0, release))
    hops = [search, Say(calls=[SILENCE]), Say("Here.")]
    world.models.script = lambda prompt: hops[len(prompt.results)]
    follow_up = world.send(world.compose_plain("hm", thread=root))
    world.until(lambda: len(world.models.prompts) == 2)
    world.send(world.compose("What do you say?", thread=root))
    world.until(lambda: "What do you say" in str(world.table.items()))
    release.set()
    world.settle()
    assert follow_up.shown == "Here."


def test_a_plain_reply_steers_the_running_turn(world):
    release = threading.Event()
    search = Say(calls=[("search_web", {"query": "prices"})], hold=(0, release))
    world.models.script = lambda prompt: Say("Compared.") if prompt.results else search
    root = world.send(world.compose("Compare the prices"))
    world.until(lambda: world.models.prompts and "latest#" in str(world.table.items()))
    world.send(world.compose_plain("only in WALNUT county", thread=root))
    world.until(lambda: "WALNUT" in str(world.table.items()))
    release.set()
    world.settle()
    assert root.shown == "Compared." and "WALNUT" in world.models.prompts[1].text


@pytest.mark.parametrize("threaded", [False, True])
@pytest.mark.parametrize("order", ["mention", "message", "mention message", "message mention"])
def test_a_mention_is_answered_once_with_its_files(world, order, threaded):
    world.slack.mentions_lack_files = True
    world.models.script = lambda prompt: Say("Read." if "OKAPI" in prompt.text else "No file.")
    root = world.slack.add("C01", "U02", "Topic") if threaded else None
    turn = world.compose("Read it", thread=root, files=[world.slack.add_file("a.txt", "OKAPI")])
    events = {"mention": turn.event, "message": world.slack.message_event(turn.message)}
    for name in order.split():
        world.event(events[name])
        world.settle()
    assert turn.shown == "Read." and "No file" not in str(world.slack.calls)
    assert_clean(world, turn)


def test_no_tool_runs_before_the_files_are_known(world):
    world.slack.mentions_lack_files = True
    world.models.script = lambda p: (
        Say("Read.") if "OKAPI" in p.text else Say(calls=[("generate_image", {"prompt": "a"})])
    )
    turn = world.ask("Redraw it", files=[world.slack.add_file("a.txt", "OKAPI")])
    assert turn.shown == "Read." and not world.slack.uploads


def test_the_model_does_not_wait_for_the_look_at_the_files(world):
    def trouble(method, _):
        if method == "conversations.history":
            world.until(lambda: world.models.prompts)

    world.slack.trouble = trouble
    assert world.ask("Hello").shown == "Hello."
    assert len(world.models.prompts) == len(calls_to(world, "conversations.history")) == 1


def test_a_command_gets_the_files_that_its_event_lacks(world):
    world.slack.mentions_lack_files = True
    Image.new("RGB", (64, 64)).save(picture := io.BytesIO(), "PNG")
    world.ask("/ref add", user="U03", files=[world.slack.add_file("cat.png", picture.getvalue())])
    assert "cat.png" in world.command("ref list", "U03", "C01")[0].shown


@pytest.mark.parametrize("text", ["the key is gone", None])
@pytest.mark.parametrize("while_running", [False, True])
def test_a_revision_erases_the_old_words_from_a_stored_thread(make_world, text, while_running):
    world, release = make_world(ALLOWED_USER_IDS="U01"), threading.Event()
    root = world.ask("First")
    oops = world.slack.add("C01", "U02", "the key is hunter2", root.message)
    search = Say(calls=[("search_web", {"query": "hunter2"})])
    done = Say("Checked.", hold=(0, release))
    world.models.script = lambda prompt: done if prompt.fresh_results else search
    world.send(world.compose("Check it", thread=root))
    world.until(lambda: len(world.models.prompts) == 3)
    if not while_running:
        release.set()
        world.settle()
        assert "hunter2" in str(world.table.items())
    world.revise(oops, text)
    world.functions.idle(about="MessageRevised")
    release.set()
    world.settle()
    stored = str(world.table.items())
    assert "First" in stored and "hunter2" not in stored and "is gone" not in stored
    uses(world, "search_web", query="QUAGGA")
    world.ask("Again", thread=root)
    assert "Checked." in world.models.prompts[-1].text and "QUAGGA" in str(world.table.items())


def test_a_question_may_begin_with_a_path(world):
    assert world.ask("/tmp is full, what can I delete?").shown == "Hello."


def test_a_follow_up_outwaits_a_spent_budget_for_reading_threads(make_world):
    world = make_world(timings={"slack_patience": 0})
    root = world.ask("Draft the note")
    world.slack.fail("conversations.replies", 429, times=3, retry_after=0)
    assert tell(world, "shorter", thread=root).shown == "Hello."
    assert not world.functions.errors
