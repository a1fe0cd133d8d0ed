import io
from contextlib import closing
from pathlib import Path

from PIL import Image

from src.cli.files import LocalFiles
from src.documents import worker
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
    assert "Pictures 1 to 5: chat.png [A tall picture in 5 slices, from the top" in result.text


def fax(*sizes):
    first, *rest = [Image.new("1", size) for size in sizes]
    first.save("fax.tif", save_all=True, append_images=rest, compression="group4")
    return LocalFiles([Path("fax.tif")])


def test_every_page_of_a_fax_can_be_seen(tool_context):
    widths, result = look(tool_context(files=fax((1, 5), (2, 5))))
    assert widths == [1, 2] and "all 2" in result.text and "Read on" not in result.text
    context = tool_context(files=fax(*[(width, 5) for width in range(1, 12)]))
    widths, result = look(context)
    assert widths == list(range(1, 9))
    assert 'the first 8 of 11.] [Read on with read_attached_document, start="9"' in result.text
    rest = call_tool(context, "read_attached_document", file="fax.tif", start="9")
    assert [Image.open(io.BytesIO(each.data)).width for each in rest.images] == [9, 10, 11]


def test_a_later_page_is_held_to_the_pixel_limit(tool_context):
    context = tool_context(files=fax((1, 5), (7000, 7000)))
    assert look(context)[0] == [1]
    rest = call_tool(context, "read_attached_document", file="fax.tif", start="2")
    assert "too many pixels" in rest.text


def test_a_fax_that_was_cut_off_keeps_its_whole_pages(tool_context):
    context = tool_context(files=fax((1, 5), (2, 5), (3, 5)))
    Path("fax.tif").write_bytes(Path("fax.tif").read_bytes()[:-110])
    widths, result = look(context)
    assert widths == [1, 2] and "the first 2 of 3" in result.text
    assert "damaged" in call_tool(context, "read_attached_document", file="fax", start="3").text


def test_a_picture_that_takes_minutes_to_decode_is_given_up(tool_context, monkeypatch):
    jpeg = picture((4000, 4000), 0, mode="L", format="JPEG", progressive=True)
    last_scan = jpeg[jpeg.rindex(b"\xff\xda") : -2]
    Path("slow.jpg").write_bytes(jpeg[:-2] + last_scan * 20_000 + jpeg[-2:])
    with closing(worker.Readers(max_seconds=0.5)) as readers:
        monkeypatch.setattr(worker, "run", readers.run)
        _, result = look(tool_context(files=LocalFiles([Path("slow.jpg")])))
    assert "seconds to read" in result.text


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
