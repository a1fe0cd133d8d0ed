"""Where the bot is, and the files that it can see from there."""

import pytest

from src.slack.api import directory
from tests.scripts import call, calls_to, in_hops, result_of
from tests.stack.models import Say


def shared(world, channel, text="The total is OKAPI."):
    file = world.slack.add_file("report.txt", text)
    world.slack.add(channel, "U01", "Here", files=[file])
    return file


@pytest.mark.parametrize("ticked", [True, False])
def test_a_mention_comes_with_its_channel(world, ticked):
    world.slack.channels["C02"]["purpose"] = {"value": "Keeping it up"}
    if ticked:
        world.tick()
        directory.known.cache_clear()
    world.ask("Hello", channel="C02")
    world.ask("Hello", channel="C02")
    for prompt in world.models.prompts:
        assert "#ops (C02)" in prompt.text
        assert "Keeping it up" in prompt.text
    assert len(calls_to(world, "conversations.info")) == (0 if ticked else 1)


def test_a_group_is_read_by_its_handle(world):
    world.ask("Ask <!subteam^S01>")
    assert "@oncall (group S01)" in world.models.prompts[-1].last_user


def test_a_huddle_and_a_mail_are_read(world):
    room = {"participant_history": ["U02"]}
    root = world.slack.add("C01", "USLACKBOT", "", subtype="huddle_thread", room=room)
    sender = {"from": [{"name": "Billing", "address": "pay@vendor.example"}]}
    mail = world.slack.add_file("Overdue", "Pay", "text/html", mode="email", **sender)
    world.slack.add("C01", "U02", "", root, files=[mail])
    world.ask("Summarise", thread=root)
    for words in ("huddle: with @Colleague", "from: Billing <pay@vendor.example>", mail["id"]):
        assert words in world.models.prompts[-1].text


def test_the_file_above_needs_no_listing_first(world):
    shared(world, "C01")
    assert "OKAPI" in result_of(world, "read_attached_document", file="report.txt")


@pytest.mark.parametrize(
    "first", [call("read_history", channel="ops"), call("search_slack", query="okapi")]
)
def test_a_file_that_a_result_names_is_told_from_its_namesake(world, first):
    file = shared(world, "C02", "okapi FIRST")
    shared(world, "C02", "okapi SECOND")
    in_hops(world, first, call("read_attached_document", file=file["id"]), Say("Done."))
    world.ask("Read it")
    listing, read = world.models.prompts[-1].fresh_results
    assert f"id {file['id']}" in listing
    assert "FIRST" in read


@pytest.mark.parametrize(
    ("kept_in", "asked_in", "is_read"),
    [("C02", "C01", True), ("C02", "C03", False), ("G01", "C01", False), ("G01", "D01", True)],
)
def test_a_file_follows_the_rule_for_its_channel(world, kept_in, asked_in, is_read):
    link = shared(world, kept_in)["permalink"]
    result = result_of(world, "read_attached_document", file=link, where={"channel": asked_in})
    assert ("OKAPI" in result) == is_read


def test_a_file_that_slack_is_still_processing(make_world):
    world = make_world(timings={"file_processing": 0})
    file = world.slack.add_file("report.txt", "OKAPI", ready=False)
    root = world.slack.add("C01", "U02", "Here", files=[dict(file)])
    assert "still processing" in result_of(world, "read_attached_document", where={"thread": root})
    world.slack.finish_file(file)
    assert "OKAPI" in result_of(world, "read_attached_document", where={"thread": root})


def test_a_list_is_read_as_a_table(world):
    listed = world.slack.add_list("Launch", ["Task", "Owner"], [["Ship it", "OKAPI"]])
    world.slack.add("C01", "U02", "The plan", files=[listed])
    assert "Ship it,OKAPI" in result_of(world, "read_attached_document", file=listed["id"])
