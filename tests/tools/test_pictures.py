import io
from pathlib import Path

from PIL import Image

from src.cli.files import LocalFiles
from tests.fixtures import call_tool
from tests.stack.drawing import picture


def numbered(*numbers):
    """Pictures that are as wide as their number."""
    for number in numbers:
        Path(f"{number}.png").write_bytes(picture((number, 5)))
    return [Path(f"{number}.png") for number in numbers]


def look(context, **arguments):
    result = call_tool(context, "read_attached_images", **arguments)
    return [Image.open(io.BytesIO(each.data)).width for each in result.images], result


def test_the_questions_pictures_come_first_and_others_by_name(tool_context):
    earlier = LocalFiles(numbered(1)).listed()
    context = tool_context(files=LocalFiles(numbered(2, 3), earlier))
    widths, result = look(context)
    assert widths == [2, 3]
    assert "1 more, to ask for by name: 1.png" in result.text
    assert look(context, names=["1.PNG"])[0] == [1]


def test_else_the_newest_are_shown_up_to_the_limits(tool_context):
    earlier = LocalFiles(numbered(*range(1, 11))).listed()
    context = tool_context(files=LocalFiles([], earlier))
    widths, result = look(context)
    assert widths == list(range(3, 11))
    assert "1.png, 2.png" in result.text
    look(context)
    widths, result = look(context)
    assert len(widths) == 4
    assert "20 pictures a turn" in result.text


def test_one_bad_file_does_not_hide_the_others(tool_context):
    Path("big.png").write_bytes(bytes(70_000))
    files = LocalFiles([Path("big.png"), *numbered(4)])
    widths, result = look(tool_context(files=files, MAX_DOC_BYTES="65536"))
    assert widths == [4]
    assert "big.png is too large" in result.text
    assert "Picture 1: 4.png" in result.text


def test_heic(tool_context):
    path = Path(__file__).parents[1] / "documents" / "files" / "red.heic"
    widths, result = look(tool_context(files=LocalFiles([path])))
    assert (
        widths == [96] and Image.open(io.BytesIO(result.images[0].data)).getpixel((9, 9))[0] > 240
    )


def test_a_tall_screenshot_comes_in_slices_that_cover_it_unshrunk(tool_context):
    tall = Image.new("RGB", (800, 7000), "white")
    tall.putpixel((0, 0), (255, 0, 0))
    tall.putpixel((0, 6999), (0, 0, 255))
    tall.save("chat.png")
    widths, result = look(tool_context(files=LocalFiles([Path("chat.png")])))
    slices = [Image.open(io.BytesIO(each.data)) for each in result.images]
    assert widths == [800] * 5 and sum(each.height for each in slices) > 7000
    assert slices[0].getpixel((0, 0)) == (255, 0, 0)
    assert slices[-1].getpixel((0, slices[-1].height - 1)) == (0, 0, 255)
    assert "Pictures 1 to 5 (slices of one, from the top down): chat.png" in result.text


def test_an_unknown_format_is_seen_through_its_thumbnail(tool_context):
    class WithThumbnails(LocalFiles):
        def thumbnail(self, id, deadline):
            return picture((7, 7), format="JPEG")

    path = Path("IMG_1.jxl")
    path.write_bytes(b"\xff\x0a" + bytes(64))
    assert look(tool_context(files=WithThumbnails([path])), names=["IMG_1"])[0] == [7]
    assert (
        "PNG or JPEG would work"
        in look(tool_context(files=LocalFiles([path])), names=["IMG_1"])[1].text
    )


def test_a_conversation_without_pictures_says_so(tool_context):
    Path("notes.txt").write_text("notes")
    _, result = look(tool_context(files=LocalFiles([Path("notes.txt")])))
    assert (result.is_error, result.text) == (True, "This conversation has no pictures.")
