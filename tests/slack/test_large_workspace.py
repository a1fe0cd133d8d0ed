"""30,000 people and 5,000 channels, under Slack's rate limits and on cold containers."""

import math

import pytest

from src.slack.api import directory
from tests.scripts import calls_to, result_of, uses


@pytest.fixture
def large(world):
    world.slack.fill()
    world.slack.add("C02", "U02", "OKAPI")
    return world


def listed(world, events=("team_join", "user_change")):
    if "team_join" in events:
        tell(world, world.slack.team_join("UNEW0", "Newcomer"))
    if "user_change" in events:
        tell(world, world.slack.user_change("U02"))
    for _ in range(2):
        world.tick()
        world.slack.skip(60)
    world.slack.calls.clear()


def read(world, channel="C02", asked_in="C01"):
    directory.known.cache_clear()
    return result_of(world, "read_history", channel=channel, where={"channel": asked_in})


def tell(world, event):
    assert world.event(event)["statusCode"] == 200
    world.settle()


def test_a_team_reads_another_channel_before_anything_is_stored(large):
    assert all("OKAPI" in read(large, asked_in="CP04990") for _ in range(4))


def test_the_room_of_everyone_follows_who_is_a_guest(large):
    listed(large)
    assert all("OKAPI" in read(large, "#ops") for _ in range(4))
    tell(large, large.slack.user_change("UP29000", is_restricted=True))
    assert "guests or outside people" in read(large)
    large.slack.skip(60)
    tell(large, large.slack.user_change("UP29000", is_restricted=False))
    tell(large, large.slack.team_join("UNEW1", "Visitor", is_restricted=True))
    assert "OKAPI" in read(large)
    large.slack.member_joined_channel("C01", "UNEW1")
    assert "guests or outside people" in read(large)
    assert not calls_to(large, "users.list") + calls_to(large, "conversations.list")


@pytest.mark.parametrize("events", [(), ("team_join",), ("user_change",)])
def test_without_both_events_no_stored_list_is_relied_on(large, events):
    assert "usergroups:read" in large.slack.scopes
    listed(large, events)
    large.slack.user_change("UP19620", is_restricted=True)
    assert "guests or outside people" in read(large, asked_in="CP04990")
    assert "rate limit" in read(large)


def test_members_changing_their_status_start_one_job(world):
    for user in ("U01", "U02", "U03"):
        tell(world, world.slack.user_change(user))
    assert len(world.functions.events) == 1
    assert "U01" not in str([world.functions.events, world.table.items()])


def test_names_follow_events(large):
    listed(large)
    tell(large, large.slack.channel_rename("CP00001", "launch"))
    tell(large, large.slack.channel_deleted("CP00002"))
    assert "Invite the bot" in read(large, "launch", "D01")
    assert "no such channel" in read(large, "team-2", "D01")
    listing = result_of(large, "list_channels", query="team-499", where={"channel": "D01"})
    assert "#team-4990 (CP04990, bot is a member)" in listing
    assert "#team-4991 (CP04991, bot is not in it)" in listing
    assert not calls_to(large, "conversations.list")


def test_a_person_is_found_by_name(large):
    found = result_of(large, "get_member_info", user="Person29999", where={"channel": "D01"})
    assert "UP29999" in found


@pytest.mark.parametrize(
    ("method", "channel"),
    [
        ("conversations.info", "C02"),
        ("conversations.members", "C02"),
        ("users.conversations", "ops"),
    ],
)
def test_a_rate_limit_is_not_a_missing_channel(world, method, channel):
    world.slack.fail(method, 429, times=math.inf, retry_after=40)
    assert "rate limit, which lifts in 40 s" in read(world, channel)


@pytest.mark.parametrize("how", [503, "cut", "ratelimited"])
@pytest.mark.parametrize(
    ("method", "asked_in"),
    [("conversations.members", "C01"), ("users.info", "C01"), ("users.info", "D01")],
)
def test_a_tool_waits_out_a_passing_fault_to_learn_its_rights(
    make_world, wiki, method, asked_in, how
):
    servers = {"wiki": wiki.config(no_approval=["search"])}
    world = make_world(timings={"slack_patience": 0}, MCP_SERVERS=servers)
    # More often than the tries that each look-up makes anyway.
    times = {"C01": 12, "D01": 4}[asked_in] if method == "users.info" else 1
    world.slack.fail(method, how, times=times)
    result_of(world, "wiki__search", where={"channel": asked_in}, query="a")
    assert len(wiki.calls) == 1


def test_a_post_waits_out_a_passing_fault_to_learn_whether_the_asker_is_there(make_world):
    world = make_world(timings={"slack_patience": 0})
    world.slack.fail("conversations.members", 503, times=2)
    uses(world, "post_message", to="#ops", text="Deployed.")
    assert "approve" in world.ask("Tell #ops", channel="D01").replies[-1].buttons


def test_a_question_does_not_wait_for_rights_that_no_tool_needs(make_world):
    world = make_world(timings={"slack_patience": 0})
    world.slack.fail("conversations.members", 503, times=math.inf)
    assert world.ask("What is <#C02> for?").shown == "Hello."
    assert len(calls_to(world, "conversations.members")) == 1


def test_a_guest_is_named_as_the_reason_whatever_was_asked_for(world):
    (said,) = {read(world, name, "C03") for name in ("ops", "secret", "G01", "nowhere", "C999")}
    assert "guests" in said
    assert "direct message" in said


def test_where_guests_read_only_the_rooms_people_are_found(world):
    world.slack.channels["C03"]["members"].remove("U03")
    found = [
        result_of(world, "get_member_info", user=name, where={"channel": "C03"})
        for name in ("Colleague", "Admin", "U03")
    ]
    assert ["id: U0" in each for each in found] == [True, False, False]
    assert "role" not in found[0]
