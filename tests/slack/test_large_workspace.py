"""30,000 people and 5,000 channels, under Slack's rate limits and on cold containers."""

import math

import pytest

from src.slack.api import directory
from tests.scripts import calls_to, result_of
from tests.stack.slack.server import FIRST_SCOPES


@pytest.fixture
def large(world):
    world.slack.fill()
    world.slack.add("C02", "U02", "OKAPI")
    return world


def listed(world):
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


def test_without_the_events_no_stored_list_is_relied_on(large):
    large.slack.scopes = set(FIRST_SCOPES)
    listed(large)
    large.slack.user_change("UP19620", is_restricted=True)
    assert "guests or outside people" in read(large, asked_in="CP04990")
    assert "rate limit" in read(large)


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
