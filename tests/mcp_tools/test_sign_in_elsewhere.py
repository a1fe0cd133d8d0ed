"""Signing in under `serve` and in the terminal, the stored tokens' key, and the settings."""

import json
import re
import socket
import sys
import webbrowser

import pytest
from msgspec.structs import replace

from src import mcp
from src.cli import ask
from src.cli.sign_in import serve_pages
from src.config import ConfigError
from src.mcp.links import Links
from src.mcp.vault import TOKENS, Account
from src.runtime.deadline import Deadline
from src.runtime.environment import parse_settings
from src.tools.registry import ToolError
from tests.mcp_tools.test_sign_in import DONE, my_issues
from tests.stack.fleet import ROOT
from tests.stack.oauth_server import Browser, Tracker
from tests.stack.world import World


@pytest.fixture
def tracker():
    with Tracker() as tracker:
        yield tracker


def settings_for(server, **more):
    given = {"MCP_SERVERS": json.dumps({"tracker": server}), "SLACK_APP_TOKEN": "xapp-1"}
    return parse_settings(given | more)


def test_the_server_under_serve(tracker, table):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    settings = settings_for(tracker.config(), PUBLIC_URL=f"http://{address}/bot/")
    links = Links(settings, table, "U01")
    with serve_pages(settings, table, address) as server:
        with pytest.raises(ConfigError, match="--listen"):
            serve_pages(settings, table, address)
        browser = Browser().sign_in(links.make("tracker", "job", "<김>", "ko"), "kim")
        server.shutdown()
    account = Account(settings, table, "U01", "tracker")
    assert "&lt;김&gt;" in browser.text and not account.is_connected()
    assert links.confirm(f" {browser.code[:3]} {browser.code[3:]}", "job")
    assert account.is_connected()


def test_the_terminal_opens_a_browser(internet, tracker, tmp_path, monkeypatch, capsys):
    servers = {"tracker": tracker.config(no_approval=["my-issues"])}
    local = dict.fromkeys(["AWS_LAMBDA_FUNCTION_NAME", "SLACK_SIGNING_SECRET"], "")
    monkeypatch.setattr(webbrowser, "open", lambda url: Browser().open(url).consent("kim"))
    with World(internet, MCP_SERVERS=servers, XDG_DATA_HOME=tmp_path, **local) as world:
        world.models.script = my_issues
        ask.main(["My issues?"])
        assert "/connect tracker" in capsys.readouterr().err and not tracker.issued
        monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
        for _ in range(2):
            assert ask.main(["My issues?"]) == 0
            assert f"{DONE} kim" in capsys.readouterr().out
    assert len(tracker.issued) == 2
    assert next(tmp_path.rglob("sign-in.key")).stat().st_mode & 0o077 == 0


def test_tokens_open_only_with_the_key_and_for_their_owner(table):
    server = {"url": "https://tracker.example.com/mcp", "oauth": True}
    account = Account(settings_for(server), table, "U01", "tracker")
    assert account.swap(TOKENS, None, "secret", None) and not account.swap(TOKENS, None, "x", None)
    other = replace(account, user="U02")
    stored = table.read(f"oauth#{account.id} tokens")
    assert table.write(replace(stored, id=f"oauth#{other.id} tokens"), None)
    assert not other.is_connected()

    def under(**given):
        return replace(account, settings=settings_for(server, **given))

    assert not under(SLACK_APP_TOKEN="xapp-2").is_connected()
    assert under(SIGN_IN_KEY="k" * 32).swap(TOKENS, "secret", "refreshed", None)
    assert under(SIGN_IN_KEY="k" * 32, SLACK_APP_TOKEN="xapp-2").get(TOKENS) == "refreshed"


def test_confirming_again_brings_no_spent_token_back(table):
    settings = settings_for({"url": "https://tracker.example.com/mcp", "oauth": True})
    own = Account(settings, table, "U01", "tracker")
    begun = replace(own, link="link")
    begun.swap(TOKENS, None, "first", None)
    begun.confirm()
    assert own.swap(TOKENS, "first", "second", None)
    begun.swap(TOKENS, None, "first", None)  # as if a crash had kept it from being erased
    begun.confirm()
    assert own.get(TOKENS) == "second"


def test_doctor_says_what_to_register(tracker, table):
    said = mcp.check(settings_for(tracker.config()), table, "tracker", Deadline(60))
    assert tracker.origin in said
    refusal = r"PUBLIC_URL/oauth/\w{32}/callback"
    with Tracker(registers=False) as closed, pytest.raises(ToolError, match=refusal):
        mcp.check(settings_for(closed.config()), table, "tracker", Deadline(60))


def test_the_settings_in_the_docs_are_valid_and_a_secret_needs_its_issuer():
    example = re.search(r"```json\n(.*?)```", (ROOT / "docs" / "sign-in.md").read_text(), re.S)[1]
    settings = parse_settings({"MCP_SERVERS": example})
    assert len(settings.mcp_servers) == 5 and "YOUR-SECRET" in settings.secrets
    with pytest.raises(ConfigError, match="issuer"):
        settings_for({"url": "https://a.example.com", "oauth": {"client_id": "id"}})
