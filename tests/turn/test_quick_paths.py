"""What a question does not have to wait for. The times themselves are in the benchmarks."""

import math

from src.slack.api import directory


def test_hand_overs_share_one_connection(world, internet):
    seen, serve = set(), internet.hosts["lambda.*.amazonaws.com"]

    def noting(exchange):
        seen.add(exchange.connection)
        serve(exchange)

    internet.hosts["lambda.*.amazonaws.com"] = noting
    for _ in range(3):
        world.ask("Hello")
    assert len(seen) == 1


def test_warming_connects_to_the_model_without_the_key(world, internet):
    world.run({"warm": 0})
    sent = [headers for host, _, headers in internet.requests if host == "api.openai.com"]
    assert sent and not any("Authorization" in headers for headers in sent)
    assert ("lambda", "GetAccountSettings") in world.aws_calls


def test_a_warmed_container_knows_its_workspace(world):
    world.run({"warm": 0})
    world.slack.calls.clear()
    world.event(world.slack.app_home_opened("U03"))
    world.settle()
    assert [method for method, _ in world.slack.calls] == ["users.info", "views.publish"]


def test_another_container_finds_the_askers_profile_until_they_are_forgotten(world):
    world.ask("Hello")
    directory.known.cache_clear()
    world.slack.fail("users.info", "internal_error", times=math.inf)
    world.ask("Hello")
    assert world.slack.users["U01"]["profile"]["display_name"] in world.models.prompts[1].text
    assert "profile#U01" in str(world.table.items())
    (asked,) = world.command("forget")
    world.click(asked, "forget")
    assert "profile#U01" not in str(world.table.items())


def test_a_plain_turn_makes_few_table_calls(make_world):
    world = make_world(timings={"stop_poll": 600})
    world.ask("Hello")
    world.aws_calls.clear()
    world.ask("Hello")
    assert sum(service == "dynamodb" for service, _ in world.aws_calls) <= 16
