import json

import pytest

from src.documents.document import Unreadable
from src.documents.tables import load
from tests.stack import samples

SALES = [{"지점": "강남", "매출": 1200.5}, {"지점": "부산", "매출": -30}]


def table(data, name="f.csv", sheet="", header_row=None, decimal="", raw=False):
    data = data.encode() if isinstance(data, str) else data
    found = load(name, data, sheet, header_row, decimal, raw)
    return json.loads(found.json), found.summary


def column(*cells, **options):
    rows, summary = table("k\tv\n" + "".join(f"a\t{cell}\n" for cell in cells), **options)
    return [row["v"] for row in rows], summary


@pytest.mark.parametrize(
    "data",
    [
        "지점,매출\r\n강남,1200.5\r\n부산,-30\r\n".encode("cp949"),
        "지점\t매출\r\n강남\t1,200.5\r\n부산\t(30)\r\n".encode("utf-16"),
        "지점;매출\n강남;1.200,5\n부산;-30",
        "sep=|\n지점|매출\n강남|1 200.5\n부산|30-",
        '월간 보고\n작성일,2026-01-05\n\n지점,매출\n강남,"₩1,200.5"\n,\n부산,-30원\n합계,1170.5\n',
        ', 지점 , 매출,\n, 강남 , "1,200.50",\n, 지점 , 매출,\n,부산,-30,\n\n,출처: 본사\n',
        "```\n지점,매출\n,(원)\n강남\xa0,\uff11\uff12\uff10\uff10.5\n부산,-30\n```",
        "<html><table><tr><th>지점<th>매출<tr><td>강남<td>1,200.5<tr><td>부산<td>-30</table>",
    ],
    ids=range(8),
)
def test_one_table_however_it_was_saved(data):
    assert table(data)[0] == SALES


def test_what_is_left_out_is_reported_and_can_be_had():
    data = "Report\nbranch,sales\nA,1\nB,2\nTotal,3\n"
    rows, summary = table(data)
    assert len(rows) == 2 and "row 1 'Report'" in summary and "row 5 'Total | 3'" in summary
    assert table(data, raw=True)[0][::4] == [["Report"], ["Total", "3"]]


def test_headers():
    assert table("a,1\nb,2")[0][0] == {"column 1": "a", "column 2": 1}
    assert table("지점,2025,2026\na,1,2")[0] == [{"지점": "a", "2025": 1, "2026": 2}]
    assert table("a,a,\n1,2,x")[0] == [{"a": 1, "a (2)": 2, "column 3": "x"}]
    assert table("k,1\na,2", header_row=1)[0] == [{"k": "a", "1": 2}]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["00123", "456"], ["00123", "456"]),
        (["1234567890123456789"], ["1234567890123456789"]),
        (["010-1234-5678"], ["010-1234-5678"]),
        (["1", "-", "N/A", "", "2"], [1, None, None, None, 2]),
        (["7%", "1.5E+03", "1,23,456"], [0.07, 1500, 123456]),
        (["1,200", "0,5"], [1.2, 0.5]),
        (["2026. 1. 5.", "2026년 2월 3일", "2026/3/4"], ["2026-01-05", "2026-02-03", "2026-03-04"]),
        (["01/02/2026", "13/02/2026"], ["2026-02-01", "2026-02-13"]),
    ],
)
def test_columns(cells, values):
    assert column(*cells)[0] == values


def test_doubts_are_reported():
    assert "'1.234' was read as 1.234" in column("1.234")[1]
    assert column("1.234", decimal=",")[0] == [1234]
    assert "day or month first" in column("01/02/2026")[1]
    assert "stay text: ['soon']" in column("1", "2", "soon")[1]
    assert "more cells than the header" in table("k,v\na,1\nb,1,200\nc,2\nd,3")[1]


def test_a_merged_label_is_in_each_row_but_a_merged_number_is_not():
    def edit(book):
        book["B"].merge_cells("A2:A3")
        book["B"].merge_cells("C2:C3")

    data = samples.xlsx({"A": [["x"]], "B": [["k", "v", "sum"], ["a", 1, 3], [None, 2]]}, edit)
    assert table(data, sheet="b")[0][1] == {"k": "a", "v": 2, "sum": None}
    with pytest.raises(Unreadable, match=r"Its sheets: \['A', 'B'\]"):
        table(data, sheet="C")


def test_a_merged_label_in_an_ods_sheet():
    def row(*cells):
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        return f"<table:table-row>{margin}{''.join(cells)}</table:table-row>"

    def cell(text, more=""):
        opening = f'<table:table-cell office:value-type="string" {more}>'
        return f"{opening}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>',
        row(cell("지점"), cell("매출")),
        row(cell("강남", 'table:number-rows-spanned="2"'), cell(10)),
        row("<table:covered-table-cell/>", cell(20)),
    ]
    prefix = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(f'xmlns:{n}="{prefix}:{n}:1.0"' for n in ("office", "table", "text"))
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="A">{"".join(rows)}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": kind, "META-INF/manifest.xml": f"<m>{kind}</m>", "content.xml": content}
    assert table(samples.archive(parts))[0] == [{"지점": "강남", "매출": n} for n in (10, 20)]


def test_an_unclosed_quote_is_refused():
    with pytest.raises(Unreadable, match="row 2 that is never closed"):
        table('k,v\n"a,1\nb,2\n')
