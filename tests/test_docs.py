"""The docs' examples run, and their links and names are true."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

from src import tools
from tests.scripts import result_of, uses
from tests.stack.slack import TEAM

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


def example(name):
    return re.search(r"```python\n(.*?)```", read(name), re.S)[1]


def test_the_added_tool(world, tmp_path, monkeypatch, request):
    (tmp_path / "workdays.py").write_text(example("docs/extending.md"))
    monkeypatch.setattr(tools, "__path__", [*tools.__path__, str(tmp_path)])
    request.addfinalizer(tools.built_in.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop("src.tools.workdays"))
    tools.built_in.cache_clear()
    march = {"first": "2027-03-01", "last": "2027-03-31"}
    assert result_of(world, "count_workdays", **march) == "23 working days"
    assert "Bad arguments" in result_of(world, "count_workdays", first="soon", last="later")


def apply(diff, root):
    """A hunk's last line may be only the start of a line of the file."""
    for name, hunks in re.findall(r"^\+\+\+ (\S+)\n(.*?)(?=^\+\+\+|\Z)", diff, re.S | re.M):
        file = root / name
        text = file.read_text("utf-8") if file.exists() else ""
        for hunk in hunks.split("@@\n"):
            old, new = (
                "\n".join(line[1:] for line in hunk.splitlines() if line[0] != sign)
                for sign in "+-"
            )
            assert old in text, f"{name} has no {old!r}"
            text = text.replace(old, new, 1)
        file.write_text(text, "utf-8")


def test_the_added_command_event_and_provider(make_world, tmp_path):
    shutil.copytree(ROOT / "src", tmp_path / "src")
    shutil.copy(ROOT / "app.py", tmp_path)
    for diff in re.findall(r"```diff\n(.*?)```", read("docs/extending.md"), re.S):
        apply(diff, tmp_path)
    changed = {"extra": {"PYTHONPATH": f"{tmp_path}:{ROOT}"}}
    world = make_world(processes=changed, LLM_PROVIDER="echo", ECHO_API_KEY="key")
    assert world.command("roll")[0].shown in list("123456")
    assert "Roll a die" in world.command("help")[0].shown
    joined = {"type": "member_joined_channel", "user": "U02", "channel": "C01", "team": TEAM}
    before = len(world.slack.private)
    for retry in (0, 1):
        world.event(joined, event_id="Ev1", retry=retry)
        world.settle()
    [greeting] = world.slack.private[before:]
    assert "mention me" in greeting.shown
    assert world.ask("Anybody there?").shown.endswith("Anybody there?")


@pytest.mark.parametrize("row", re.findall(r"\| (.*) \| `(\{.*\})` \|", read("docs/schedules.md")))
def test_the_schedules(world, row):
    question, arguments = row[0], json.loads(row[1])
    uses(world, "schedule_task", **arguments)
    reply = world.ask(question).replies[-1]
    if arguments.keys() & {"cron", "to"}:
        world.click(reply, "approve")
    assert world.models.prompts[-1].results[-1].startswith("Scheduled.")
    assert arguments["prompt"] in world.command("tasks")[0].shown


def test_every_tool_is_listed():
    listed = set(re.findall(r"`(\w+)`", read("docs/tools.md")))
    assert {tool.spec.name for tool in tools.built_in()} <= listed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (page.parent / path if path else page).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", target, re.M)
        slugs = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
        assert not anchor or anchor in slugs, f"{path}#{anchor}"
    paths = set(re.findall(r"`((?:src|tests|scripts)/[\w/.]*)`", text)) - {"src/tools/workdays.py"}
    assert [path for path in paths if not (ROOT / path).exists()] == []
