import ast
import inspect
import json
import os
import re
import subprocess
import sys

import pytest
from slack_sdk import WebClient

from src import cli
from src.slack.api.scopes import NEEDS
from tests.stack.fleet import ROOT
from tests.stack.slack.server import METHODS

URL = "https://abc.execute-api.us-east-1.amazonaws.com/slack/events"


@pytest.fixture
def manifest(capsys):
    def run(*arguments):
        assert cli.main(["manifest", *arguments], None) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return run


def nodes_of(*paths):
    return [node for path in paths for node in ast.walk(ast.parse(path.read_text()))]


def test_the_first_install_needs_no_url_token_or_key(manifest):
    first, advice = manifest()
    assert "url" not in json.dumps(first)
    assert first["settings"]["socket_mode_enabled"]
    assert "--url" in advice
    assert first["oauth_config"] == manifest("--url", URL)[0]["oauth_config"]  # no reinstall


@pytest.mark.parametrize("given", [URL, URL.removesuffix("slack/events")])
def test_everything_goes_to_the_request_url(manifest, given):
    made, _ = manifest("--url", given)
    settings, (command,) = made["settings"], made["features"]["slash_commands"]
    assert not settings["socket_mode_enabled"]
    assert settings["interactivity"] == {"is_enabled": True, "request_url": URL}
    assert settings["event_subscriptions"]["request_url"] == command["url"] == URL
    assert command["should_escape"]
    home = made["features"]["app_home"]
    assert home["messages_tab_enabled"] and not home["messages_tab_read_only_enabled"]


def test_socket_mode_asks_for_an_app_token(manifest):
    made, advice = manifest("--socket-mode", "--name", "사내 비서")
    assert made["settings"]["socket_mode_enabled"] and "connections:write" in advice
    assert made["display_information"]["name"] == "사내 비서"
    assert made["features"]["bot_user"]["display_name"] == "assistant"


def test_optional_features_ask_only_when_they_are_on(manifest):
    optional = ["reaction_added", "reactions:read", "agent_view", "assistant:write"]
    plain = json.dumps(manifest()[0])
    assert not [word for word in optional if word in plain]
    os.environ["REACTION_PROMPTS"] = '{"kr": "Translate"}'
    made, advice = manifest("--agent-view")
    assert all(word in json.dumps(made) for word in optional)
    assert "SLACK_AGENT_VIEW=true" in advice


@pytest.mark.parametrize(
    "arguments",
    [["--url", "http://example.com"], ["--url", URL, "--socket-mode"], ["--name", "x" * 36]],
)
def test_what_slack_would_refuse_is_refused(arguments):
    with pytest.raises(SystemExit, match="2"):
        cli.main(["manifest", *arguments], None)


def test_a_wrong_setting_is_one_line(capsys):
    os.environ["MAX_LEN_SLACK"] = "many"
    assert cli.main(["manifest"], None) == 2
    printed = capsys.readouterr()
    assert not printed.out and re.fullmatch(r"MAX_LEN_SLACK must be .*\n", printed.err)


def test_the_list_holds_exactly_the_methods_that_the_code_uses():
    in_sdk = {
        name for name, _ in inspect.getmembers(WebClient) if re.match(r"[a-z][a-zA-Z]*_", name)
    }
    in_sdk -= set(dir(WebClient.__base__))
    used = set()
    for node in nodes_of(ROOT / "app.py", *(ROOT / "src").rglob("*.py")):
        if isinstance(node, ast.Attribute) and node.attr in in_sdk:
            used.add(node.attr.replace("_", "."))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "api_call":
            used.add(node.args[0].value)
    used.remove("apps.connections.open")  # takes the app token
    used = {name for name in used if "apps.manifest" not in name}  # a configuration token
    assert used == {method for need in NEEDS for method in need.methods.split()}


def test_each_method_has_the_scope_that_slack_demands():
    for need in NEEDS:
        for name in need.methods.split():
            demanded = set(filter(None, [METHODS[name].scope]))
            if not demanded and "conversations" in name:  # it depends on the kind
                right = "history" if name.endswith(("history", "replies")) else "read"
                demanded = {f"{kind}:{right}" for kind in ("channels", "groups", "im", "mpim")}
            assert demanded == set(need.scopes.split()), name


def test_the_list_holds_exactly_the_events_that_are_listened_to():
    listened = {
        node.args[0].value
        for node in nodes_of(ROOT / "app.py")
        if isinstance(node, ast.Call)
        and getattr(node.func, "attr", "") == "event"
        and isinstance(node.args[0], ast.Constant)
    }
    assert listened == {event.split(".")[0] for need in NEEDS for event in need.events.split()}


def test_importing_the_package_imports_no_command():
    code = "import sys, src.cli; print([m for m in sys.modules if m.startswith(('src.', 'slack'))])"
    ran = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True)
    assert ran.stdout == "['src.cli']\n"
