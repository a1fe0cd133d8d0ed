"""The zips themselves, on Python 3.13 under AWS's runtime client, with nothing else on the path."""

import platform
import re
import sys
import zipfile
from types import SimpleNamespace

import pytest

from scripts.build import PERSONA_FILE, ROOT, find_python, named_services
from tests.deploy.checkout import REQUIRED, copy_checkout, run
from tests.stack import samples
from tests.stack.models import COMPATIBLE_URL, Say
from tests.stack.slack import Slack
from tests.stack.world import World

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the bundle is for Linux"),
]
PERSONA = "당신은 친절한 사서입니다."
IMPORT_EVERYTHING = """
import ast, importlib, pathlib, sys
for path in pathlib.Path("src").rglob("*.py"):
    importlib.import_module(".".join(path.with_suffix("").parts).removesuffix(".__init__"))
    tree = ast.parse(path.read_bytes())
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in (n for function in functions for n in ast.walk(function)):
        is_import = isinstance(node, ast.Import | ast.ImportFrom)
        if is_import and ast.unparse(node) != "from src.sandbox import local":  # only off Lambda
            exec(ast.unparse(node))
import ddgs.ddgs, openai, zoneinfo
from google import genai
client = openai.OpenAI(api_key="-")
client.responses, client.chat.completions, client.images, client.models, client.audio.transcriptions
genai.Client(api_key="-").models
from src.runtime import net
zoneinfo.reset_tzpath([])
zoneinfo.ZoneInfo.no_cache("Asia/Seoul")
clients = [net.aws(name, "us-east-1", timeout=1) for name in sys.argv[1:]]
print(*(client.meta.service_model.service_name for client in clients))
"""
EVERY_LIBRARY = """
import docx, matplotlib.pyplot as plt, numpy as np, openpyxl, pandas as pd, pptx, pypdf
table = pd.read_excel("plan.xlsx").assign(at=pd.Timestamp("2027-01-01", tz="Asia/Seoul").hour)
table.plot.bar(x="animal", title="동물의 수")
for kind in ("png", "svg", "pdf"):
    plt.savefig(f"out/chart.{kind}")
table.to_excel("out/table.xlsx")
openpyxl.load_workbook("out/table.xlsx").save("out/table.xlsx")
docx.Document("plan.docx").save("out/plan.docx")
pptx.Presentation("plan.pptx").save("out/plan.pptx")
pypdf.PdfWriter(clone_from="plan.pdf").write("out/plan.pdf")
table.to_markdown(), np.polyfit([1, 2], [3, 4], 1), np.fft.fft([1])
print(len(read_text("plan.pdf").split("heron")) * 21000)
"""


def unpack(bundle, code):
    """Read-only, as on Lambda. Returns the names of the files."""
    with zipfile.ZipFile(bundle) as archive:
        archive.extractall(code)
        for entry in archive.infolist():
            (code / entry.filename).chmod(entry.external_attr >> 16 & 0o555)
    for folder in filter(lambda path: path.is_dir(), [code, *code.rglob("*")]):
        folder.chmod(0o555)
    return files_in(code)


def files_in(code):
    return {str(path.relative_to(code)) for path in code.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("bundle")
    checkout, code = copy_checkout(scratch / "checkout"), scratch / "task"
    (scratch / "persona.txt").write_text(PERSONA, encoding="utf-8")
    local = REQUIRED | {"SYSTEM_MESSAGE_FILE": "../persona.txt"}
    for folder in (checkout, checkout / "src"):
        (folder / ".env.local").write_text("".join(f"{k}={v}\n" for k, v in local.items()))
    run("make", "build", f"ARCH={platform.machine().replace('aarch64', 'arm64')}", cwd=checkout)
    files = unpack(checkout / "dist/app.zip", code)
    sandbox_files = unpack(checkout / "dist/sandbox.zip", sandbox := scratch / "sandbox")
    [client] = re.findall(r"awslambdaric==\S+", (ROOT / "requirements-dev.txt").read_text())
    run(sys.executable, "-m", "uv", "venv", "-p", find_python(), scratch / "runtime")
    run(sys.executable, "-m", "uv", "pip", "install", "-p", scratch / "runtime", client)
    python = str(scratch / "runtime/bin/python")
    yield SimpleNamespace(code=code, sandbox=sandbox, python=python, files=files)
    # Root may write anywhere. A new file would be bytecode that was missing or stale.
    assert (files_in(code), files_in(sandbox)) == (files, sandbox_files)


def deployed(internet, bundle, **settings):
    world = World(internet, {"code": bundle.code, "python": bundle.python}, **settings)
    world.sandbox.options = {"code": bundle.sandbox, "python": bundle.python}
    return world


def test_a_mention_reads_documents_and_runs_python(internet, bundle):
    secrets = {"SLACK_BOT_TOKEN": Slack.TOKEN, "SLACK_SIGNING_SECRET": Slack.SECRET}
    settings = {"SECRETS_PATH": "/bot/dev/1", "SYSTEM_MESSAGE_FILE": PERSONA_FILE}
    documents = {
        "plan.pdf": samples.pdf(["The code word is heron."]),
        "plan.pptx": samples.pptx([("Slide about otters", "")]),
        "plan.docx": samples.docx(["Paragraph about lynxes"]),
        "plan.xlsx": samples.xlsx([["animal", "count"], ["badger", 3]]),
    }
    calls = [("read_attached_document", {}), ("python_exec", {"code": EVERY_LIBRARY})]
    with deployed(internet, bundle, **settings, **dict.fromkeys(secrets, "")) as world:
        world.ssm.parameters = {f"/bot/dev/1/{name}": value for name, value in secrets.items()}
        world.models.script = lambda p: Say(" ".join(p.results)) if p.results else Say(calls=calls)
        files = [world.slack.add_file(name, data) for name, data in documents.items()]
        turn = world.ask("Read these.", files=files)

        for word in ("heron", "otters", "lynxes", "badger", "42000"):
            assert word in turn.shown, world.fleet.logs
        assert "Glyph" not in turn.shown and "not be sent" not in turn.shown
        assert len(world.slack.uploads) == 7
        assert world.sandbox.logs == []
        assert PERSONA in world.models.prompts[0].system
        world.tick()
        assert not world.functions.errors


@pytest.mark.parametrize(
    "settings",
    [
        {"LLM_PROVIDER": "bedrock"},
        {"LLM_PROVIDER": "gemini", "GEMINI_API_KEY": "stand-in"},
        {"LLM_PROVIDER": "compatible", "COMPATIBLE_BASE_URL": COMPATIBLE_URL, "LLM_MODEL": "m"},
    ],
    ids=lambda settings: settings["LLM_PROVIDER"],
)
def test_the_other_providers_answer(internet, bundle, settings):
    with deployed(internet, bundle, **settings) as world:
        assert world.ask("Hi").shown.startswith("Hello."), world.fleet.logs


def test_pruning_left_all_that_the_code_imports(bundle):
    services = sorted(named_services())
    printed = run(bundle.python, "-E", "-c", IMPORT_EVERYTHING, *services, cwd=bundle.code)
    assert printed.splitlines()[-1].split() == services


def test_nothing_secret_or_local_is_in_them(bundle):
    for code in (bundle.code, bundle.sandbox):
        assert not (code / "bin").exists()
        for name in files_in(code):
            data = (code / name).read_bytes()
            assert b"kept-secret" not in data, name
            assert str(code.parent).encode() not in data, name


def test_each_has_only_its_own_libraries(bundle):
    bot, sandbox = (
        {path.stem for path in code.iterdir()} for code in (bundle.code, bundle.sandbox)
    )
    assert not bot & {"numpy", "pandas", "matplotlib", "nono_py", "pyseccomp", "boto3", "docx"}
    assert not sandbox & {"app", "botocore", "slack_sdk", "nono_py", "pyseccomp"}
