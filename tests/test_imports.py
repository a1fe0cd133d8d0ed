"""SDKs and a package that another thread is still importing."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

from src.runtime.imports import LOOKED_INTO
from tests.stack.fleet import ROOT
from tests.stack.models import Models

# One thread stops in the middle of importing the package, until the other one waits or has ended.
PROGRAM = """
import importlib, sys, threading
from src.runtime.tasks import spawn
from src.config import Settings
from src.core.messages import Message
from src.core.model import Request
from src.providers import open_model, warm_up
from src.runtime.deadline import Deadline

package = "httpx"
settings = Settings(openai_api_key="key")
warm_up(settings)
assert package not in sys.modules
half_loaded, go_on = threading.Event(), threading.Event()

def pause(event, arguments):
    if event == "import" and arguments[0].startswith(package + ".") and not half_loaded.is_set():
        half_loaded.set()
        go_on.wait()

def release(frame, event, _):
    code = frame.f_code
    if "importlib" in code.co_filename and frame.f_locals.get("name") == package:
        go_on.set()

sys.addaudithook(pause)
importing = spawn(importlib.import_module, package)
half_loaded.wait()
sys.settrace(release)
request = Request(system="", messages=(Message.of("user", "Hi"),), max_tokens=300)
print(list(open_model(settings).stream(request, Deadline(60)))[-1].message.text)
go_on.set()
importing.result()
"""


def test_a_model_answers_while_another_thread_imports(internet):
    Models(internet)
    command = [sys.executable, "-c", PROGRAM]
    assert subprocess.check_output(command, cwd=ROOT, text=True, timeout=120) == "Hello.\n"


@pytest.mark.parametrize("sdk", ["openai", "google.genai"])
def test_every_package_that_an_sdk_looks_into_is_guarded(sdk):
    folder = Path(importlib.util.find_spec(sdk).origin).parent
    sources = (
        file.read_text("utf-8") for file in folder.rglob("*.py") if "tests" not in file.parts
    )
    looks = re.compile(r"""sys\.modules(?:\.get\(|\[)["'](\w+)["']""")
    found = {name for source in sources for name in looks.findall(source)}
    assert found and found <= LOOKED_INTO


def test_openais_typed_models_are_built_only_when_one_is_used():
    program = """
import sys, src.runtime, openai
assert "openai.types.responses.response" not in sys.modules
from openai.types import Image
from openai.types.responses import Response, response
assert Response is response.Response and Image(url="a").url == "a"
assert openai.OpenAI(api_key="key").responses.create and not hasattr(openai.types, "Nothing")
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True, timeout=120)
