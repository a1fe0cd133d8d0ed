"""In this process, so that coverage sees the parsers. `test_worker` covers the way to them."""

import io
import re
import struct
import zipfile
from pathlib import Path

import PIL.Image
import pytest

from src.documents.document import Unreadable
from src.documents.paging import Limits, excerpt, whole
from tests.stack import samples
from tests.stack.drawing import picture

# Word documents and decks of slides, as LibreOffice saves them in other formats.
SAVED = zipfile.ZipFile(Path(__file__).parent / "files" / "libreoffice.zip")


def read(data, name="file", as_pictures=False):
    return excerpt(name, data, "", Limits(20_000, 50, 5), as_pictures)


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


def test_a_scan_is_never_a_silent_blank():
    assert "A scan" in whole("a.pdf", samples.scanned_pdf())


def test_a_picture_beside_text_is_announced_and_shown_on_request():
    from pypdf import PdfReader, PdfWriter, Transformation

    writer = PdfWriter(
        clone_from=io.BytesIO(samples.pdf(["Sales rose, as the chart shows.\n" * 9]))
    )
    chart = PdfReader(io.BytesIO(samples.scanned_pdf())).pages[0]
    writer.pages[0].merge_transformed_page(chart, Transformation().scale(0.4))
    writer.write(output := io.BytesIO())
    reading = read(output.getvalue())
    assert "read it with as_pictures" in reading.text and not reading.images
    assert len(read(output.getvalue(), as_pictures=True).images) == 1


@pytest.mark.parametrize(("height", "shown"), [(704, "~~30~~"), (698, "30"), (712, "30")])
def test_only_a_line_through_the_letters_strikes_them_out(height, shown):
    page = f"BT /F1 12 Tf 50 700 Td <00330030> Tj ET 50 {height} m 74 {height} l S"
    assert read(samples.pdf_of_streams([page.encode()])).text.endswith(f"---\n{shown}")


def test_a_raised_digit_after_a_word():
    page = b"BT /F1 12 Tf 50 700 Td <006D> Tj /F1 8 Tf 12 4 Td <0032> Tj ET"
    assert read(samples.pdf_of_streams([page])).text.endswith("m<sup>2</sup>")


def pdf_where_x_means(code, page):
    from pypdf import PdfWriter
    from pypdf.generic import DecodedStreamObject, NameObject

    writer = PdfWriter(clone_from=io.BytesIO(samples.pdf_of_streams([page])))
    meanings = DecodedStreamObject()
    meanings.set_data(b"1 beginbfchar <58> <%s> endbfchar" % code.encode())
    font = writer.pages[0]["/Resources"]["/Font"]["/F1"]
    font.clear()
    font[NameObject("/Subtype")] = NameObject("/Type1")
    font[NameObject("/BaseFont")] = NameObject("/Courier")
    font[NameObject("/ToUnicode")] = writer._add_object(meanings)
    writer.write(output := io.BytesIO())
    return output.getvalue()


@pytest.mark.parametrize(
    ("code", "shown"),
    [("D83DDE00", "😀"), ("D83D", ""), ("0003", ""), ("0093", ""), ("FFFE", ""), ("FB01", "fi")],
)
def test_marks_keep_their_place_after_any_character(code, shown):
    page = (
        b"BT /F1 10 Tf 50 724 Td (aX hy-) Tj 0 -12 Td (phen) Tj 0 -12 Td (1000 1200 m) Tj "
        b"/F1 7 Tf 66 4 Td (2) Tj ET 50 703 m 74 703 l S"
    )
    text = read(pdf_where_x_means(code, page)).text
    assert text.endswith(f"a{shown} hy-phen\n~~1000~~ 1200 m<sup>2</sup>")


def test_a_mathematical_letter_is_struck_out_and_squared_whole():
    page = b"BT /F1 10 Tf 50 700 Td (aX X) Tj /F1 7 Tf 24 4 Td (2) Tj ET 50 703 m 62 703 l S"
    letter = "\N{MATHEMATICAL ITALIC SMALL X}"
    text = read(pdf_where_x_means("D835DC65", page)).text
    assert text.endswith(f"~~a{letter}~~ {letter}<sup>2</sup>")


@pytest.mark.parametrize(("bottom", "is_placed"), [(698, True), (600, False)])
def test_a_reviewers_strike_out_is_marked_or_mentioned(bottom, is_placed):
    from pypdf import PdfWriter

    page = b"BT /F1 12 Tf 50 700 Td <00330030> Tj ET"
    writer = PdfWriter(clone_from=io.BytesIO(samples.pdf_of_streams([page])))
    corners = [50, bottom + 12, 74, bottom + 12, 50, bottom, 74, bottom]
    writer.add_annotation(0, {"/Subtype": "/StrikeOut", "/QuadPoints": corners})
    writer.write(output := io.BytesIO())
    text = read(output.getvalue()).text
    assert ("~~30~~" in text, "may be unmarked" in text) == (is_placed, not is_placed)


def test_a_page_with_too_many_lines_to_check_says_so():
    page = b"BT /F1 12 Tf 50 700 Td <00330030> Tj ET " + b"0 0 m 1 1 l S " * 5000
    assert "may be unmarked" in read(samples.pdf_of_streams([page + b"50 704 m 74 704 l S"])).text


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
    assert "[comment: 확인 필요]\n[Form field Team: 영업]" in read(output.getvalue()).text


@pytest.mark.parametrize("make", [samples.docx, samples.hwpx])
def test_tables_stay_in_their_place(make):
    text = read(make(["앞", [["지점", "매출"], ["", "a|b"]], "뒤"])).text
    assert "앞\n\n지점 | 매출\n | a\\|b\n\n뒤" in text


def test_word_headings_headers_comments_and_merges():
    def edit(document):
        document.add_heading("Terms", 2)
        document.sections[0].header.paragraphs[0].text = "Confidential"
        document.add_comment(document.paragraphs[0].runs, "Vague", author="Legal")
        document.tables[0].cell(0, 0).merge(document.tables[0].cell(0, 1))

    text = read(samples.docx(["Body", [["wide", "", "last"]]], edit)).text
    for part in (
        "## Terms",
        "[header: Confidential]",
        "Body[comment by Legal: Vague]",
        "wide |  | last",
    ):
        assert part in text


def in_word(xml):
    return read(
        samples.edited(samples.docx(["Is "]), "word/document.xml", "</w:r>", f"</w:r>{xml}")
    )


def test_tracked_changes_show_with_their_authors():
    changes = (
        '<w:del w:author="Buyer"><w:r><w:delText>30</w:delText></w:r></w:del>'
        '<w:ins w:author="Seller"><w:r><w:t>60</w:t></w:r>'
        '<w:del w:author="Legal"><w:r><w:delText>0</w:delText></w:r></w:del></w:ins>'
        "<w:sdt><w:sdtContent><w:r><w:t> days</w:t></w:r></w:sdtContent></w:sdt>"
    )
    assert in_word(changes).text.endswith(
        "\nIs [deleted by Buyer: 30][inserted by Seller: 60[deleted by Legal: 0]] days"
    )


def test_a_tracked_change_in_a_header():
    def edit(document):
        document.sections[0].header.paragraphs[0].text = "Version "

    change = '</w:r><w:del w:author="Legal"><w:r><w:delText>2</w:delText></w:r></w:del>'
    data = samples.edited(samples.docx(["Body"], edit), "word/header1.xml", "</w:r>", change)
    assert read(data).text.endswith("[header: Version [deleted by Legal: 2]]")


def test_a_doc_whose_structure_is_damaged_still_gives_its_words():
    data = SAVED.read("terms.doc")
    at = data.index(b"\xec\xa5") + 0x1A2  # where its index gives the place of the text
    text = read(data[:at] + bytes(8) + data[at + 8 :]).text
    assert "tracked changes are not shown" in text and "Too vague" in text


def test_equations_check_boxes_and_text_boxes():
    math = '<m:oMath xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math">'
    fraction = "<m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den>"
    assert "$\\frac{a}{b}$" in in_word(f"{math}{fraction}</m:f></m:oMath>").text
    field = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'
    box = field.format("begin", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")
    box += "<w:r><w:instrText>FORMCHECKBOX</w:instrText></w:r>" + field.format("end", "")
    assert "Is [x] yes" in in_word(f"{box}<w:r><w:t>yes</w:t></w:r>").text
    inside = "<w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent>"
    shape = f"<w:r><w:pict><v:shape><v:textbox>{inside}</v:textbox></v:shape></w:pict></w:r>"
    assert "Boxed" in in_word(shape).text


def test_marks_and_numbers_in_word_also_inside_a_table():
    def edit(document):
        for paragraph in (document.paragraphs[0], document.tables[0].cell(0, 0).paragraphs[0]):
            paragraph.add_run("1,").font.strike = paragraph.add_run("000").font.strike = True
            paragraph.add_run("350")
            paragraph.add_run("1").font.superscript = paragraph.add_run("x").font.hidden = True
        for text in ("첫째", "둘째"):
            document.add_paragraph(text, style="List Number")

    text = read(samples.docx(["", [["", "b"]]], edit)).text
    assert text.count("~~1,000~~350<sup>1</sup>[hidden text: x]") == 2
    assert text.endswith("1. 첫째\n2. 둘째")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("terms.odt", ["[deleted by Buyer: thirty][inserted by Seller: sixty]", "2. 둘째"]),
        ("terms.odt", ["[comment by Legal: Too vague]", "350<sup>1</sup> H<sub>2</sub>O"]),
        *[
            (name, parts)
            for name in ("terms.doc", "terms.rtf")
            for parts in (
                ["Is [deleted by Buyer: thirty][inserted by Seller: sixty]", "2. 둘째"],
                ["by Legal: Too vague", "350<sup>1</sup> H<sub>2</sub>O [hidden text: SECRET]"],
            )
        ],
        ("terms.pdf", ["~~thirty~~sixty", "350<sup>1</sup>", "\n지점 매출\n"]),
    ],
)
def test_one_text_in_other_formats(name, parts):
    text = read(SAVED.read(name)).text
    assert [p for p in [*parts, "계약금액: ~~1,000~~1,200", "Confidential"] if p not in text] == []


@pytest.mark.parametrize("name", ["plan.ppt", "plan.odp"])
def test_slides_in_other_formats(name):
    first, second = read(SAVED.read(name)).text.split("--- Slide 2 ---")
    assert "계획" in first and "350<sup>1</sup>" in first and "[Notes]\n천천히" in first
    assert "Backup" in second and "not shown" in second


@pytest.mark.parametrize(
    ("family", "label", "shown"),
    [
        ("decimal", "제%1조", "제2조"),
        ("ganada", "%1.", "나."),
        ("decimalEnclosedCircle", "%1", "②"),
    ],
)
def test_korean_list_numbers(family, label, shown):
    data = samples.docx([], lambda d: [d.add_paragraph("갑", "List Number") for _ in range(2)])
    file = zipfile.ZipFile(io.BytesIO(data))
    parts = {name: file.read(name) for name in file.namelist()}
    numbering = parts["word/numbering.xml"].decode().replace('"decimal"', f'"{family}"')
    parts["word/numbering.xml"] = numbering.replace('"%1."', f'"{label}"')
    assert read(samples.archive(parts)).text.endswith(f"\n{shown} 갑")


@pytest.mark.parametrize("name", ["clauses.doc", "clauses.rtf", "clauses.odt"])
def test_korean_clauses_in_other_formats(name):
    lines = [line.strip() for line in read(SAVED.read(name)).text.split("\n")]
    assert lines[1:6] == ["제1조 목적", "① 갑", "② 을", "가. 하나", "나. 둘"]
    assert lines[7:10] == ["제2조 기간", "① 병", "제7조 부칙"]
    assert "기한 [deleted by 김법무: 삼십일][inserted by 이영업: 육십 일]" in lines


def test_rtf_marks_end_where_their_words_do():
    source = (
        rb"{\rtf1{\*\revtbl{Unknown;}{Kim;}}a\super 1\nosupersub b\deleted\revauthdel1 c{\b d}"
        rb"\deleted0 e\revised\revauth1 \{f\plain g\\deleted {\listtext 1.\tab}\b\ls1 h}"
    )
    assert read(source).text.endswith(
        "a<sup>1</sup>b[deleted by Kim: cd]e[inserted by Kim: {f]g\\deleted 1. h"
    )


@pytest.mark.parametrize("name", ["hidden.ppt", "hidden.odp"])
def test_a_hidden_slide(name):
    slides = read(SAVED.read(name)).text.split("--- Slide")[1:]
    assert ["[Hidden slide]" in slide for slide in slides] == [False, True, False]


def test_strike_outs_in_a_ppt_shape_are_announced():
    from dochan.office_binary.officeart import parse_records

    from src.documents.slides import _ppt_remarks

    def slide(strike):
        shape = bytes(6) + samples.archive({"drs/shapexml.xml": f'<a:rPr strike="{strike}"/>'})
        inner = struct.pack("<HHI", 0x13, 0xF122, len(shape)) + shape
        return parse_records(struct.pack("<HHI", 15, 1006, len(inner)) + inner)[0]

    assert "struck out" in _ppt_remarks(slide("sngStrike"))[0]
    assert not _ppt_remarks(slide("noStrike"))


@pytest.mark.parametrize("name", ["clauses.doc", "clauses.rtf", "clauses.odt", "hidden.ppt"])
def test_a_documents_picture_is_announced_and_shown_on_request(name):
    plain, shown = read(SAVED.read(name)), read(SAVED.read(name), as_pictures=True)
    assert "[picture 1, not shown" in plain.text and "with as_pictures" in plain.text
    assert "[picture 1, shown as number 1" in shown.text and not plain.images
    red, green, *_ = (
        PIL.Image.open(io.BytesIO(shown.images[0].data)).convert("RGB").getpixel((9, 9))
    )
    assert red > 240 > green


def test_many_pictures_come_a_few_at_a_time():
    def edit(document):
        for width in (1, 1, 2, 3, 4, 5, 6, 7):
            document.add_picture(io.BytesIO(picture((width, 9))))

    def widths(reading):
        return [PIL.Image.open(io.BytesIO(each.data)).width for each in reading.images]

    data = samples.docx(["Screens"], edit)
    first = read(data, as_pictures=True)
    start = re.search('start="(.*)"', first.text)[1]
    rest = excerpt("file", data, start, Limits(20_000, 50, 5), True)
    assert (widths(first), widths(rest)) == ([1, 2, 3, 4, 5], [6, 7])


def test_a_picture_on_a_sheet():
    from openpyxl import Workbook, drawing

    book = Workbook()
    book.active.add_image(drawing.image.Image(io.BytesIO(picture())), "A1")
    book.save(output := io.BytesIO())
    assert "[picture 1, not shown]" in read(output.getvalue()).text
    assert len(read(output.getvalue(), as_pictures=True).images) == 1


def test_tracked_changes_in_hwp():
    text = read(samples.hwp("기한 3060일", changes=((3, 5, 17, "법무"), (5, 7, 16, "영업")))).text
    assert "\n기한 60일\n" in text
    assert text.endswith("\n기한 [deleted by 법무: 30][inserted by 영업: 60]일")


def test_threaded_comments_on_a_slide():
    from pptx.opc.package import Part
    from pptx.opc.packuri import PackURI

    def edit(deck):
        slide = deck.slides[0].part
        for name, kind, xml in [
            ("authors", "authors", '<authorLst><author id="A" name="Legal"/></authorLst>'),
            ("comments/1", "comments", '<l><cm authorId="A"><txBody><p>Why?</p></txBody></cm></l>'),
        ]:
            part = Part(PackURI(f"/ppt/{name}.xml"), "application/xml", slide.package, xml.encode())
            slide.relate_to(
                part, f"http://schemas.microsoft.com/office/2018/10/relationships/{kind}"
            )

    assert "[comment by Legal: Why?]" in read(samples.pptx([("계획", "")], edit)).text


def test_hwp():
    assert read(samples.hwp("제1조 목적")).text == "[file: Hangul]\n제1조 목적"


def test_tracked_changes_in_hwpx():
    marks = (
        '<hp:deleteBegin Id="1" TcId="1"/>30<hp:deleteEnd Id="1" TcId="1"/>'
        '<hp:insertBegin Id="2" TcId="2"/>60<hp:insertEnd Id="2" TcId="2"/>'
    )
    head = (
        '<head xmlns="http://www.hancom.co.kr/hwpml/2011/head"><refList><trackChanges>'
        '<trackChange id="1" type="Delete" authorID="1"/>'
        '<trackChange id="2" type="Insert" authorID="1"/></trackChanges><trackChangeAuthors>'
        '<trackChangeAuthor id="1" name="법무"/></trackChangeAuthors></refList></head>'
    )
    data = samples.edited(samples.hwpx(["기한 ?일"], head), "Contents/section0.xml", "?", marks)
    assert read(data).text.endswith("기한 [deleted by 법무: 30][inserted by 법무: 60]일")


def test_an_external_entity_is_not_followed(tmp_path):
    (tmp_path / "own.txt").write_text("private")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "own.txt").as_uri()}">]><hs:sec'
    data = samples.edited(samples.hwpx(["a-b"]), "Contents/section0.xml", "<hs:sec", doctype)
    with pytest.raises(Unreadable, match="damaged"):
        read(samples.edited(data, "Contents/section0.xml", "a-b", "a&e;b"))
    data = samples.edited(samples.docx(["a-b"]), "word/document.xml", "a-b", "a&e;b")
    doctype = doctype.replace("<hs:sec", "<w:document")
    assert (
        read(samples.edited(data, "word/document.xml", "<w:document", doctype)).text[-3:] == "\nab"
    )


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
    assert (
        "--- Slide 1 ---\n# 계획\n[Notes]\n천천히\n--- Slide 2 ---\n[Hidden slide]\n# Backup"
        in text
    )
    assert "Category | Sales\nQ1 | 3\nQ2 | 4" in text


def test_notes_in_a_plain_text_box():
    def edit(deck):
        placeholder = deck.slides[0].notes_slide.notes_placeholder.element.ph
        placeholder.getparent().remove(placeholder)

    assert read(samples.pptx([("계획", "천천히")], edit)).text.endswith("계획\n[Notes]\n천천히")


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


@pytest.mark.parametrize("tag", ["<font size=2>", "<div>", "<table><tr><td>"])
def test_tags_that_are_never_closed(tag):
    page = f"<html><body>{f'{tag}line<br>' * 3000}<script>x()</script>END"
    text = whole("mail.html", page.encode())
    assert text.count("line") == 3000 and text.endswith("END")


def test_marks_in_html():
    page = b"<p><s>10</s>20<sup>1</sup> <input type=checkbox checked>yes"
    assert read(page).text.endswith("~~10~~20<sup>1</sup> [x] yes")


NOTE = "안녕하세요\n오늘 회의는 3시".encode()


@pytest.mark.parametrize("data", [NOTE[:-1], NOTE * 9 + b"\xa0" + NOTE, "\ufeff네".encode()[:-1]])
def test_damaged_text_is_refused(data):
    with pytest.raises(Unreadable, match="saved as UTF-8"):
        read(data, "a.txt")


def test_an_encoding_is_named_unless_it_is_utf8():
    assert read("cafÃ© \ufffd".encode(), "a.txt").text == "[a.txt: text]\ncafÃ© \ufffd"
    heading, text = read("회의는 3시".encode("cp949"), "a.txt").text.split("\n")
    assert "read as cp949" in heading and text == "회의는 3시"


REFUSED = {
    "is empty": lambda: b"",
    "password-protected": lambda: samples.locked_pdf(["a"], "secret"),
    "without a password": lambda: samples.compound({"EncryptedPackage": b"x"}),
    "is password": lambda: samples.hwp("a", flags=2),
    "locked by DRM": lambda: samples.hwp("a", flags=16),
    "Hangul 97": lambda: b"HWP Document File V3.00",
    "Ask for a .zip": lambda: b"7z\xbc\xaf\x27\x1c",
    "is damaged": lambda: samples.compound({"PowerPoint Document": b""} | {"Other": b"x"}),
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
