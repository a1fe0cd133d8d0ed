"""`lambda-slack-bot manifest`: the Slack app manifest for these settings. It needs no token."""

import argparse
import json
import re
import sys
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from src.cli import PROGRAM, parser_for
from src.cli.settings import load_quietly
from src.config import Settings
from src.slack.api import scopes
from src.slack.inbound import views

MAX_NAME_CHARS = 35
_DESCRIPTION = "Answers questions, reads files, searches the web and draws."
_SHORTCUT = {
    "type": "message",
    "callback_id": views.SHORTCUT,
    "name": "Ask AI · AI에게 묻기",
    "description": "Summarise, translate or ask, privately · 나만 보는 요약, 번역, 질문",
}
_CREATE = """\
1. At https://api.slack.com/apps, choose Create New App > From a manifest, and paste this.
2. Install the app. Set SLACK_BOT_TOKEN to the Bot User OAuth Token (OAuth & Permissions)."""
_FIRST_INSTALL = f"""\
This manifest is for the first install, while there is no request URL.
{_CREATE}
3. Set SLACK_SIGNING_SECRET to the Signing Secret (Basic Information), and deploy.
4. Run this command again with --url and the request URL that the deploy prints."""
_SOCKET_MODE = f"""\
{_CREATE}
3. Set SLACK_APP_TOKEN to an App-Level Token with connections:write (Basic Information).
4. Run `{PROGRAM} serve`."""
_WITH_URL = """\
At https://api.slack.com/apps, paste this into the app's App Manifest page and save.
Verify the request URL if Slack asks, and reinstall the app if the scopes have changed."""


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("manifest")
    delivery = parser.add_mutually_exclusive_group()
    delivery.add_argument("--url", type=_request_url, help="the request URL that the deploy prints")
    delivery.add_argument("--socket-mode", action="store_true", help="for `serve`")
    parser.add_argument(
        "--agent-view", action="store_true", help="declare an agent, which guests cannot use"
    )
    add_name_option(parser)
    options = parser.parse_args(arguments)
    settings = load_quietly()
    steps = _WITH_URL if options.url else _SOCKET_MODE if options.socket_mode else _FIRST_INSTALL
    if options.agent_view and not settings.slack_agent_view:
        settings = replace(settings, slack_agent_view=True)
        steps += "\nSet SLACK_AGENT_VIEW=true as well. Guests cannot use an app in agent view."
    print(json.dumps(manifest(settings, options.name, options.url), indent=2))
    print(steps, file=sys.stderr)
    return 0


def add_name_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--name", type=_name, default="Assistant", help="a new app's name in Slack")


def manifest(settings: Settings, name: str, url: str | None) -> dict[str, Any]:
    """Slack takes events and commands without a URL only in Socket Mode, so that stands in."""
    request_url = {"request_url": url} if url else {}
    command = {
        "command": "/ai",
        "description": "Ask the assistant, or change its settings",
        "usage_hint": "help",
        "should_escape": True,  # or mentions arrive as names, not ids
        **({"url": url} if url else {}),
    }
    agent = {"agent_view": {"agent_description": _DESCRIPTION}}
    handle = "-".join(re.findall(r"[a-z0-9]+", name.lower())) or "assistant"  # Slack wants ASCII
    return {
        "display_information": {"name": name, "description": _DESCRIPTION},
        "features": {
            "bot_user": {"display_name": handle, "always_online": True},
            "app_home": {
                "home_tab_enabled": True,
                "messages_tab_enabled": True,
                "messages_tab_read_only_enabled": False,
            },
            "slash_commands": [command],
            "shortcuts": [_SHORTCUT],
            **(agent if settings.slack_agent_view else {}),
        },
        "oauth_config": {"scopes": {"bot": scopes.scopes(settings)}},
        "settings": {
            "event_subscriptions": {**request_url, "bot_events": scopes.events(settings)},
            "interactivity": {"is_enabled": True, **request_url},
            "socket_mode_enabled": not url,
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }


def merged(current: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """An update replaces the whole manifest, so this keeps the names and additions of its owner."""
    result = dict(current)
    for key, value in wanted.items():
        old = current.get(key)
        if not old:
            if value or key in current:  # Slack leaves out some switches that are off
                result[key] = value
        elif key in ("display_information", "bot_user", "agent_view"):
            continue
        elif key == "slash_commands":  # the bot answers to a command of any name
            address = {k: v for k, v in value[0].items() if k in ("url", "should_escape")}
            result[key] = [command | address for command in old]
        elif key == "shortcuts":
            known = {each["callback_id"] for each in old}
            result[key] = old + [each for each in value if each["callback_id"] not in known]
        elif isinstance(value, dict):
            result[key] = merged(old, value)
        elif isinstance(value, list):
            result[key] = old + [each for each in value if each not in old]
        else:
            result[key] = value
    return result


def _request_url(text: str) -> str:
    if not (found := re.fullmatch(r"(https://[^\s/]+)(/\S*)?", text.strip())):
        raise argparse.ArgumentTypeError("Slack needs an https:// address")
    return f"{found[1]}/slack/events" if found[2] in (None, "/") else found[0]


def _name(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_NAME_CHARS:
        raise argparse.ArgumentTypeError(f"Slack takes 1 to {MAX_NAME_CHARS} characters")
    return text.strip()
