"""Every row of "who may see what", through the tools."""

import math
import re
import time

import pytest

from tests.scripts import result_of
from tests.stack.slack.workspace import user

ROOMS = {
    "general": {"channel": "C01"},
    "with a guest": {"channel": "C03"},
    "shared": {"channel": "C04"},
    "private": {"channel": "G01"},
    "group message": {"channel": "G02"},
    "member's dm": {"channel": "D01"},
    "colleague's dm": {"channel": "D02", "user": "U02"},
    "guest's dm": {"channel": "D04", "user": "U04"},
    "outsider's dm": {"channel": "D05", "user": "U05"},
}
INSIDE = {"general", "private", "group message", "member's dm", "colleague's dm"}


@pytest.fixture
def world(make_world):
    world = make_world(ALLOWED_USER_IDS="U01,U02,U04,U05")
    world.slack.limits.clear()
    return world


def rooms_shown(world, needle, tool, **arguments):
    return {
        name
        for name, where in ROOMS.items()
        if needle in result_of(world, tool, where=where, **arguments)
    }


@pytest.mark.parametrize(
    ("channel", "rooms"),
    [
        ("C02", INSIDE),
        ("C03", INSIDE | {"with a guest"}),
        ("G01", {"private", "member's dm"}),
        ("G02", {"group message", "member's dm", "colleague's dm"}),
        ("D01", {"member's dm"}),
    ],
)
def test_a_channels_messages(world, channel, rooms):
    world.slack.add(channel, "U01", "OKAPI", ts=f"{time.time() - 60:.6f}")
    assert rooms_shown(world, "OKAPI", "read_history", channel=channel) == rooms


def test_a_private_channel_by_name_and_by_link(world):
    root = world.slack.add("G01", "U01", "Root")
    reply = world.slack.add("G01", "U01", "OKAPI", root)
    link = (
        f"https://example.slack.com/archives/G01/p{reply.ts.replace('.', '')}?thread_ts={root.ts}"
    )
    assert rooms_shown(world, "OKAPI", "read_history", channel=link) == {"private", "member's dm"}
    assert rooms_shown(world, "Root", "read_history", channel="#Secret") == {
        "private",
        "member's dm",
    }


def test_hidden_and_missing_channels_look_alike(world):
    names = ("secret", "G01", "nowhere", "C999")
    assert len({result_of(world, "read_history", channel=name) for name in names}) == 1


def test_the_list_of_channels(world):
    assert rooms_shown(world, "#ops", "list_channels") == INSIDE
    assert rooms_shown(world, "#secret", "list_channels") == {"private", "member's dm"}


def test_profiles(world):
    assert rooms_shown(world, "Designer", "get_member_info", user="U02") == INSIDE | {
        "with a guest",
        "shared",
    }
    profile = result_of(world, "get_member_info", user="@guest")
    assert profile == (
        "name: Guest; full name: Guest; id: U04; title: Contractor; "
        "time zone: Asia/Seoul; role: guest"
    )


@pytest.mark.parametrize("method", ["conversations.info", "conversations.members", "users.info"])
def test_what_cannot_be_found_out_is_not_shown(world, method):
    world.slack.add("C02", "U01", "OKAPI")
    world.slack.fail(method, "missing_scope", times=math.inf)
    assert "OKAPI" not in result_of(world, "read_history", channel="C02")


@pytest.mark.parametrize("guest", [False, True])
def test_one_guest_among_hundreds(world, guest):
    crowd = {
        f"U9{n}": user(f"U9{n}", f"Member{n}", is_restricted=guest and n == 333) for n in range(400)
    }
    world.slack.users |= crowd
    world.slack.channels["C01"]["members"] += crowd
    world.slack.add("C02", "U01", "OKAPI")
    assert ("OKAPI" in result_of(world, "read_history", channel="ops")) != guest


def test_a_time_range_newest_first_with_a_way_on(world):
    day = 86_400
    for age in (5, 3, 2, 1):
        world.slack.add("C02", "U02", f"aged {age}", ts=f"{time.time() - age * day:.6f}")
    since = time.strftime("%Y-%m-%dT%H:%M+00:00", time.gmtime(time.time() - 4 * day))
    newest = result_of(world, "read_history", channel="ops", since=since, limit=2)
    assert re.findall(r"aged (\d)", newest) == ["2", "1"]
    until = re.search(r'until="([\d.]+)"', newest)[1]
    rest = result_of(world, "read_history", channel="ops", since=since, until=until)
    assert re.findall(r"aged (\d)", rest) == ["3"]


@pytest.mark.parametrize(
    ("saved", "rooms"), [("member's dm", {"member's dm"}), ("general", {"general", "member's dm"})]
)
def test_memos(world, saved, rooms):
    assert (
        result_of(world, "save_memo", key="Code", content="OKAPI", where=ROOMS[saved]) == "Saved."
    )
    assert rooms_shown(world, "OKAPI", "read_memo", key="*") == rooms


def test_a_channels_memo_is_read_by_all_there_and_changed_by_its_author(world):
    other = {"user": "U02"}
    result_of(world, "save_memo", key="Code", content="OKAPI")
    result_of(world, "save_memo", key="code", content="ZEBRA", where=other)
    assert result_of(world, "delete_memo", key="CODE", where=other) == "Deleted."
    assert "Only its author" in result_of(world, "delete_memo", key="code", where=other)
    assert "OKAPI" in result_of(world, "read_memo", key="code", where=other)
    assert result_of(world, "delete_memo", key="code", where={"channel": "D01"}) == "Deleted."
    assert "no memos" in result_of(world, "read_memo", key="*")


def test_a_full_result_has_no_hole_and_reads_on(world):
    for n in range(400):
        message = world.slack.add("C02", "U02", f"remark {n}; " + "word " * (n % 7) ** 3)
        message.reactions["white_check_mark"] = ["U01"]
    found, until = [], ""
    while until is not None:
        result = result_of(world, "read_history", channel="C02", limit=500, until=until)
        found[:0] = re.findall(r"remark (\d+);", result)
        until = (re.findall(r'until="([\d.]+)"', result) or [None])[0]
    assert found == [str(n) for n in range(400)]


def test_somebody_met_in_a_shared_channel_cannot_be_searched_for(world):
    world.ask("Hello", channel="C04", user="U05")
    assert "Nobody here" in result_of(world, "get_member_info", user="Outsider")


def test_a_reset_holds_for_reading_ones_direct_messages(world):
    world.ask("OKAPI", channel="D01")
    world.command("reset")
    assert "OKAPI" not in result_of(world, "read_history", where={"channel": "D01"})
