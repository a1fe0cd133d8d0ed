import csv
import io
from pathlib import Path

import pytest

from tests.fixtures import call_tool


@pytest.fixture
def create(tool_context):
    return lambda name, content: call_tool(
        tool_context(), "create_file", name=name, content=content
    )


def test_code_is_saved_as_written(create):
    assert not create("a.py", "=1\nprint('가')\n").is_error
    assert Path("a.py").read_bytes() == "=1\nprint('가')\n".encode()


def test_a_korean_csv_has_what_excel_needs(create):
    create("매출.CSV", '\ufeff지점,매출\n강남,"1,200"\n')
    assert Path("매출.CSV").read_bytes() == '\ufeff지점,매출\r\n강남,"1,200"\r\n'.encode()


@pytest.mark.parametrize(
    ("cell", "saved"),
    [
        *[(same, same) for same in ["-5", "+1.5", "-1,200", "-3%", "-", "a=b", "a@example.com"]],
        *[(cell, "'" + cell) for cell in ["=1+1", "@SUM(A1)", "-2+3", "+82-10-1234", " =1"]],
        ("a;=1+1", "a;'=1+1"),
    ],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_becomes_a_formula(create, cell, saved, separator):
    create("a.csv", f'k{separator}v\nx{separator}"{cell}"')
    text = Path("a.csv").read_text("utf-8-sig")
    assert list(csv.reader(io.StringIO(text), delimiter=separator))[1] == ["x", saved]


def test_a_name_is_not_a_path(create):
    assert create("../up\\a:b.txt", "x").text.startswith("a_b.txt ")


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("a.xlsx", "x", "Use .csv"),
        ("a.md", "![](https://example.com/?secret)", "could call out"),
        ("..", "x", "file name"),
        ("a.txt", " ", "characters"),
        ("a.csv", 'a,"b\nc,d', "never closed"),
    ],
)
def test_refusals(create, name, content, error):
    result = create(name, content)
    assert result.is_error and error in result.text and not list(Path().glob("a.*"))
