"""In this process, so that coverage sees the parsers. `test_worker` covers the way to them."""

import datetime
import io

import PIL.Image
import pytest

from src.documents.document import Unreadable
from src.documents.paging import excerpt
from tests.stack import samples


def read(data, name="file"):
    return excerpt(name, data, "", 20_000, 50, 5)


def test_pdf_whatever_its_name():
    reading = read(samples.pdf(["First page", "회의는 3시\nSecond line"]), "notes.txt")
    assert reading.text == (
        "[notes.txt: PDF, 2 pages]\n--- Page 1 ---\nFirst page\n"
        "--- Page 2 ---\n회의는 3시\nSecond line"
    )
    assert not reading.images


def test_pdf_with_only_an_owner_password():
    assert "Restricted" in read(samples.locked_pdf(["Restricted"], "")).text


def test_scans_come_as_pictures_a_few_at_a_time():
    reading = read(samples.scanned_pdf(7, "red"))
    assert len(reading.images) == 5
    assert 'Left: pages 6 to 7. Read on with start="6"' in reading.text
    picture = PIL.Image.open(io.BytesIO(reading.images[0].data))
    assert picture.format == "JPEG" and max(picture.size) < 2000
    assert picture.getpixel((500, 500))[0] > 240 > picture.getpixel((500, 500))[1]


def test_a_blank_page_is_no_scan():
    assert not read(samples.pdf(["", "Text"])).images


def test_a_huge_picture_is_not_drawn():
    data = samples.scanned_pdf().replace(b"/Width 620", b"/Width 65000")
    reading = read(data.replace(b"/Height 877", b"/Height 65000"))
    assert "huge size" in reading.text and not reading.images


def test_pdf_forms_and_comments():
    from pypdf import PdfWriter
    from pypdf.annotations import Text

    writer = PdfWriter(clone_from=io.BytesIO(samples.pdf(["Application"])))
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="확인 필요"))
    writer.add_annotation(0, {"/Subtype": "/Widget", "/FT": "/Tx", "/T": "Team", "/V": "영업"})
    writer.write(output := io.BytesIO())
    assert "[Comment: 확인 필요]\n[Form field Team: 영업]" in read(output.getvalue()).text


@pytest.mark.parametrize("make", [samples.docx, samples.hwpx])
def test_tables_stay_in_their_place(make):
    text = read(make(["앞", [["지점", "매출"], ["", "a|b"]], "뒤"])).text
    assert "앞\n\n지점 | 매출\n | a\\|b\n\n뒤" in text


def test_word_headings_headers_comments_and_merges():
    def edit(document):
        document.add_heading("Terms", 2)
        document.sections[0].header.paragraphs[0].text = "Confidential"
        document.add_comment(document.paragraphs[0].runs, "Too vague")
        document.tables[0].cell(0, 0).merge(document.tables[0].cell(0, 1))

    text = read(samples.docx(["Body", [["wide", "", "last"]]], edit)).text
    for part in ("## Terms", "[Header]\nConfidential", "[Comments]\nToo vague", "wide |  | last"):
        assert part in text


def test_word_is_read_with_its_changes_accepted():
    changes = (
        "<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r>"
        "</w:ins><w:sdt><w:sdtContent><w:r><w:tab/><w:t>chosen</w:t></w:r></w:sdtContent></w:sdt>"
    )
    data = samples.edited(samples.docx(["Is "]), "word/document.xml", "</w:r>", "</w:r>" + changes)
    assert read(data).text.endswith("\nIs new\tchosen")


def test_an_external_entity_is_not_followed(tmp_path):
    (tmp_path / "own.txt").write_text("private")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "own.txt").as_uri()}">]><hs:sec'
    data = samples.edited(samples.hwpx(["a-b"]), "Contents/section0.xml", "<hs:sec", doctype)
    assert read(samples.edited(data, "Contents/section0.xml", "a-b", "a&e;b")).text.endswith("\nab")


def test_slides_with_notes_and_charts():
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    def edit(deck):
        chart = CategoryChartData()
        chart.categories = ["Q1", "Q2"]
        chart.add_series("Sales", [3, 4])
        deck.slides[1].shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, chart)
        deck.slides[1].element.set("show", "0")

    text = read(samples.pptx([("계획", "천천히"), ("Backup", "")], edit)).text
    assert "--- Slide 1 ---\n계획\n[Notes]\n천천히\n--- Slide 2 ---\n[Hidden slide]\nBackup" in text
    assert "Sales | Q1: 3 | Q2: 4" in text


def test_notes_in_a_plain_text_box():
    def edit(deck):
        placeholder = deck.slides[0].notes_slide.notes_placeholder.element.ph
        placeholder.getparent().remove(placeholder)

    assert read(samples.pptx([("계획", "천천히")], edit)).text.endswith("계획\n[Notes]\n천천히")


def test_every_sheet_with_its_values():
    def edit(book):
        book["Old"].sheet_state = "hidden"
        book["매출"].row_dimensions[1].hidden = True

    when = datetime.datetime.fromisoformat("2026-03-01 09:30")
    rows = [[when.date(), when, 0.1 + 0.2, 7, "#DIV/0!", datetime.timedelta(hours=30)]]
    text = read(samples.xlsx({"매출": rows, "Old": [["x"]]}, edit)).text
    assert "2026-03-01 | 2026-03-01 09:30:00 | 0.3 | 7 | #DIV/0! | 30:00:00" in text
    assert "hidden or filtered rows" in text
    assert "--- Sheet 2: Old (hidden) ---" in text


@pytest.mark.parametrize(("result", "shown"), [("", "=A1&B1"), ("0", "=A1&B1"), ("12", "12")])
def test_a_formula_is_shown_only_if_it_has_no_result(result, shown):
    data = samples.xlsx([[1, 2, "=A1&B1"]])
    data = samples.edited(data, "xl/worksheets/sheet1.xml", "</f><v>", f"</f><v>{result}")
    assert read(data).text.endswith(f"1 | 2 | {shown}")


def test_a_sparse_sheet_does_not_spoil_the_others():
    data = samples.xlsx({"A": [[1]], "B": [["kept"]]}, lambda b: b["A"].cell(1048576, 16384, 2))
    assert "stray cells" in read(data).text and "kept" in read(data).text


def test_a_canvas():
    canvas = (
        "<div><h1>계획</h1><script>x()</script><ul><li class='checked'>done</li></ul>"
        "<p>See <a href='https://example.com/a'>this</a>\n  page</p><pre>if a:\n  b</pre>"
        "<table><tr><td rowspan=2>서울<td>1<tr><td>2</table></div>"
    )
    assert read(canvas.encode(), "Plan").text == (
        "[Plan: HTML]\n# 계획\n- [x] done\nSee this (https://example.com/a) page\n"
        "if a:\n  b\n서울 | 1\n서울 | 2"
    )


@pytest.mark.parametrize("source", ["<div>{{ a }}</div>", "magic = '%PDF-1.4'", "a,b\n1,2"])
def test_source_is_shown_as_it_is(source):
    assert read(source.encode(), "a.vue").text == f"[a.vue: text]\n{source}"


NOTE = "안녕하세요\n오늘 회의는 3시".encode()


@pytest.mark.parametrize(
    "data",
    [
        NOTE[:-1],
        "id,branch\n1,강남".encode()[:-1],
        NOTE[:16] + b"\xa0" + NOTE[16:],
        "\ufeff네".encode()[:-1],
        NOTE.decode().encode("cp949")[:-1],
        NOTE.decode().encode("utf-16")[:-1],
        "naïve “quoted” €5, Größe, ação, café".encode("cp1252"),
    ],
    ids=range(7),
)
def test_a_bad_byte_or_another_encoding_is_refused_and_not_garbled(data):
    with pytest.raises(Unreadable, match="saved as UTF-8"):
        read(data, "a.txt")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("회의는 3시", "cp949"),
        ("책 처리 확인", "cp949"),
        ("cafÃ© \ufffd", "utf-8"),
    ],
)
def test_a_sound_text_is_not_taken_for_a_damaged_one(text, encoding):
    assert read(text.encode(encoding), "a.txt").text == f"[a.txt: text]\n{text}"


def compound(*streams):
    names = b"".join(name.encode("utf-16-le").ljust(128, b"\0") for name in streams)
    return b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0") + names


REFUSED = {
    "is empty": lambda: b"",
    "password-protected": lambda: samples.locked_pdf(["a"], "secret"),
    "without a password": lambda: compound("Root Entry", "EncryptedPackage"),
    "old Word": lambda: compound("Root Entry", "WordDocument", "Workbook"),
    "old Hangul": lambda: compound("Root Entry", "\x05HwpSummaryInformation"),
    "archive": lambda: samples.archive({"a.txt": "a"}),
    "read_attached_images": lambda: b"\x89PNG\r\n\x1a\n",
    "DRM": lambda: b"SCDSA004\0\0",
    "not supported": lambda: bytes(range(256)) * 3,
}


@pytest.mark.parametrize("reason", REFUSED)
def test_refusals_name_their_cause(reason):
    with pytest.raises(Unreadable, match=reason):
        read(REFUSED[reason]())


def test_a_zip_bomb_is_refused_unopened():
    data = bytearray(samples.docx(["a"]))
    size = data.rindex(b"PK\1\2") + 24
    data[size : size + 4] = (2**31).to_bytes(4, "little")
    with pytest.raises(Unreadable, match="unpacks to 2,048 MB"):
        read(bytes(data))
