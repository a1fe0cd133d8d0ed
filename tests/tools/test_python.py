"""The tool and its working folder, with the code confined on this machine."""

import json
import unicodedata
from pathlib import Path

import pytest

from src.cli.files import LocalFiles
from src.core.files import Attachment
from src.core.messages import ToolCall
from src.sandbox import inputs, local
from src.tools import built_in
from src.tools.toolbox import Toolbox
from tests.fixtures import call_tool
from tests.stack import samples

CHART = "import matplotlib.pyplot as plt\nplt.figure(figsize=(1, 1))\n"


@pytest.fixture
def attach(tool_context):
    """A context whose question has these files."""
    if obstacle := local.obstacle():
        pytest.skip(f"code cannot be confined here: {obstacle}")

    def attach(files={}, **settings):
        for name, data in files.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_bytes(data)
        return tool_context(files=LocalFiles(map(Path, files)), **settings)

    return attach


def run(context, code):
    return call_tool(context, "python_exec", code=code)


def to_send(context):
    return {upload.name: upload.data for upload in context.folder.uploads.values()}


def test_a_sum_over_100_000_rows(attach):
    rows = "".join(f"{'강남' if n % 4 else '부산'},{n}\n" for n in range(100_000))
    context = attach({unicodedata.normalize("NFD", "매출.csv"): f"지점,매출\n{rows}".encode()})
    code = "import pandas as pd\npd.read_csv('매출.csv').groupby('지점')['매출'].sum().to_dict()"
    assert run(context, code).text == "{'강남': 3750000000, '부산': 1249950000}"


def test_a_tables_header_stays_above_its_columns(attach):
    text = run(attach(), "import pandas as pd\npd.DataFrame({'n': [5]})").text
    assert text.endswith("\n   n\n0  5")


def test_files_last_through_calls_and_only_the_last_of_out_is_kept(attach):
    context = attach({"in.txt": b"1"})
    first = """import os
os.rename('in.txt', 'n')
for n in 'ab': open(f'out/{n}.txt', 'w').write('old')"""
    second = """import os
os.remove('out/a.txt')
open('out/b.txt', 'w').write(open('n').read())
sorted(os.listdir())"""
    run(context, first)
    result = run(context, second)
    assert result.text.startswith("['n', 'out']") and result.text.endswith(": b.txt]")
    assert to_send(context) == {"b.txt": b"1"} and result.left_files
    assert not run(context, "1").left_files


def test_a_call_that_fails_changes_nothing(attach):
    context = attach()
    run(context, "open('out/a.txt', 'w').write('whole')")
    result = run(context, "print('so far')\nopen('out/a.txt', 'w').write('half')\n1 / 0")
    assert result.is_error and result.text.startswith("so far\n") and "undone" in result.text
    assert to_send(context) == {"a.txt": b"whole"}


def test_the_calls_of_one_hop_run_in_order(attach):
    codes = [f"open('out/a.txt', 'a').write('{n}')" for n in range(6)]
    calls = [ToolCall(code, "python_exec", json.dumps({"code": code})) for code in codes]
    Toolbox(built_in(), context := attach()).run(calls)
    assert to_send(context) == {"a.txt": b"012345"}


def test_the_model_sees_its_new_pictures_and_is_told_of_the_rest(attach):
    context = attach()
    first = run(context, f"{CHART}plt.savefig('out/a.png')\nplt.savefig('draft.png')")
    assert len(first.images) == 2 and "draft.png, which is not in out/" in first.text
    second = run(context, f"{CHART}for n in range(6): plt.savefig(f'out/{{n}}.png')")
    assert len(second.images) == 4 and "too many to show: out/4.png, out/5.png" in second.text


def test_a_version_that_calls_out_takes_the_file_off_the_list(attach):
    context = attach()
    run(context, "open('out/a.html', 'w').write('<p>Hi')\nopen('out/a.csv', 'w').write('=1')")
    result = run(context, "open('out/a.html', 'w').write('<img src=//example.com/a>')")
    assert "Will not be sent: a.html could call out" in result.text
    assert to_send(context) == {"a.csv": "\ufeff'=1\r\n".encode()}


def test_more_files_than_are_sent(attach):
    context = attach()
    result = run(context, "for n in range(21): open(f'out/{n}.txt', 'w').write('a')")
    assert "Put them in a zip" in result.text and len(to_send(context)) == 20


def test_read_text_gives_any_document(attach):
    files = {"a.pdf": samples.pdf(["heron"]), "b.docx": samples.docx(["lynx"]), "c.xlsx": b"PK\3\4"}
    context = attach(files)
    assert run(context, "'heron' in read_text('./a.pdf')").text == "True"
    assert "lynx" in run(context, "import glob\n[*map(read_text, glob.glob('*.docx'))]").text
    assert "c.xlsx is damaged" in run(context, "read_text('c.xlsx')").text
    edit = "import docx\nd = docx.Document('b.docx')\nd.add_paragraph('otter')\nd.save('b.docx')"
    assert "written in this call" in run(context, f"{edit}\nread_text('b.docx')").text
    run(context, edit)
    assert "otter" in run(context, "read_text('b.docx')").text


def test_the_model_learns_which_files_it_has(attach):
    files = {"old/a.txt": b"old", "new/a.txt": b"new", "big.txt": bytes(70_000)}
    context = attach(files, MAX_DOC_BYTES="65536")
    assert run(context, "open('a.txt').read(), open('a (2).txt').read()").text.startswith(
        "('new', 'old')"
    )
    text = run(context, "open('big.txt')").text
    assert "big.txt is too large" in text and "The folder had: a.txt, a (2).txt" in text


def test_no_name_leads_out_of_the_folder():
    names = ["../a", "..", "", "out", "가" * 200 + ".csv", "A.txt", "a.txt"]
    named = inputs.by_name([Attachment(str(n), name) for n, name in enumerate(names)])
    assert list(named) == [
        "a.txt",
        "A (2).txt",
        "가" * 78 + ".csv",
        "out (2)",
        "_",
        "_ (2)",
        ".._a",
    ]


def test_of_a_long_threads_files_it_gets_the_named_the_asked_about_and_the_newest():
    listed = [Attachment(f"F{n}", f"{n}.jpg", size=10 << 20) for n in range(10, 40)]
    chosen = inputs.choose(inputs.by_name(listed), [listed[5]], "open('10.jpg')")
    assert chosen == ["10.jpg", "15.jpg", "39.jpg", "38.jpg"]
