"""A person's direct messages are one conversation, in threads and over days."""

import re

import pytest

from tests.scripts import result_of, says

DIRECT = {"channel": "D01"}


def seen_at_the_top(world):
    says(world)
    world.ask("So?", **DIRECT)
    return world.models.prompts[-1].text


def revise_a_draft(world):
    says(world, "Draft ONE.")
    root = world.ask("Draft the OKAPI note", **DIRECT)
    says(world, "Sunny.")
    world.ask("The weather?", **DIRECT)
    says(world, "Draft TWO.")
    return root, world.ask("Make it shorter, WALNUT", thread=root)


def expire(world):
    world.table.call("DeleteItem", Key={"id": {"S": "conversation#dm:U01"}})


def test_a_draft_revised_in_a_thread_is_known_at_the_top_level(world):
    root, _ = revise_a_draft(world)
    order = "Draft ONE.*Sunny.*in the thread under.*OKAPI.*shorter.*Draft TWO"
    assert re.search(order, seen_at_the_top(world), re.DOTALL)
    world.ask("Once more", thread=root)
    assert world.models.prompts[-1].text.count("Draft TWO") == 1


@pytest.mark.parametrize("how", ["deletion", "reset", "forget"])
def test_the_top_level_forgets_with_the_thread(world, how):
    root, reply = revise_a_draft(world)
    if how == "deletion":
        world.revise(reply)
        world.settle()
    elif how == "reset":
        world.ask("/reset", thread=root)
    else:
        world.click(world.command("forget")[0], "forget")
        assert not re.search("latest#|spans#", str(world.table.items()))
    assert "WALNUT" not in str(world.table.items())
    assert ("Draft ONE" in seen_at_the_top(world)) == (how != "forget")


def test_an_expired_conversation_is_one_call_away(world):
    revise_a_draft(world)
    assert "read_history" not in seen_at_the_top(world)
    expire(world)
    for _ in range(2):
        since = re.search(r'read_history\(since="(.*?)"', seen_at_the_top(world))[1]
    found = result_of(world, "read_history", since=since, where=DIRECT)
    assert "OKAPI" in found and "Draft TWO" in found


def test_a_conversation_that_was_reset_is_not_brought_up(world):
    world.ask("Hi", **DIRECT)
    world.command("reset")
    assert "read_history" not in seen_at_the_top(world) + seen_at_the_top(world)
