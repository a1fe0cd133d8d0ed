"""Which model draws on Bedrock when the operator has named none."""

import pytest

from src.cli.checks import Caution, Fault, checks_for
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from tests.scripts import result_of
from tests.stack.drawing import STABILITY

CORE, ULTRA, SD35, INPAINT = STABILITY
NEXT_CORE = "stability.stable-image-core-v2:0"
ALL_LEGACY = dict.fromkeys(STABILITY, "LEGACY")


@pytest.fixture
def world(make_world):
    world = make_world(IMAGE_PROVIDER="bedrock")
    world.drawing.bedrock = dict(ALL_LEGACY)
    return world


def draw(world):
    return result_of(world, "generate_image", prompt="cat")


def doctor(**more):
    return checks_for(parse_settings({"IMAGE_PROVIDER": "bedrock", **more}))["pictures"](
        Deadline(60)
    )


def asked_bedrock(world):
    return [route for host, route, _ in world.internet.requests if host.startswith("bedrock")]


def test_a_plain_question_asks_bedrock_nothing(world):
    assert world.ask("Hi").shown == "Hello." and "generate_image" in world.models.prompts[0].tools
    assert not asked_bedrock(world)


def test_an_account_that_can_use_the_default_keeps_it_and_needs_no_list(world):
    world.drawing.bedrock[NEXT_CORE], world.drawing.in_use = "ACTIVE", {CORE}
    assert "Posted" in draw(world)
    assert world.drawing.requests[0].model == CORE and len(asked_bedrock(world)) == 1


@pytest.mark.parametrize("default", [{CORE: "LEGACY"}, {}])
@pytest.mark.parametrize(
    "active",  # the first is preferred
    [
        [ULTRA, INPAINT],
        [SD35, "stability.sd3-large-v1:0", ULTRA],
        ["stability.sd3-5-large-v2:0", SD35],
        ["stability.stable-image-core-v10:0", NEXT_CORE, SD35],
    ],
)
def test_another_account_gets_an_active_model(world, default, active):
    world.drawing.bedrock = default | dict.fromkeys(reversed(active), "ACTIVE")
    assert "Posted" in draw(world)
    assert [each.model for each in world.drawing.requests] == active[:1]
    assert f"{active[0]} draws" in doctor()


def test_without_one_the_cause_and_the_settings_are_named(world):
    world.drawing.bedrock |= {INPAINT: "ACTIVE", "other.painter-v1:0": "ACTIVE"}
    said = draw(world)
    assert all(each in said for each in ("Legacy", "IMAGE_PROVIDER", "BEDROCK_IMAGE_REGION"))
    assert "charged" not in said and not world.drawing.requests
    with pytest.raises(Caution, match=r"Legacy.*2027-05-09.*IMAGE_PROVIDER"):
        doctor()
    del world.drawing.bedrock[CORE]
    with pytest.raises(Fault, match=r"retired.*no active"):
        doctor()


@pytest.mark.parametrize("status", [403, 504])
def test_a_failed_list_names_the_right_and_was_not_charged(world, status):
    world.drawing.listing_error = status
    said = draw(world)
    assert "bedrock:ListFoundationModels" in said and "charged" not in said


def test_a_model_that_the_operator_named_is_never_replaced(make_world):
    world = make_world(IMAGE_PROVIDER="bedrock", IMAGE_MODEL=CORE)
    world.drawing.bedrock[CORE] = "LEGACY"
    assert "IMAGE_MODEL" in draw(world) and not world.drawing.requests
    with pytest.raises(Caution, match=r"Legacy.*IMAGE_MODEL"):
        doctor(IMAGE_MODEL=CORE)
