"""`/ai` through the handler."""

import math
import time
from datetime import timedelta

import pytest

import app
from src.core.people import Place
from src.store.memos import Memos
from src.store.spending import today
from tests.stack.drawing import picture
from tests.stack.models import COMPATIBLE_URL, Say
from tests.stack.slack import BOT

ADMIN = "U03"


def ai(world, text, **where):
    return "\n".join(message.shown for message in world.command(text, **where))


def mention(world, text, **where):
    """What `@bot /command` shows privately."""
    before = len(world.slack.private)
    assert not world.ask(text, **where).replies
    return "\n".join(message.shown for message in world.slack.private[before:])


def prompt_for(world, text, **where):
    assert world.ask(text, **where).shown
    return world.models.prompts[-1]


def roots(world, channel="D01"):
    posts = (m for m in world.slack.messages if m.user == BOT and not (m.thread_ts or m.deleted))
    return [post for post in posts if post.channel == channel]


def test_commands_are_private_and_call_no_model(make_world):
    world = make_world(RESPONSE_LANGUAGE="ko")
    assert "대화를 잊고" in ai(world, "", channel="C01")
    ai(world, "set language en")
    assert "Forget the conversation" in ai(world, "help")
    assert not world.slack.messages and not world.models.prompts


def test_settings_stay_where_they_were_made(make_world):
    world = make_world(ALLOWED_MODELS="openai:large-model")
    ai(world, "system Call me &lt;Captain&gt; &amp; greet <@U02>.\nIn <#C02|ops> too.")
    ai(world, "set model large-model")
    ai(world, "agent off", channel="D77")  # between two people
    for text in ("system Be rude", "set top_p 1", "agent off", "ref clear", "ref add"):
        assert "Only an admin" in ai(world, text, channel="C01")
    ai(world, "system Use tables", channel="C01", user=ADMIN)
    assert ai(world, "system", channel="C01").endswith("this channel:\nUse tables")
    assert "large-model" not in ai(world, "set", channel="C01")

    direct, shared = prompt_for(world, "Hi", channel="D01"), prompt_for(world, "Hi")
    assert "Call me <Captain> & greet @Colleague.\nIn #ops (C02) too." in direct.system
    assert (direct.model, direct.tools) == ("large-model", [])
    assert "Use tables" in shared.system and "Use tables" not in direct.system
    assert "Captain" not in shared.text and shared.tools and shared.model != "large-model"


def test_long_replies_fit_slack_and_stay_text(world):
    for text in ("😀" * 8000, "\n".join(f"{n} *가나다* " * 20 for n in range(40)).strip()):
        shown = world.command(f"system {text}")
        assert len(shown) > 1
        assert "".join(text.split()) in "".join("".join(m.shown.split()) for m in shown)
    assert not world.slack.refused
    (message,) = world.command("&lt;!channel&gt;")
    assert "<!channel>" not in message.text + message.shown


def test_reset_and_history_in_a_thread(world):
    root = world.ask("The code word is walnut")
    world.slack.add("C01", "U02", "Or pecan", root.message)
    shown = mention(world, "/history", thread=root)
    assert "1. user: The code word is walnut" in shown and "3. Colleague: Or pecan" in shown
    assert "cannot be edited" in mention(world, "/delete 1", thread=root)
    assert "inside the thread" in mention(world, "/reset")
    assert "direct-message" in ai(world, "reset", channel="C01")
    assert "walnut" in prompt_for(world, "Which?", thread=root).text

    assert "forgotten this thread" in mention(world, "/Reset", thread=root)
    assert "nothing" in mention(world, "/history", thread=root)
    text = prompt_for(world, "Which?", thread=root).text
    assert "walnut" not in text and "pecan" not in text


@pytest.mark.parametrize("provider", ["openai", "bedrock", "gemini", "compatible"])
def test_every_provider_takes_an_edited_history(make_world, provider):
    world = make_world(
        LLM_PROVIDER=provider, GEMINI_API_KEY="key", COMPATIBLE_BASE_URL=COMPATIBLE_URL
    )
    world.models.script = lambda prompt: (
        Say("Nine.") if prompt.results else Say(calls=[("get_current_time", {})])
    )
    first = world.ask("Is it walnut time?", channel="D01")
    ai(world, "delete 1", channel="C01")
    ai(world, "add assistant I like pecans")
    prompt = prompt_for(world, "And now?", channel="D01")
    assert "walnut" not in prompt.text and "I like pecans" in prompt.text and prompt.results
    if provider == "openai":
        assert "cannot be edited" in mention(world, "/add user Hi", thread=first)
        assert "Nine." in prompt_for(world, "Sure?", thread=first).text
    assert not world.models.refused


def test_chat_goes_on_in_the_direct_conversation(world):
    world.ask("I like pecans", channel="D01")
    world.models.script = lambda prompt: Say("A hazelnut.")
    assert "direct messages" in ai(world, "chat Is <@U02> a Walnut &amp; why?", channel="C01")
    (root,) = roots(world)
    question = "Is @Colleague a Walnut & why?"
    assert [m.shown for m in world.slack.thread(root)] == [f"You asked: {question}", "A hazelnut."]
    assert "pecans" in world.models.prompts[-1].text
    assert world.models.prompts[-1].last_user.endswith("@Colleague (U02) a Walnut & why?")

    world.models.script = lambda prompt: Say("Yes.")
    for where in ({"thread": root}, {"channel": "D01"}):
        text = prompt_for(world, "Really?", **where).text
        assert [text.count(words) for words in ("pecans", "a Walnut & why?", "A hazelnut.")] == [
            1,
            1,
            1,
        ]
    ai(world, "reset")  # now only Slack has it
    text = prompt_for(world, "Really?", thread=root).text
    assert [text.count(words) for words in ("pecans", question, "A hazelnut.")] == [0, 1, 1]


def test_a_retried_chat_is_shown_and_answered_once(world):

    def refuse_the_first_hand_over(method, arguments):
        if method == "conversations.open":
            world.functions.refusals = 0 if roots(world) else math.inf

    world.slack.trouble = refuse_the_first_hand_over
    world.slack.fail("chat.postMessage", "lost")
    world.command("chat Hello?")
    assert len(world.functions.errors) == 1
    world.functions.errors.clear()
    (root,) = roots(world)
    assert [m.shown for m in world.slack.thread(root)] == ["You asked: Hello?", "Hello."]


def test_chat_respects_the_allowlist_of_direct_messages(make_world):
    world = make_world(ALLOWED_CHANNEL_IDS="C01")
    assert "turned off" in ai(world, "chat Hello?", channel="C01")
    assert not world.slack.messages and not world.models.prompts


def test_image_asks_the_agent_which_draws_with_the_saved_reference(world):
    world.models.script = lambda prompt: (
        Say("Here.") if prompt.results else Say(calls=[("generate_image", {"prompt": "a cat"})])
    )
    assert "Attach the picture" in ai(world, "ref add")
    file = world.slack.add_file("hat.png", picture())
    shown = mention(world, "/ref add character&amp;style 0.5 Hat", channel="D01", files=[file])
    assert "1. Hat (character&style, fidelity=0.5, strength=1)" in shown
    assert "no reference" in ai(world, "ref list", channel="C01")
    ai(world, "image A Cat", channel="C01")
    assert world.models.prompts[0].last_user.endswith("Draw this picture: A Cat")
    assert [len(each.pictures) for each in world.drawing.requests] == [1]
    assert any(message.files for message in world.slack.thread(*roots(world)))


def test_what_only_admins_see(world):
    turn = world.ask("The code word is walnut")
    world.click(turn.replies[-1], "feedback")
    assert "Tokens today: 120 (limit: 2,000,000)" in (own := ai(world, "usage"))
    assert "Asker" not in own and "Asker: tokens 120" in ai(world, "usage", user=ADMIN)
    assert "large-model" not in ai(world, "models")
    assert "large-model" in ai(world, "models", user=ADMIN)
    assert "Only an admin" in ai(world, "logs") and "Only an admin" in ai(world, "debug on")
    logs = ai(world, "logs 5", user=ADMIN)
    assert "answered" in logs and "👍1" in logs and "walnut" not in logs
    assert "is off" in ai(world, "debug", user=ADMIN)
    ai(world, "debug on", user=ADMIN)
    assert "is on" in ai(world, "debug", user=ADMIN)
    (switch,) = (item for item in world.table.items() if item["id"] == "switch#debug")
    assert switch["expire_at"] <= time.time() + 1800


def test_forget_erases_all_that_is_ones_own(world):
    bot, _ = app.start()
    calls = {
        "later": ("schedule_task", {"prompt": "walnut", "in_minutes": 60}),
        "daily": ("schedule_task", {"prompt": "walnut", "cron": "0 9 * * *"}),
        "note": ("save_memo", {"key": "nut", "content": "walnut"}),
    }
    world.models.script = lambda prompt: (
        Say(calls=[calls[word]])
        if (word := prompt.last_user.split()[-1]) in calls and not prompt.fresh_results
        else Say("Done.")
    )
    root = world.ask("walnut later", channel="D01")
    world.ask("walnut note", thread=root)
    world.ask("walnut daily", channel="D01")
    Memos(bot.table, Place("C01", "U01", direct=False)).save("nut", "walnut")
    Memos(bot.table, Place("C01", "U02", direct=False)).save("nut", "pecan")
    ai(world, "system walnut")
    day = today(bot.settings)
    yesterday = f"usage#{day - timedelta(1)}"
    bot.table.tally(f"{yesterday}#U01", int(time.time()) + 999, user=yesterday, add={"tokens": 5})

    def kinds_holding(word):
        return {item["id"].split("#")[0] for item in world.table.items() if word in str(item)}

    everything = {"conversation", "memos", "tasks", "preferences", "approval"}
    (asked,) = world.command("forget")
    world.click(asked, "keep")
    assert "Nothing was erased" in asked.shown and kinds_holding("walnut") == everything

    (asked,) = world.command("forget", channel="C01")
    world.click(asked, "forget")
    assert "erased" in asked.shown and "backups" in asked.shown and not asked.buttons
    assert not kinds_holding("walnut") and kinds_holding("pecan") == {"memos"}
    assert kinds_holding("U01") <= {"claim", "reset", "running", "line", "usage"}
    usage = [item["id"] for item in world.table.items() if item["id"].startswith("usage#")]
    assert usage == [f"usage#{day}#U01"]
    assert "walnut" not in prompt_for(world, "Which?", thread=root).text


def test_a_change_is_not_confirmed_while_the_table_is_down(world):
    world.table.down = True
    assert "storage is unavailable" in ai(world, "system Be brief")
