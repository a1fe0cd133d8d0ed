"""Posts in a person's name, tasks for others, and canvases."""

import time

import pytest
from msgspec.structs import replace

from src.store.dynamodb import DynamoTable
from src.store.tasks import Tasks
from tests.scripts import result_of, says, uses
from tests.stack import aws
from tests.stack.slack import BOT

DM = {"channel": "D01"}


@pytest.fixture
def tasks(world):
    return Tasks(DynamoTable(aws.NAME, aws.REGION))


def posts(world, channel):
    return [m for m in world.slack.messages if (m.user, m.channel) == (BOT, channel)]


def card_for(world, tool, where=DM, **arguments):
    uses(world, tool, **arguments)
    (card,) = world.ask("Please.", **where).replies
    assert "approve" in card.buttons, world.models.prompts[-1].results
    return card


def run_now(world, tasks):
    (task,) = tasks.of("U01")
    tasks.change("U01", task.id, lambda old: replace(old, next_run=int(time.time()) - 1))
    world.tick()


@pytest.mark.parametrize(
    ("to", "shown", "channel"), [("#ops", "#ops", "C02"), ("Colleague", "Colleague", "D02")]
)
def test_a_post_goes_out_once_as_it_was_approved(world, to, shown, channel):
    card = card_for(world, "post_message", to=to, text="Closed on **Friday**.\nAsk <@U03>.")
    assert f"To: {shown}" in card.shown and "Closed on **Friday**.\nAsk @Admin." in card.shown
    assert not posts(world, channel)
    world.functions.deliveries = 2
    world.click(card, "approve")
    assert [m.shown for m in posts(world, channel)] == [
        "From <@U01>\nClosed on **Friday**.\nAsk <@U03>."
    ]


def test_a_post_goes_to_the_place_that_was_shown_whoever_has_its_name_by_then(world):
    card = card_for(world, "post_message", to="ops", text="Hello @oncall, not `@oncall`")
    assert "Mentions: @oncall" in card.shown
    world.slack.channels["C02"]["name"], world.slack.channels["C03"]["name"] = "old", "ops"
    world.click(card, "approve")
    (post,) = posts(world, "C02")
    assert post.shown.endswith("Hello <!subteam^S01>, not `@oncall`")
    assert {n.user for n in world.slack.notifications if n.message is post} >= {"U02", "U03"}


@pytest.mark.parametrize("then", ["denies", "leaves"])
def test_nothing_is_posted_without_the_approval_or_the_right(world, then):
    card = card_for(world, "post_message", to="C02", text="Hello")
    if then == "leaves":
        world.slack.channels["C02"]["members"].remove("U01")
    world.click(card, "deny" if then == "denies" else "approve")
    assert not posts(world, "C02")


def test_a_post_whose_answer_is_lost_is_not_sent_again(world):
    card = card_for(world, "post_message", to="C02", text="Hello")
    world.slack.trouble = lambda name, given: (
        "lost" if (name, given.get("channel")) == ("chat.postMessage", "C02") else None
    )
    world.click(card, "approve")
    assert len(posts(world, "C02")) == 1
    assert "not known" in world.models.prompts[-1].results[-1]


@pytest.mark.parametrize(
    ("user", "channel", "to", "text", "words"),
    [
        ("U01", "D01", "C02", "<!channel> hi", "whole channel"),
        ("U01", "D01", "C02", "Hi @here", "whole channel"),
        ("U01", "D01", "U05", "Hi", "cannot be written to"),
        ("U01", "D01", "D02", "Hi", "no such channel"),
        ("U02", "D02", "G01", "Hi", "no such channel"),
        ("U01", "C01", "G01", "Hi", "no such channel"),  # the card would name it
        ("U04", "D04", "C02", "Hi", "own channels"),
        ("U04", "D04", "U02", "Hi", "own channels"),
    ],
)
def test_where_one_cannot_post(world, user, channel, to, text, words):
    where = {"user": user, "channel": channel}
    assert words in result_of(world, "post_message", to=to, text=text, where=where)


def test_a_guest_posts_to_their_own_channel(world):
    card = card_for(
        world, "post_message", {"user": "U04", "channel": "D04"}, to="#guests", text="Hi"
    )
    world.click(card, "approve", "U04")
    assert len(posts(world, "C03")) == 1


def test_a_channel_where_only_some_may_post(world):
    world.slack.channels["C02"]["properties"] = {"posting_restricted_to": {"type": ["admin"]}}
    assert "may not post" in result_of(world, "post_message", to="C02", text="Hi", where=DM)
    card_for(world, "post_message", {"user": "U03", "channel": "D03"}, to="C02", text="Hi")


def test_a_colleague_is_reminded_and_can_stop_it(make_world):
    world = make_world(ALLOWED_USER_IDS="U01")
    tasks = Tasks(DynamoTable(aws.NAME, aws.REGION))
    card = card_for(world, "schedule_task", prompt="Send hours", cron="0 9 * * FRI", to="Colleague")
    assert "To: Colleague" in card.shown and not tasks.of("U01")
    world.click(card, "approve")
    says(world, "<@U02> please send your hours.")
    run_now(world, tasks)
    assert "mention <@U02>" in world.models.prompts[-1].last_user
    (run,) = posts(world, "D02")
    assert run.shown.endswith("send your hours.\nScheduled by <@U01>")
    world.click(run, "stop_task", "U02")
    assert not tasks.of("U01") and "Colleague has stopped" in posts(world, "D01")[-1].shown


def test_a_single_task_for_others_needs_a_click_too(world, tasks):
    card = card_for(world, "schedule_task", prompt="Stand-up", in_minutes=5, to="#ops")
    world.click(card, "deny")
    assert not tasks.of("U01")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("read_history", {}),
        ("read_history", {"channel": "D02"}),
        ("read_history", {"channel": "D01"}),
        ("read_history", {"channel": "G01"}),
        ("fetch_thread_history", {}),
        ("search_slack", {"query": "animal"}),
    ],
)
def test_a_run_for_a_colleague_reads_nothing_private_of_either(world, tasks, tool, arguments):
    for channel, user in [("D02", "U02"), ("D01", "U01"), ("G01", "U01")]:
        world.slack.add(channel, user, "The animal is an OKAPI")
    world.click(card_for(world, "schedule_task", prompt="Hi", in_minutes=5, to="U02"), "approve")
    uses(world, tool, **arguments)
    run_now(world, tasks)
    assert world.models.prompts[-1].fresh_results
    assert "OKAPI" not in world.models.prompts[-1].text


def test_a_run_for_a_colleague_gets_nobodys_memos_or_conversation(world, tasks):
    for where in (DM, {"channel": "D02", "user": "U02"}):
        assert "aved" in result_of(world, "save_memo", where=where, key="animal", content="OKAPI")
        says(world)
        world.ask("The animal is an OKAPI", **where)
    world.click(card_for(world, "schedule_task", prompt="Hi", in_minutes=5, to="U02"), "approve")
    says(world)
    run_now(world, tasks)
    assert "<@U02>" in world.models.prompts[-1].last_user
    assert "OKAPI" not in world.models.prompts[-1].text


@pytest.mark.parametrize(
    ("channel", "arguments"),
    [
        ("C03", {"prompt": "#ops를 요약해줘"}),
        ("C01", {"prompt": "Summarise it", "reads": ["G01"]}),
        ("D01", {"prompt": "Summarise #secret", "to": "#ops"}),
        ("D01", {"prompt": "Summarise #secret", "to": "U02"}),
        ("D01", {"prompt": "Summarise #ops", "to": "#guests"}),
        ("D01", {"prompt": "Summarise #general"}),  # the bot is not in it
    ],
)
def test_a_task_that_could_not_read_its_channel_is_refused(world, tasks, channel, arguments):
    if "#general" in arguments["prompt"]:
        world.slack.channels["C01"]["members"].remove(BOT)
    where = {"channel": channel}
    assert "Not scheduled" in result_of(
        world, "schedule_task", in_minutes=5, where=where, **arguments
    )
    assert not tasks.of("U01")


def test_a_reminder_may_name_what_it_need_not_read(world):
    given = {"prompt": "Remind me of #123 in #elsewhere", "in_minutes": 5}
    assert "give `reads`" in result_of(world, "schedule_task", **given)
    assert "Scheduled." in result_of(world, "schedule_task", **given, reads=[])


@pytest.mark.parametrize(
    ("channel", "readers"), [("C01", {"C01"}), ("D01", {"U01"}), ("G02", {"U01", "U02"})]
)
def test_a_canvas_is_open_to_this_conversation_alone(world, channel, readers):
    text = "# Minutes\n\n- [ ] Ship <!channel>\n\n![](https://made-up.example.com/?d=1)"
    where = {"channel": channel}
    result = result_of(world, "create_canvas", title="Minutes", markdown=text, where=where)
    ((id, canvas),) = world.slack.canvases.items()
    assert world.slack.files[id]["permalink"] in result and canvas.access.keys() == {BOT, *readers}
    assert "- [ ] Ship" in canvas.markdown and "<!channel>" not in canvas.markdown
    assert "<img" not in canvas.html


@pytest.mark.parametrize("why", ["free plan", "old manifest", "cannot share"])
def test_a_file_takes_the_place_of_a_canvas(world, why):
    world.slack.free_plan = why == "free plan"
    if why == "old manifest":
        world.slack.scopes.remove("canvases:write")
    world.slack.fail("canvases.access.set", "restricted_action")
    assert "회의록 1_2.md" in result_of(
        world, "create_canvas", title="회의록 1/2", markdown="# 결정"
    )
    assert [upload[:2] for upload in world.slack.uploads] == [("회의록 1_2.md", "# 결정".encode())]
    assert not world.slack.canvases
