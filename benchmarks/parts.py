"""Tools, commands, adapters and start-up, with no network delay: the bot's own time."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from benchmarks.attachments import KINDS, files_of, sheet
from benchmarks.measure import median_ms, peak_mb, prose, real_processes
from src.core.links import KnownLinks
from src.runtime import log
from tests.fixtures import call_tool, make_context
from tests.scripts import in_hops, says, uses
from tests.stack import samples
from tests.stack.drawing import picture
from tests.stack.fleet import ROOT
from tests.stack.knowledge import Knowledge
from tests.stack.mcp_server import Wiki
from tests.stack.models import COMPATIBLE_URL, Say
from tests.web.sites import Sites

RUNS = 3


def heavy_pdf(megabytes):
    """As in real ones, most of the weight is not text."""
    ballast = b"% " + random.Random(1).randbytes(25_000).hex().encode() + b"\n"
    page = ballast + b"BT /F1 9 Tf 20 820 Td <00480069> Tj ET"
    return samples.pdf_of_streams([page] * int(megabytes * 20))


def long_pdf(pages):
    return samples.pdf(["제1조 대금은 납품일로부터 30일 안에 지급한다.\n" * 60] * pages)


def with_file(tool, name, make, **arguments):
    def case(world, size):
        # In an earlier message, since the question's own files are read before any call.
        root = world.slack.add(
            "C01", "U01", "Here.", files=[world.slack.add_file(name, make(size))]
        )
        return tool, arguments, {"thread": root}

    return case


def simply(tool, **arguments):
    return lambda world, size: (tool, arguments, {})


def among_messages(tool, threaded):
    def case(world, size):
        root = world.slack.add("C01", "U02", "Root") if threaded else None
        for n in range(size):
            world.slack.add("C01", "U02", f"Remark {n}, on the deploy.", root)
        return tool, {"limit": 500}, {"thread": root}

    return case


def created(world, size):
    return "create_file", {"name": "a.csv", "content": "강남,=1+1,100\n" * size}, {}


def contract(paragraphs):
    return samples.docx(["계약 조건."] * paragraphs)


def photo(megapixels):
    return picture((megapixels * 250, 4000), format="JPEG")


READ, ROWS = "read_attached_document", ("rows", 10_000, 100_000)
SMALL_CALLS = {
    "get_current_time": {},
    "search_web": {"query": "news"},
    "search_knowledge": {"query": "leave"},
    "generate_image": {"prompt": "a cat"},
    "list_channels": {},
    "get_member_info": {"user": "Colleague"},
    "save_memo": {"key": "lunch", "content": "Friday"},
    "read_memo": {"key": "*"},
    "schedule_task": {"prompt": "Remind me", "in_minutes": 60},
    "list_tasks": {},
    "wiki__search": {"query": "leave"},
}
# Each with the unit of its sizes, an ordinary size and a large one.
TOOLS = {
    "PDF": (with_file(READ, "a.pdf", heavy_pdf), "MB", 2.5, 25),
    "Sheet": (with_file(READ, "a.xlsx", sheet), *ROWS),
    "Contract": (with_file(READ, "a.pdf", long_pdf), "pages", 12, 120),
    "Word": (with_file(READ, "a.docx", contract), "paragraphs", 1000, 10_000),
    "Photo": (with_file("read_attached_images", "a.jpg", photo), "megapixels", 4, 40),
    "CSV": (created, "rows", 500, 5000),
    "Thread": (among_messages("fetch_thread_history", True), "replies", 200, 2000),
    "Channel": (among_messages("read_history", False), "messages", 200, 2000),
    **{tool: (simply(tool, **arguments), "", None) for tool, arguments in SMALL_CALLS.items()},
}


def tool_rows(internet):
    with Wiki() as wiki:
        servers = {"wiki": wiki.config(no_approval=["search"])}
        needs = {
            "search_knowledge": {"KNOWLEDGE_BASE_ID": Knowledge.ID},
            "wiki__search": {"MCP_SERVERS": servers},
        }
        for name, (case, unit, *sizes) in TOOLS.items():
            for size in sizes:
                with real_processes(internet, **needs.get(name, {})) as world:
                    Knowledge(internet)
                    yield _timed(
                        world, f"{name}, {size:,} {unit}" if size else "", *case(world, size)
                    )
    yield from _page_rows(internet)


def _timed(world, input, tool, arguments, where):
    uses(world, tool, **arguments)
    for _ in range(RUNS + 1):
        world.ask("Please.", **where)
    ends = [json.loads(line) for line in world.fleet.logs if '"tool.end"' in line]
    assert not any(end["failed"] for end in ends), world.models.prompts[-1].results
    first, *warm = [end["ms"] / 1000 for end in ends]
    return _tool_row(tool, input, first, warm, peak_mb())


def _tool_row(tool, input, first, warm, megabytes):
    times = {"First call": median_ms([first]), "Warm": median_ms(warm)}
    return {"Tool": f"`{tool}`", "Input": input, **times, "Peak MB": megabytes}


def _page_rows(internet):
    """In this process, because the guard against private hosts needs a stub resolver."""
    url = "https://site.example/a"
    log.configure("ERROR", ())
    for kilobytes in (100, 1000):
        paragraphs = (
            f"<p>{n}. 배포는 검사가 끝난 뒤에 합니다. It ships.</p>" for n in range(kilobytes * 15)
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("SSL_CERT_FILE", internet.environment["SSL_CERT_FILE"])
            Sites(internet, patch).page("/a", f"<article>{''.join(paragraphs)}</article>")
            taken = []
            for _ in range(RUNS + 1):
                context, began = make_context(None, links=KnownLinks([url])), time.monotonic()
                assert "It ships" in call_tool(context, "fetch_webpage", url=url).text
                taken.append(time.monotonic() - began)
        yield _tool_row("fetch_webpage", f"Page, {kilobytes:,} KB", taken[0], taken[1:], "")


PROVIDERS = {
    "openai": {},
    "bedrock": {},
    "xai": {"XAI_API_KEY": "xai-stand-in"},
    "gemini": {"GEMINI_API_KEY": "stand-in"},
    "compatible": {"COMPATIBLE_BASE_URL": COMPATIBLE_URL, "LLM_MODEL": "small-model"},
}


def provider_rows(internet):
    """From Slack's request until the turn has ended, with a model that takes no time."""
    for provider, settings in PROVIDERS.items():
        with real_processes(internet, LLM_PROVIDER=provider, **settings) as world:
            cold = _seconds_of_turn(world, "END")
            short = [_seconds_of_turn(world, "END") for _ in range(RUNS)]
            plain_mb = peak_mb()
            long = [_seconds_of_turn(world, prose(size)) for size in (10_000, 100_000)]
            yield {
                "Provider": f"`{provider}`",
                "Cold": median_ms([cold]),
                "One word": median_ms(short),
                "10 KB": median_ms(long[:1]),
                "100 KB": median_ms(long[1:]),
                "MB, one word": plain_mb,
                "MB, 100 KB": peak_mb(),
            }


def _seconds_of_turn(world, text):
    world.models.script = lambda prompt: Say(text)
    began = time.monotonic()
    assert world.ask("Go.").shown.endswith("END")
    return time.monotonic() - began


def terminal_rows(internet):
    """Whole processes, from start to exit; and `/ai`, from Slack's request to the reply."""
    with real_processes(internet) as world, tempfile.TemporaryDirectory() as home:
        environment = world.environment | {"HOME": home, "AWS_LAMBDA_FUNCTION_NAME": ""}

        def run(*arguments):
            began = time.monotonic()
            command = [sys.executable, *arguments]
            subprocess.run(command, env=environment, cwd=home, check=True, capture_output=True)
            return time.monotonic() - began

        def command(text):
            began = time.monotonic()
            assert world.command(text)
            return time.monotonic() - began

        localtest = str(ROOT / "localtest.py")
        for name, text, measure in [
            (
                "Importing slack-bolt, boto3 and openai",
                "",
                lambda: run("-c", "import slack_bolt, boto3, openai"),
            ),
            ("`localtest.py --help`", "", lambda: run(localtest, "--help")),
            ("`localtest.py`, one word", "END", lambda: run(localtest, "Go")),
            ("`localtest.py`, 10 KB", prose(10_000), lambda: run(localtest, "Go")),
            ("`localtest.py`, 100 KB", prose(100_000), lambda: run(localtest, "Go")),
            ("`/ai help`", "", lambda: command("help")),
            ("`/ai usage`", "", lambda: command("usage")),
        ]:
            world.models.script = lambda prompt, text=text: Say(text)
            yield {"Run": name, "ms": median_ms([measure() for _ in range(RUNS)])}

        def with_files(suffix, size):
            files = files_of(suffix, size)
            for name, data in files.items():
                Path(home, name).write_bytes(data)
            taken = run(localtest, "Go", *(f"--file={name}" for name in files))
            assert "[Not read" not in world.models.prompts[-1].text
            return taken

        says(world)
        for suffix, (unit, usual) in KINDS.items():
            for size in (usual, 10 * usual):
                taken = median_ms([with_files(suffix, size) for _ in range(RUNS)])
                yield {"Run": f"`localtest.py`, .{suffix}, {unit}: {size:,}", "ms": taken}
        for count in (1, 10):
            calls = [("search_web", {"query": f"topic {n}"}) for n in range(count)]
            in_hops(world, Say(calls=calls), Say("END"))
            taken = median_ms([run(localtest, "Go") for _ in range(RUNS)])
            yield {"Run": f"`localtest.py`, searches: {count}", "ms": taken}
