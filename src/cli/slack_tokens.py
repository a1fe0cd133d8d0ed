"""Tries Slack's two tokens. A refusal is a `ConfigError`; an outage stays a `SlackError`."""

import contextlib
from collections.abc import Iterator

from slack_sdk.web import SlackResponse

from src.config import ConfigError, Settings
from src.runtime.deadline import Deadline
from src.slack.api import scopes
from src.slack.api.client import Slack, SlackError

_BOT_TOKEN = "the Bot User OAuth Token (xoxb-...) from the app's OAuth & Permissions page"
_APP_TOKEN = "an App-Level Token (xapp-...) with connections:write, from Basic Information"


def check_bot_token(settings: Settings, deadline: Deadline) -> SlackResponse:
    """Who the token belongs to; its scopes are in the headers."""
    with _refusal_of("SLACK_BOT_TOKEN", _BOT_TOKEN):
        identity = Slack(settings.slack_bot_token, deadline).auth_test()
        if not identity.get("bot_id"):
            raise SlackError("not a bot's token")
        return identity


def missing_scopes(settings: Settings, identity: SlackResponse) -> list[str]:
    granted = identity.headers.get("x-oauth-scopes", "").replace(",", " ").split()
    return [scope for scope in scopes.scopes(settings) if scope not in granted]


def check_app_token(settings: Settings, deadline: Deadline) -> str:
    """An address for one Socket Mode connection."""
    with _refusal_of("SLACK_APP_TOKEN", _APP_TOKEN):
        # Not `apps_connections_open`, which would put the token in the form as well.
        opened = Slack(settings.slack_app_token, deadline).api_call("apps.connections.open")
        return str(opened["url"])


@contextlib.contextmanager
def _refusal_of(setting: str, wanted: str) -> Iterator[None]:
    try:
        yield
    except SlackError as error:
        if error.retryable:
            raise
        raise ConfigError(f"Slack refused {setting} ({error.code}). Set it to {wanted}.") from None
