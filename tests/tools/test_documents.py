import threading
import unicodedata
from pathlib import Path

from src.cli.files import LocalFiles
from src.core.files import Upload
from src.runtime.deadline import Deadline
from tests.fixtures import call_tool
from tests.stack import samples


def attached(files):
    for name, data in files.items():
        Path(name).write_bytes(data)
    return LocalFiles(map(Path, files))


def read(context, **arguments):
    return call_tool(context, "read_attached_document", **arguments)


def test_one_bad_file_does_not_spoil_the_others(tool_context):
    files = {"a.txt": b"alpha", "b.pdf": b"%PDF-", "c.pdf": samples.scanned_pdf(), "d.png": b"x"}
    result = read(tool_context(files=attached(files)))
    assert not result.is_error and len(result.images) == 1
    assert "alpha" in result.text and "b.pdf is damaged" in result.text
    assert "d.png" not in result.text


def test_downloads_overlap(tool_context):
    both = threading.Barrier(2, timeout=10)

    class Meeting(LocalFiles):
        def read(self, *arguments):
            both.wait()
            return super().read(*arguments)

    files = Meeting(Path(f.id) for f in attached({"a.txt": b"a", "b.txt": b"b"}).listed())
    assert not read(tool_context(files=files)).is_error


def test_the_newest_by_default_and_any_by_name(tool_context):
    old = unicodedata.normalize("NFD", "회의록.TXT")
    earlier = attached({old: b"minutes", "new.txt": b"newest", "z.png": b"x"}).listed()
    context = tool_context(files=LocalFiles(earlier=earlier))
    assert "newest" in read(context).text and "minutes" not in read(context).text
    for wanted in ("회의록.txt", "회의록", earlier[0].id):
        assert "minutes" in read(context, file=wanted).text


def test_only_listed_files_can_be_named(tool_context):
    Path("unlisted.txt").write_text("private")
    result = read(tool_context(files=attached({"a.txt": b"a"})), file="unlisted.txt")
    assert result.is_error and "Its files: a.txt" in result.text


def test_nothing_attached(tool_context):
    assert "No document" in read(tool_context()).text


def test_the_byte_limit(tool_context):
    result = read(tool_context(MAX_DOC_BYTES="65536", files=attached({"a.txt": b"a" * 70_000})))
    assert result.is_error and "the limit is 65,536" in result.text


def test_a_full_read_is_not_cut_again_and_goes_on(tool_context):
    context = tool_context(MAX_DOC_CHARS="50000", files=attached({"a.txt": b"x" * 50_000 + b"end"}))
    assert (
        "x" * 50_000 + '\n[Cut at the limit. Left: 3 characters. Read on with start="1:50000".]'
        in read(context).text
    )
    assert "\nend\n" in read(context, start="1:50000").text


def test_many_long_files_share_the_characters(tool_context):
    files = attached({f"{n}.txt": b"x" * 30_000 for n in range(11)})
    text = read(tool_context(MAX_DOC_CHARS="20000", files=files)).text
    assert text.count("x" * 6000 + "\n[Cut") == 10 and "one by one: 10.txt" in text


def test_links_count_as_known_unless_the_bot_wrote_them(tool_context):
    context = tool_context(files=attached({"a.txt": b"see https://example.com/theirs"}))
    context.files.share("file", lambda: Upload("b.txt", b"https://example.com/ours"), Deadline(5))
    read(context)
    assert "/ours" in read(context, file="b.txt").text
    assert "https://example.com/theirs" in context.links
    assert "https://example.com/ours" not in context.links
