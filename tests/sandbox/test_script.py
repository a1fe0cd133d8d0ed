"""Ordinary code gives the right result."""

import io

import openpyxl
import pytest
from PIL import Image

ROWS = b'name,memo\nKim,=1+1\nLee,"=HYPERLINK(""a"")"\nPark,{=A1}\n'
MEMOS = ["=1+1", '=HYPERLINK("a")', "{=A1}"]
READ = "import csv\nrows = list(csv.reader(open('a.csv')))\n"


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("print('안녕')\n2**70", "안녕\n1180591620717411303424"),
        ("d = {'a': 1, 'b': 2}\nmax(d, key=d.get)", "'b'"),
        ("import datetime\ndatetime.datetime.now().astimezone().strftime('%z')", "'+0900'"),
        ("import zoneinfo\nzoneinfo.ZoneInfo('Europe/London').key", "'Europe/London'"),
        ("import dataclasses, pickle\n@dataclasses.dataclass\nclass A: n: int\n"
         "pickle.loads(pickle.dumps(A(1)))", "A(n=1)"),
        ("if __name__ == '__main__':\n    print(1)\n    raise SystemExit", "1"),
        ("match '=A':\n    case '=A': print('=' * 3, f'={1}')", "=== =1"),
        ("import pandas as pd\npd.Series([12345678901.5, 0.25]).to_string()",
         r"'0   12345678901.5\n1            0.25'"),
        ("import sqlite3\nsqlite3.connect('a.db').execute('create table t(n)').fetchall()", "[]"),
        ("import shutil\nopen('a', 'w').close()\nshutil.copy2('a', 'out')", "'out/a'"),
        ("open('a', 'w', encoding='cp949').write('가')", "1"),
    ],
)  # fmt: skip
def test_what_is_printed(confined, code, printed):
    outcome, _ = confined(code)
    assert (outcome.ending, outcome.printed) == ("done", f"{printed}\n")


def test_an_error_shows_the_codes_own_line_after_the_output(confined):
    outcome, _ = confined("import pandas as pd\nprint('so far')\npd.DataFrame()['합계']")
    assert outcome.ending == "error" and outcome.printed.startswith("so far\n")
    assert "line 3" in outcome.printed and outcome.printed.endswith("KeyError: '합계'\n")
    assert "site-packages" not in outcome.printed


def test_changes_to_files_are_reported_even_if_left_open(confined):
    code = "import os\nos.remove('gone')\nfile = open('changed', 'w')\nfile.write('b')"
    outcome, changed = confined(code, dict.fromkeys(["gone", "changed", "same"], b"a"))
    assert (outcome.removed, changed) == (("work/gone",), {"changed": b"b"})


@pytest.mark.parametrize(
    "setup",
    [
        "",
        "plt.rc('font', family='Malgun Gothic')",
        "plt.style.use('seaborn-v0_8')",
        "plt.rcdefaults()",
    ],
)
def test_a_chart_has_hangul_whatever_font_is_asked_for(confined, setup):
    code = f"""import matplotlib.pyplot as plt\n{setup}
for name, title in [('a', '강남'), ('b', '부산')]:
    plt.figure(figsize=(1, 1)).text(0, 0, title + ' \\u2212₩', weight='bold')
    plt.savefig(name + '.png')
plt.show()"""
    outcome, changed = confined(code)
    assert (outcome.ending, outcome.printed) == ("done", "")  # no "Glyph missing"
    first, second = (Image.open(io.BytesIO(data)).tobytes() for data in changed.values())
    assert first != second  # which two rows of empty boxes would not be


def cells(data):
    rows = openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows()
    return [(cell.value, cell.data_type) for row in rows for cell in row if cell.value]


@pytest.mark.parametrize(
    "code",
    [
        "import pandas as pd\npd.read_csv('a.csv').to_excel('a.xlsx')",
        "import pandas as pd\npd.read_csv('a.csv').to_excel('a.xlsx', engine='openpyxl')",
        f"import pandas as pd\npd.DataFrame({MEMOS}).to_excel('a.xlsx')",
        f"{READ}import openpyxl\nbook = openpyxl.Workbook()\n"
        "for row in rows: book.active.append(row)\nbook.save('a.xlsx')",
        f"{READ}import openpyxl\nbook = openpyxl.Workbook(write_only=True)\n"
        "sheet = book.create_sheet()\nfor row in rows: sheet.append(row)\nbook.save('a.xlsx')",
        f"{READ}import xlsxwriter\nwith xlsxwriter.Workbook('a.xlsx') as book:\n"
        "    book.add_worksheet().write_column(0, 0, [row[1] for row in rows])",
    ],
)
def test_data_stays_text_in_a_workbook(confined, code):
    outcome, changed = confined(code, {"a.csv": ROWS})
    assert "were written as text" in outcome.printed
    assert {(memo, "s") for memo in MEMOS} <= set(cells(changed["a.xlsx"]))


def test_a_formula_that_the_code_spells_out_is_one_and_survives_an_edit(made):
    written = """import openpyxl
book = openpyxl.Workbook()
book.active.append(["=SUM(B2:B3)", f"={'B'}{2}*2", Formula("=" + "B3"), "=== Notes ==="])
book.save('a.xlsx')"""
    expected = [("=SUM(B2:B3)", "f"), ("=B2*2", "f"), ("=B3", "f"), ("=== Notes ===", "s")]
    assert cells(first := made(written)) == expected
    copied = """import openpyxl
book = openpyxl.load_workbook('a.xlsx')
book.active.append([cell.value for cell in book.active[1]])
book.save('a.xlsx')"""
    assert cells(made(copied, {"a.xlsx": first})) == expected * 2
