"""Telling a bot from a person who posts through an app."""

from tests.scripts import says
from tests.stack.slack import workspace


def test_a_person_who_posts_through_an_app_is_answered(world):
    says(world)
    assert world.ask("Hello", through_app=True).shown == "Hello."


def test_an_unlisted_bot_with_a_user_id_gets_no_word(world):
    world.slack.users["U77"] = workspace.user("U77", "Monitor", is_bot=True)
    turn = world.ask("Hello", user="U77", bot_id="B77")
    assert not turn.replies
    assert not world.slack.private
    assert not world.models.prompts


def test_an_app_lets_no_outsider_in(world):
    turn = world.ask("Hello", channel="C04", user="U05", through_app=True)
    assert not turn.replies
    assert not world.models.prompts
