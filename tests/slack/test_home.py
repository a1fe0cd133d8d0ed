"""The Home tab and the message shortcut."""

import json
import threading
from urllib.parse import urlencode

import pytest

from src.slack.markdown import rich_text
from tests.scripts import says, uses
from tests.stack.models import Say
from tests.stack.slack import BOT
from tests.stack.slack.message import texts
from tests.stack.slack.views import answer_submission

RUN = "bot:home.run"


def send(world, payload, wait=True):
    response = world.post(urlencode({"payload": json.dumps(payload)}))
    assert response["statusCode"] == 200
    world.slack.expire_triggers()
    if wait:
        world.settle()
    return response["body"]


def home(world, user="U01"):
    world.event(world.slack.app_home_opened(user))
    world.settle()
    return world.slack.homes[user]


def press(world, view, action, value=None, wait=True):
    send(world, world.slack.view_action(view, action, value), wait)


def submit(world, view, text):
    gate = threading.Event()  # Slack has the response before the worker can change the modal
    world.slack.trouble = lambda method, call: gate.wait() and None
    body = send(world, world.slack.view_submission(view, {"text": text}), wait=False)
    answer_submission(world.slack, view, body)
    gate.set()
    world.settle()


def form_about(world, text="The OKAPI launch moves to March.", channel="C01"):
    message = world.slack.add(channel, "U02", text)
    send(world, world.slack.message_action(message, "ask_about_message"))
    return world.slack.modals[-1]


def posts(world):
    return [each for each in world.slack.messages if each.user == BOT]


def test_the_tab_shows_and_removes_what_is_ones_own(world):
    uses(world, "save_memo", key="lunch", content="No OKAPI meat")
    world.ask("Remember")
    uses(world, "schedule_task", prompt="Call the bank", in_minutes=60)
    world.ask("Later")
    world.command("system Speak like a PIRATE")
    tab, own = home(world), ("PIRATE", "No OKAPI meat", "Call the bank")
    assert all(each in tab.shown for each in own)
    assert not any(each in home(world, "U02").shown for each in own)
    press(world, tab, RUN, "system clear")
    press(world, tab, "bot:home.delete_memo")
    values = (block.get("accessory", {}).get("value", "") for block in tab.blocks)
    press(world, tab, RUN, next(each for each in values if each.startswith("tasks cancel")))
    assert not any(each in tab.shown for each in own)
    assert not world.slack.refused


def test_a_form_changes_the_instructions(world):
    tab = home(world)
    press(world, tab, "bot:form.instructions")
    submit(world, world.slack.modals[-1], "Write <b> as R&D does")
    assert "Write <b> as R&D does" in tab.shown
    world.ask("Hi", channel="D01")
    assert "Write <b> as R&D does" in world.models.prompts[-1].system


def test_a_menu_changes_the_model_and_the_language(make_world):
    world = make_world(ALLOWED_MODELS="openai:gpt-4o")
    tab = home(world)
    press(world, tab, "bot:home.model", "openai:gpt-4o")
    press(world, tab, "bot:home.language", "ko")
    assert "모델: openai:gpt-4o" in tab.shown


def test_an_example_is_asked_in_the_direct_messages(world):
    tab = home(world)
    press(world, tab, RUN)
    assert "Messages tab" in tab.shown
    assert [each.channel for each in posts(world)] == ["D01", "D01"]


def test_only_an_admin_sees_failures(make_world):
    world = make_world(ADMIN_USER_IDS="U02")
    says(world, error=(400, "No"))
    world.ask("Hi")
    assert "model.bad_request" in home(world, "U02").shown
    assert "model.bad_request" not in home(world).shown


@pytest.mark.parametrize("limit", [{"ALLOWED_USER_IDS": "U02"}, {"ALLOWED_CHANNEL_IDS": "C02"}])
def test_the_allowlists_hold(make_world, limit):
    world = make_world(**limit)
    assert not home(world).buttons
    form = form_about(world)
    assert "not available" in form.shown
    assert not form.buttons


def test_an_app_without_the_tab_is_left_in_peace(world):
    world.slack.has_home_tab = False
    world.event(world.slack.app_home_opened())
    world.settle()
    assert world.slack.refused == [("views.publish", "not_enabled")]
    assert not world.slack.private


@pytest.mark.parametrize("own", [False, True])
def test_the_shortcut_answers_in_its_form(world, own):
    says(world, "It is **late**.")
    form = form_about(world)
    if own:
        submit(world, form, "Is it late?")
    else:
        press(world, form, "bot:shortcut.translate")
    asked = world.models.prompts[-1].text
    assert "OKAPI launch" in asked
    assert ("Is it late?" if own else "Translate") in asked
    assert form.shown.endswith("It is late.")
    assert not (form.buttons or form.closed or posts(world) or world.slack.refused)
    world.ask("Hi", channel="D01")
    assert "OKAPI" not in world.models.prompts[-1].text


def test_the_answer_comes_as_a_direct_message_once_the_form_is_closed(world):
    form = form_about(world)

    def close_first(prompt):
        form.closed = True
        return Say("It is late.")

    world.models.script = close_first
    press(world, form, "bot:shortcut.summarise")
    (post,) = posts(world)
    assert (post.channel, post.text, len(post.versions)) == ("D01", "It is late.", 1)


def test_what_needs_approval_goes_on_in_the_direct_messages(world):
    uses(world, "schedule_task", prompt="Check the launch", cron="0 9 * * *")
    form = form_about(world)
    submit(world, form, "Check this daily")
    (card,) = posts(world)
    assert (card.channel, "direct messages" in form.shown) == ("D01", True)
    world.click(card, "approve")
    assert (posts(world)[-1].channel, posts(world)[-1].shown) == ("D01", "Done.")


def test_forget_erases_the_message_of_an_open_form(world):
    form = form_about(world)
    world.click(world.command("forget")[0], "forget")
    press(world, form, "bot:shortcut.summarise")
    assert ("expired" in form.shown, world.models.prompts) == (True, [])


def test_stop_works_in_the_form(world):
    says(world, first_token=60)
    form = form_about(world)
    press(world, form, "bot:shortcut.summarise", wait=False)
    world.until(lambda: "stop" in form.buttons)
    press(world, form, "stop")
    assert form.shown.endswith("Stopped.")


def test_a_form_that_did_not_open_is_reported(world):
    world.slack.fail("views.open", "expired_trigger_id")
    message = world.slack.add("C01", "U02", "Hello")
    send(world, world.slack.message_action(message, "ask_about_message"))
    assert "try again" in world.slack.private[-1].shown


def test_help_opens_with_examples(world):
    assert world.command("help")[0].shown.startswith("Ask in your own words, such as:\n• What was")


def test_markdown_in_a_modal():
    page = "# Plan\n\n1. [a](https://a.com) <@U02>\n   - `b`\n\nx|y\n-|-\n1|2\n\n```\nc\n```"
    assert texts(rich_text(page)) == ["Plan\n\n1. a <@U02>\n    • b\n\nx | y\n1 | 2", "c"]
