"""Files in and out of Slack, through the handler."""

import pytest

from tests.scripts import result_of, uses
from tests.stack import samples
from tests.stack.drawing import picture


def read(world, file, **where):
    return result_of(world, "read_attached_document", where={"files": [file], **where})


def hosts_with_the_token(world):
    sent = world.internet.requests
    return {host for host, _, headers in sent if world.slack.TOKEN in str(headers)}


@pytest.mark.parametrize("channel", ["C01", "D01"])
def test_a_file_without_a_caption_and_again_in_a_later_message(world, channel):
    uses(world, "read_attached_document")
    first = world.ask(
        "", channel=channel, files=[world.slack.add_file("a.pdf", samples.pdf(["OKAPI"]))]
    )
    assert "(Attached: a.pdf" in world.models.prompts[0].last_user
    assert "OKAPI" in world.models.prompts[-1].results[0]
    later = {"thread": first} if channel == "C01" else {"channel": channel}
    assert "OKAPI" in result_of(world, "read_attached_document", where=later)


def test_a_file_of_another_conversation_cannot_be_named(world):
    file = world.slack.add_file("salaries.txt", "OKAPI")
    world.slack.add("G01", "U01", "", files=[file])
    for name in (file["id"], file["url_private"]):
        assert "has no file" in result_of(world, "read_attached_document", file=name)


def test_the_sign_in_page_is_never_the_file(world):
    world.slack.scopes.remove("files:read")
    for name in ("a.txt", "a.html"):
        assert "files:read" in read(world, world.slack.add_file(name, "OKAPI"))


def test_the_token_follows_a_redirect_only_within_slack(world):
    world.internet.hosts["cdn.example.com"] = lambda exchange: exchange.respond("ZEBRA")
    assert "OKAPI" in read(world, world.slack.add_file("a.txt", "OKAPI", redirect=True))
    assert "ZEBRA" in read(
        world, world.slack.add_file("b.txt", "", redirect="https://cdn.example.com/b")
    )
    assert hosts_with_the_token(world) == {"slack.com", "files.slack.com"}


@pytest.mark.parametrize(
    "url", ["https://drive.example.com/a", "https://files.slack.com.example.com/a"]
)
def test_an_external_file_is_not_fetched(world, url):
    file = world.slack.add_file("a.txt", "x", url_private=url, url_private_download=None)
    assert "not stored in Slack" in read(world, file)


def test_a_stub_from_another_organisation_is_resolved(world):
    stub = {"id": world.slack.add_file("a.txt", "OKAPI")["id"], "file_access": "check_file_info"}
    assert "OKAPI" in read(world, stub)


def test_a_canvas(world):
    page = "<html><body><h1>Plan</h1><p>OKAPI</p></body></html>"
    canvas = world.slack.add_file("Plan v1.2", page, "text/html", mode="quip")
    text = read(world, canvas | {"mimetype": "application/vnd.slack-docs"})
    assert ("OKAPI" in text, "<p>" in text) == (True, False)


def test_a_file_that_is_larger_than_slack_said(make_world):
    world = make_world(MAX_DOC_BYTES=65536)
    assert "too large" in read(world, world.slack.add_file("a.txt", "x" * 99_999, size=10))


def test_a_failed_download_is_tried_again(world):
    world.slack.fail("download", "cut")
    assert "OKAPI" in read(world, world.slack.add_file("a.txt", "OKAPI"))


def test_the_model_sees_a_picture_that_cannot_be_decoded_by_its_thumbnail(world):
    thumbnail = world.slack.add_file("thumb.jpg", picture(format="JPEG"))["url_private"]
    heic = world.slack.add_file(
        "IMG.heic", b"\0\0\0\x18ftypheic", "image/heic", thumb_1024=thumbnail
    )
    world.ask("What is this?", files=[heic])
    assert len(world.models.prompts[-1].images) == 1


@pytest.mark.parametrize(
    ("method", "how"),
    [
        ("upload", 500),
        ("files.completeUploadExternal", "lost"),
        ("files.getUploadURLExternal", 500),
    ],
)
def test_a_picture_is_uploaded_once_with_alt_text_and_can_be_edited(world, method, how):
    world.slack.fail(method, how)
    uses(world, "generate_image", then="A cat.", prompt="a cat")
    turn = world.ask("Draw a cat")
    (upload,) = world.slack.uploads
    assert (upload.alt_text, turn.shown) == ("a cat", "A cat.")
    result_of(
        world,
        "generate_image",
        prompt="at night",
        references=[{"file": upload.name}],
        where={"thread": turn},
    )
    assert len(world.drawing.requests[-1].pictures) == 1


def test_python_totals_an_attached_sheet_and_a_file_comes_back(world):
    rows = "지점,매출\r\n" + "강남,2\r\n" * 1000
    sheet = world.slack.add_file("매출.csv", rows.encode("cp949"))
    code = "import pandas as pd\nprint(pd.read_csv('매출.csv', encoding='cp949')['매출'].sum())"
    assert "2000" in result_of(world, "python_exec", code=code, where={"files": [sheet]})
    result_of(world, "create_file", name="합계.csv", content="지점,합계\n강남,=2000")
    assert world.slack.uploads[0].data.startswith(b"\xef\xbb\xbf")
