import datetime
import io
import re
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from src.documents.paging import Limits, excerpt, whole
from tests.documents.test_formats import SAVED
from tests.stack import samples


def read(data, name="a.xlsx", start="", chars=20_000):
    return excerpt(name, data, start, Limits(chars, 50, 5)).text


def totals(rows):
    """The numbers of the rows that are pointed out, which is the same in a workbook and a CSV."""
    csv = "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)
    found = [
        [int(n) for n in re.findall(r"(\d+) \(", "".join(re.findall(r"like totals.*", text)))]
        for text in (read(samples.xlsx(rows)), read(csv.encode(), "a.csv"))
    ]
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (4524, "00000", "04524"),
        (98000, '"₩"#,##0', "₩98,000"),
        (0.25, "0%", "25%"),
        (2026.1, "0.00", "2026.10"),
        (-1500, "#,##0;△#,##0", "△1,500"),
        (7, ";;;", "7"),
        (0.1 + 0.2, "General", "0.3"),
        (8801234567890, "General", "8801234567890"),
        ("#DIV/0!", "General", "#DIV/0!"),
        (datetime.date(2026, 3, 1), "m/d/yy", "2026-03-01"),
        (datetime.date(2026, 3, 1), 'yyyy"년" m"월"', "2026년 3월"),
        (datetime.date(1900, 1, 5), "yyyy-mm-dd", "1900-01-05"),
        (46082.375, "yyyy-mm-dd h:mm", "2026-03-01 09:00:00"),
        (26.25 / 24, "h:mm", "26:15"),
        (2000 / 24, "h:mm", "2000:00"),
        (30 / 24, "[h]:mm", "30:00"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, code, shown):
    def edit(book):
        book.active["B3"], book.active["B3"].number_format = value, code

    assert read(samples.xlsx([], edit)).endswith(f"row | B\n3 | {shown}")


@given(st.lists(st.text("019.,+-%₩△가e ", min_size=1).map(str.strip).filter(bool), min_size=2))
def test_no_cell_of_a_csv_is_converted(cells):
    text = read("\t".join(cells).encode(), "a.tsv")
    assert text.endswith("\n1 | " + " | ".join(cells))


def test_what_is_hidden_merged_struck_or_commented_is_said():
    def edit(book):
        sheet = book["매출"]
        sheet.merge_cells("B1:C1")
        sheet.row_dimensions[2].hidden = sheet.column_dimensions["C"].hidden = True
        sheet["A2"].comment, sheet["A2"].font = Comment("폐점", "Finance"), Font(strike=True)
        sheet["B2"].number_format = "0%"
        sheet["A3"] = CellRichText(TextBlock(InlineFont(strike=True), "10"), "20")
        book["Old"].sheet_state = "hidden"

    text = read(
        samples.xlsx({"매출": [["지점", "2026년"], ["강남", 0.154, 3]], "Old": [["x"]]}, edit)
    )
    for part in (
        'B1:C1 "2026년"',
        "rows, included here: 2]",
        "columns, included here: C]",
        "A2 [comment by Finance: 폐점]",
        "B2: 15%, stored as 0.154",
        "2 | ~~강남~~ | 15% | 3\n3 | ~~10~~20",
        "--- Sheet 2: Old (hidden) ---",
    ):
        assert part in text


@pytest.mark.parametrize("name", ["cells.xls", "cells.ods"])
def test_other_workbook_formats(name):
    text = read(SAVED.read(name))
    for part in ("2 | 06236 | ₩130,000 | 15% | 2025", "| 25:30\n", "A2 [comment: 확인]", "A4:B5"):
        assert part in text
    assert "rows, included here: 3]" in text and "columns, included here: C]" in text


@pytest.mark.parametrize(("result", "shown"), [("", "=A1&B1"), ("0", "=A1&B1"), ("12", "12")])
def test_a_formula_is_shown_only_if_it_has_no_result(result, shown):
    data = samples.xlsx([[1, 2, "=A1&B1"]])
    data = samples.edited(data, "xl/worksheets/sheet1.xml", "</f><v>", f"</f><v>{result}")
    assert read(data).endswith(f"1 | 2 | {shown}")


def test_a_sparse_sheet_does_not_spoil_the_others():
    data = samples.xlsx({"A": [[1]], "B": [["kept"]]}, lambda b: b["A"].cell(1048576, 16384, 2))
    assert "stray cells" in read(data) and "kept" in read(data)


HEAD = ["지점", "매출"]
TOTALS = {
    "subtotals": (
        [HEAD, ["a", 7], ["b", 9], ["소 계", 16], ["c", 5], ["소계", 5], ["합계", 21]],
        [4, 6, 7],
    ),
    "unlabelled": (
        [HEAD, ["a", 7], ["b", 9], ["", 16], ["c", 5], ["d", 3], ["", 8], ["", 24]],
        [4, 7, 8],
    ),
    "an unusual label": ([HEAD, ["a", 7], ["b", 9], ["c", 5], ["전국", 21]], [5]),
    "on top": ([HEAD, ["총계", 16], ["a", 7], ["b", 9]], [2]),
    "under a year": ([["지점", 2026], ["a", 7], ["b", 9], ["", 16]], [4]),
    "written out": ([HEAD, ["a", "1,700원"], ["b", "△200"], ["c", "-"], ["", "1,500원"]], [5]),
    "decimal commas": ([HEAD, ["a", "1.700,50"], ["b", "0,25"], ["", "1.700,75"]], [4]),
    "a Mac's Hangul": ([HEAD, ["a", "1\xa0200"], [normalize("NFD", "합계"), "\uff11200"]], [3]),
    "chance": ([HEAD, ["a", 10], ["b", 20], ["c", 30]], []),
    "after a chance": ([HEAD, ["a", 1], ["b", 2], ["c", 4], ["d", 7], ["", 14]], [5, 6]),
    "a column's title": ([["지점", "합계"], ["회계팀", 7], ["설계", 9]], []),
}


@pytest.mark.parametrize("case", TOTALS)
def test_totals_are_pointed_out(case):
    rows, expected = TOTALS[case]
    assert totals(rows) == expected


def test_a_company_called_total_is_kept_and_said_to_be_no_sum():
    text = read(b"Name,Sales\nAcme,7\nTotal,9\n", "a.csv")
    assert "no sum of the rows above matches" in text and text.endswith("3 | Total | 9")


def test_tables_above_and_beside_each_other():
    rows = [[*HEAD, None, "목표", "달성"], ["a", 1, None, 5, 6], [], HEAD, ["b", 2]]
    assert "separate tables: A1:B2; D1:E2; A4:B5]" in read(samples.xlsx(rows))


LONG = [["월간 매출"], [], ["우편번호", "지점", "매출"]]
LONG += [[f"{n:05}", f"지점{n % 7}", f"{1000 + n * 37:,}"] for n in range(1, 3001)]
LONG[1500][2] = "미정"
LONG[2000] = ["", "소계", "△5"]


def test_a_long_table_is_described_well_enough_to_write_code_for_it():
    source = "\r\n".join(";".join(row) for row in LONG)
    text = read(source.encode("cp949"), "a.csv")
    for part in (
        "separated by ';', read as cp949",
        "rows: 3,002, in A1:C3003",
        "3 | 우편번호 | 지점 | 매출\n4 | 00001 | 지점1 | 1,037",
        "digits with a leading zero (A4: 00001)",
        "2,998 like #,# (C4: 1,037)",
        "2001 |  | 소계 | △5",
        "C1501: 미정",
        "marks a negative",
        "3003 | 03000 | 지점4 | 112,000",
    ):
        assert part in text
    assert len(text) < 2500
    assert whole("a.csv", source.encode("cp949")) == source.replace("\r\n", "\n")


def test_a_long_sheet_does_not_hide_the_next_and_its_rows_can_be_read():
    data = samples.xlsx({"Long": LONG, "Short": [["kept"]]})
    text = read(data)
    assert 'To read its rows: start="1:0"' in text and text.endswith("1 | kept")
    start, parts = "1:0", []
    while start:
        parts.append(read(data, start=start))
        start = "".join(re.findall(r'Read on with start="(.*)"', parts[-1]))
    assert len(re.findall(r"^\d+ \| ", "\n".join(parts), re.MULTILINE)) == 3002 + 1


def test_a_workbook_that_is_really_html():
    page = b"<html><h1>May</h1><table><tr><td rowspan=2>a<td>007<tr><td>8</table>"
    text = read(page, "export.xls")
    assert "not a real workbook" in text and "May" in text and 'A1:A2 "a"' in text
    assert text.endswith("1 | a | 007\n2 |  | 8")


def test_a_quote_that_is_never_closed_loses_no_row():
    text = read(b'a,b\n"x,1\ny,2', "a.csv")
    assert "never closed" in text and text.endswith('"x,1\ny,2')


def test_a_partly_struck_text_does_not_mark_its_plain_twin():
    import xlsxwriter

    with xlsxwriter.Workbook(output := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_rich_string("A1", book.add_format({"font_strikeout": True}), "10", "20")
        sheet.write_string("B1", "1020")
    assert read(output.getvalue()).endswith("1 | ~~10~~20 | 1020")


CELLS = st.sampled_from(["", "합계", "1", "2", "3", "007", "△1,000", "²", "1.2.3", "2026년", "x"])


@given(st.lists(st.lists(CELLS, max_size=4), min_size=1, max_size=50))
def test_every_row_of_any_ragged_table_is_there_under_its_number(rows):
    text = read("\n".join(["a\tb", *map("\t".join, rows)]).encode(), "a.tsv")
    numbers = [int(number) for number in re.findall(r"^(\d+) \|", text, re.MULTILINE)]
    assert numbers == [1, *(number for number, row in enumerate(rows, 2) if any(row))]
