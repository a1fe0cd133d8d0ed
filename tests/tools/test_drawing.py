from pathlib import Path

import pytest
from msgspec.structs import replace
from PIL import Image

from src.cli.files import LocalFiles
from src.core.files import Attachment, FileError
from src.runtime.timings import Timings
from src.store.preferences import Preferences, SavedReference
from src.store.spending import today
from src.tools import built_in
from src.tools.toolbox import Toolbox
from tests.fixtures import call_tool
from tests.stack.drawing import Drawing, picture

SERVICES = ["openai", "xai", "gemini", "bedrock", "novelai"]


@pytest.fixture
def drawing(internet):
    return Drawing(internet)


@pytest.fixture
def on(drawing, tool_context):
    def make(service, **given):
        key = {} if service == "bedrock" else {f"{service.upper()}_API_KEY": f"key-of-{service}"}
        drawing.keys |= dict.fromkeys([service] if key else [], f"key-of-{service}")
        return tool_context(IMAGE_PROVIDER=service, **key, **given)

    return make


def attach(name, **options):
    Path(name).write_bytes(picture(**options))
    return Path(name)


def draw(context, **arguments):
    return call_tool(context, "generate_image", **{"prompt": "a cat"} | arguments)


def spent(context):
    return context.spending.on(today(context.settings)).images


def description(context):
    specs = Toolbox(built_in(), context).specs
    return next((spec.description for spec in specs if spec.name == "generate_image"), None)


@pytest.mark.parametrize(
    ("service", "wide"),
    list(zip(SERVICES, ["1536x864", "16:9", "16:9", "16:9", "1344, 'height': 768"], strict=True)),
)
def test_each_service_draws_in_the_ratio_asked_for(drawing, on, service, wide):
    context = on(service)
    result = draw(context, prompt='고양이 "나비"', aspect_ratio="16:9")
    assert not result.is_error, result.text
    (saved,), (request,) = context.files.shared(), drawing.requests
    assert saved.name in result.text
    assert Image.open(saved.id).get_format_mimetype() == saved.media_type
    tags = ", very aesthetic, masterpiece, no text" if service == "novelai" else ""
    assert (request.prompt, spent(context)) == ('고양이 "나비"' + tags, 1)
    assert wide in str(request.body)


@pytest.mark.parametrize("service", ["openai", "xai", "gemini"])
def test_its_own_picture_can_be_edited(drawing, on, service):
    context = on(
        service, preferences=Preferences(image_size="16:9"), files=LocalFiles([attach("a.png")])
    )
    draw(context)
    own = {"file": context.files.shared()[0].name}
    assert not draw(context, prompt="at night", references=[own]).is_error
    assert not draw(context, references=[own, {"file": "A.PNG", "type": "style"}]).is_error
    assert [len(request.pictures) for request in drawing.requests] == [0, 1, 2]
    assert not {"size", "aspect_ratio"} & set(drawing.requests[1].body)
    assert "only the style from picture 2" in drawing.requests[2].prompt


def test_edits_are_not_left_stored_at_openai(drawing, on):
    context = on(
        "openai", IMAGE_MODEL="gpt-image-2.6-sunburst", files=LocalFiles([attach("a.png")])
    )
    draw(context, references=[{"file": "a.png"}])
    assert drawing.requests[0].body["store"] == "false"


def test_precise_reference_with_standing_preferences(drawing, on):
    preferences = Preferences(
        image_size="1024x1536",
        image_steps=28,
        image_prefix="masterpiece,",
        image_negative="blurry",
        references=(SavedReference(str(attach("saved.png")), "mascot", "character"),),
    )
    files = LocalFiles([attach("wide.jpg", size=(200, 100), color="white", format="JPEG")])
    context = on("novelai", preferences=preferences, files=files)
    source = {"file": "wide.jpg", "type": "style", "fidelity": 0.7, "strength": 0.5}
    assert not draw(context, references=[source], negative_prompt="dog").is_error
    (request,) = drawing.requests
    sent = request.body["parameters"]
    assert request.prompt == "masterpiece, a cat, very aesthetic, no text"
    assert sent["negative_prompt"].startswith("blurry, dog, lowres, ")
    assert (sent["width"], sent["height"], sent["steps"]) == (1024, 1536, 28)
    kinds = [each["caption"]["base_caption"] for each in sent["director_reference_descriptions"]]
    assert kinds == ["style", "character"]
    assert sent["director_reference_strength_values"] == [0.5, 1]
    assert sent["director_reference_secondary_strength_values"] == [0.3, 0]
    column = [request.pictures[0].getpixel((512, y))[0] for y in (505, 520, 1015, 1030)]
    assert column == [0, 255, 255, 0]
    assert "mascot" in description(context)
    draw(context, use_saved_references=False)
    assert not drawing.requests[1].pictures


@pytest.mark.parametrize(
    ("service", "model"), [("bedrock", ""), ("novelai", "nai-diffusion-5-full")]
)
def test_the_model_is_told_where_references_cannot_be_used(drawing, on, service, model):
    saved = Preferences(references=(SavedReference("gone", "mascot"),))
    context = on(service, IMAGE_MODEL=model, preferences=saved, files=LocalFiles([attach("a.png")]))
    assert "cannot edit" in description(context)
    assert "cannot edit" in draw(context, references=[{"file": "a.png"}]).text
    assert not drawing.requests
    assert "unused: mascot" in draw(context).text


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"prompt": " "}, "empty"),
        ({"aspect_ratio": "wide"}, "such as 16:9"),
        ({"aspect_ratio": "0:1"}, "such as 16:9"),
        ({"references": [{"file": "other.png"}]}, "no file"),
        ({"references": [{"file": "a.png"}] * 4}, "at most 3"),
        ({"references": [{"file": "a.png", "strength": 2}]}, "Bad arguments"),
    ],
)
def test_bad_arguments_cost_nothing(drawing, on, arguments, said):
    context = on("novelai", files=LocalFiles([attach("a.png")]))
    assert said in draw(context, **arguments).text
    assert (drawing.requests, spent(context)) == ([], 0)


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("error", ["filtered", 429, 500])
def test_a_refusal_is_not_retried_nor_counted(drawing, on, service, error):
    context, drawing.error = on(service), error
    assert draw(context).is_error
    assert (len(drawing.requests), spent(context)) == (1, 0)
    drawing.error = None
    assert not draw(context).is_error


@pytest.mark.parametrize("service", SERVICES)
@pytest.mark.parametrize("error", ["cut", 504])
def test_what_may_have_been_charged_ends_drawing_for_the_turn(drawing, on, service, error):
    context, drawing.error = on(service), error
    assert "may have been charged" in draw(context).text
    assert "Not drawn" in draw(context, prompt="a cat, again").text
    assert (len(drawing.requests), spent(context)) == (1, 1)


def test_a_timeout_is_not_paid_for_twice(drawing, on):
    context, drawing.error = on("novelai"), "hang"
    context = replace(context, settings=replace(context.settings, timings=Timings(drawing=0.3)))
    assert "in time" in draw(context).text
    assert "Not drawn" in draw(context).text
    assert spent(context) == 1


def test_the_daily_limit_says_when_it_resets(drawing, on):
    context = on("novelai", DAILY_IMAGE_LIMIT="1")
    draw(context)
    assert f"{context.spending.resets:%Y-%m-%d %H:%M}" in draw(context).text
    assert len(drawing.requests) == 1


def test_a_retried_turn_pays_nothing(drawing, on):
    class AlreadyShared(LocalFiles):
        def share(self, kind, make, deadline):
            return Attachment("F1", "earlier.png")

    context = on("novelai", files=AlreadyShared())
    assert "earlier.png" in draw(context).text
    assert (drawing.requests, spent(context)) == ([], 0)


def test_a_failed_upload_is_not_drawn_again(drawing, on):
    class Refusing(LocalFiles):
        def share(self, kind, make, deadline):
            raise FileError(f"No room for {make().alt_text}.")

    context = on("novelai", files=Refusing())
    assert "No room for 주황색 고양이" in draw(context, alt_text="주황색 고양이").text
    assert "Not drawn" in draw(replace(context, files=LocalFiles())).text
    assert len(drawing.requests) == 1


def test_it_is_offered_only_with_a_key_and_teaches_the_style(on, tool_context):
    assert description(tool_context()) is None
    assert description(tool_context(IMAGE_PROVIDER="none", OPENAI_API_KEY="key")) is None
    assert "outfit" in description(on("novelai"))
