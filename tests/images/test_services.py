import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from src import images
from src.config import ConfigError
from src.images import novelai, openai
from src.images.request import DrawingError, ImageRequest, Shape
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from src.runtime.tasks import spawn
from tests.stack.drawing import Drawing, openai_takes


def settings_for(service, **more):
    key = {} if service == "bedrock" else {f"{service.upper()}_API_KEY": "the-key"}
    return parse_settings({"IMAGE_PROVIDER": service, **key, **more})


@given(st.integers(1, 9999), st.sampled_from(":x"), st.integers(1, 9999))
def test_any_shape_becomes_a_size_that_the_service_takes(width, sign, height):
    shape = Shape.parse(f"{width}{sign}{height}")
    assert openai_takes(openai.size(shape))
    assert all(edge % 64 == 0 and 64 <= edge <= 1600 for edge in novelai.size(shape))


@pytest.mark.parametrize(
    ("asked", "sent"),
    [("1:1", "1024x1024"), ("2:3", "1024x1536"), ("1280X720", "1280x720"), ("9:1", "1536x512")],
)
def test_openai_sizes(asked, sent):
    assert openai.size(Shape.parse(asked)) == sent


@pytest.mark.parametrize("service", ["openai", "xai", "gemini", "bedrock"])
def test_the_check_draws_nothing_and_names_a_wrong_model(internet, service):
    drawing = Drawing(internet)
    images.check(settings_for(service), Deadline(20))
    with pytest.raises(DrawingError, match="IMAGE_MODEL"):
        images.check(settings_for(service, IMAGE_MODEL="old-image"), Deadline(20))
    assert (len(internet.requests), drawing.requests) == (2, [])


@pytest.mark.parametrize("service", ["openai", "xai", "gemini"])
def test_the_check_names_a_wrong_key_without_quoting_it(internet, service):
    Drawing(internet).keys[service] = "another"
    with pytest.raises(DrawingError, match=f"{service.upper()}_API_KEY") as raised:
        images.check(settings_for(service), Deadline(20))
    assert "the-key" not in str(raised.value)


def test_gemini_draws_with_less_time_left_than_it_accepts_as_a_limit(internet):
    drawing, settings = Drawing(internet), settings_for("gemini")
    data = images.draw(
        settings, ImageRequest(model=images.model(settings), prompt="cat"), Deadline(9)
    )
    assert data.startswith(b"\x89PNG") and len(drawing.requests) == 1


def test_the_check_names_a_missing_key():
    with pytest.raises(ConfigError, match="NOVELAI_API_KEY"):
        images.check(parse_settings({"IMAGE_PROVIDER": "novelai"}), Deadline(5))


def test_a_wrong_bedrock_region_is_named(internet):
    Drawing(internet)
    settings = settings_for("bedrock", BEDROCK_IMAGE_REGION="ap-northeast-2")
    with pytest.raises(DrawingError, match="BEDROCK_IMAGE_REGION"):
        images.draw(
            settings, ImageRequest(model=images.model(settings), prompt="cat"), Deadline(20)
        )


@pytest.mark.parametrize("service", ["openai", "novelai"])
def test_a_request_that_never_left_was_not_charged(service):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        gateway = {f"{service.upper()}_BASE_URL": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        with pytest.raises(DrawingError, match="cannot be reached") as raised:
            images.draw(
                settings_for(service, **gateway), ImageRequest(model="m", prompt="p"), Deadline(9)
            )
    assert not raised.value.maybe_charged


@pytest.mark.parametrize("service", ["openai", "xai", "gemini", "novelai"])
def test_a_stop_closes_the_connection(internet, service):
    drawing, settings, deadline = Drawing(internet), settings_for(service), Deadline(60)
    drawing.error = "hang"
    request = ImageRequest(model=images.model(settings), prompt="cat")
    running = spawn(images.draw, settings, request, deadline)
    assert drawing.hanging.wait(30)
    deadline.stop("stopped")
    assert running.exception(30).maybe_charged and drawing.hung_up.wait(30)


@pytest.mark.parametrize(
    ("prompt", "sent"),
    [
        ("1girl", "1girl, very aesthetic, masterpiece, no text"),
        ("Masterpiece, multiple views", "Masterpiece, multiple views, very aesthetic, no text"),
        ("sign, Text: Open", "very aesthetic, masterpiece, sign, Text: Open"),
    ],
)
def test_novelai_gets_the_words_of_its_presets(internet, prompt, sent):
    drawing, settings = Drawing(internet), settings_for("novelai")
    images.draw(settings, ImageRequest(model=images.model(settings), prompt=prompt), Deadline(60))
    [request] = drawing.requests
    negative = request.body["parameters"]["v4_negative_prompt"]["caption"]["base_caption"]
    assert request.prompt == sent and negative.startswith("lowres, ")
    assert ("multiple views" in negative) != ("multiple views" in prompt)


def test_describe():
    assert images.describe(settings_for("xai", IMAGE_MODEL="other")) == "xAI other"
