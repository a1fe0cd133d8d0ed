"""Creates and updates the Slack app: with a configuration token, or by saying what to do."""

import json
import os
from typing import Any
from urllib.parse import quote

from src.cli.checks import Fault
from src.cli.manifest import manifest, merged
from src.cli.screen import agrees
from src.cli.setup_questions import Answers, ask, ask_secret
from src.cli.slack_tokens import check_bot_token, missing_scopes
from src.config import ConfigError, Settings
from src.runtime.deadline import Deadline
from src.slack.api.client import Slack, SlackError

APPS = "https://api.slack.com/apps"
_SECONDS = 150  # Slack may allow only one change of a manifest a minute
_TOKEN_QUESTION = "Paste its Access Token, or press Enter to work in Slack's pages instead"


class SlackApp:
    def __init__(self, answers: Answers, name: str) -> None:
        self._answers, self._name = answers, name
        self._id = os.environ.get("SLACK_APP_ID", "").strip()
        self._token = self._configuration_token()

    def page(self, name: str) -> str:
        return f"{APPS}/{self._id}/{name}" if self._id else APPS

    def install(self) -> None:
        """Afterwards there is an app, and its bot token works."""
        if not (self._id or self._bot_token_works()):
            self._create()
        question = f"Install the app at {self.page('oauth')}, and paste its Bot User OAuth Token"
        self._answers.obtain("SLACK_BOT_TOKEN", question, self._check_bot_token)
        if self._id != os.environ.get("SLACK_APP_ID"):
            self._answers.keep({"SLACK_APP_ID": self._id})

    def update(self, url: str | None) -> None:
        """Give the app what this version needs. Without a URL, it uses Socket Mode."""
        wanted = manifest(self._answers.settings, self._name, url)
        if not self._token:
            print(json.dumps(wanted, ensure_ascii=False))
            ask(f"Unless it is there, save this at {self.page('app-manifest')}. Then press Enter")
        else:
            current = self._slack().apps_manifest_export(app_id=self._id)["manifest"]
            if (wanted := merged(current, wanted)) != current:
                _confirm_move(current, url)
                self._slack().apps_manifest_update(app_id=self._id, manifest=wanted)
            print("The app's manifest is up to date.")
        if missing := self._missing_scopes():
            print(f"The app needs new permissions: {', '.join(missing)}.")
            ask(f"Reinstall it at {self.page('oauth')}. Then press Enter")
            question = "Paste the new Bot User OAuth Token"
            self._answers.obtain("SLACK_BOT_TOKEN", question, self._check_bot_token)

    def _configuration_token(self) -> str:
        sample = manifest(self._answers.settings, self._name, None)
        print(f'At {APPS}, generate one of "Your App Configuration Tokens". It is not stored.')
        while token := ask_secret(_TOKEN_QUESTION):
            try:
                Slack(token, Deadline(_SECONDS)).apps_manifest_validate(manifest=sample)
                return token
            except SlackError as error:
                if error.code == "invalid_manifest":
                    print("Slack refused the manifest. Its pages will say why.")
                    break
                if error.retryable:
                    raise
                print(f"Slack refused it ({error.code}). It starts with xoxe., and lasts 12 hours.")
        return ""

    def _create(self) -> None:
        first = manifest(self._answers.settings, self._name, None)
        if not self._token:
            form = quote(json.dumps(first, separators=(",", ":")), safe="")
            print(f"Create the app with this link:\n{APPS}?new_app=1&manifest_json={form}")
            return
        try:  # once only: a second try could make a second app
            made = self._slack().with_patience(0).apps_manifest_create(manifest=first)
        except SlackError as error:
            if not error.in_doubt:
                raise
            raise ConfigError(
                f"Slack did not answer. If {APPS} lists the new app, delete it. Run this again."
            ) from None
        self._id, secret = made["app_id"], made["credentials"]["signing_secret"]
        self._answers.keep({"SLACK_APP_ID": self._id, "SLACK_SIGNING_SECRET": secret})
        print(f"Created the Slack app {self._name}.")

    def _bot_token_works(self) -> bool:
        if not self._answers.settings.slack_bot_token:
            return False
        try:
            self._check_bot_token(self._answers.settings)
        except ConfigError:
            return not agrees("Slack refuses your SLACK_BOT_TOKEN. Create a new app? [y/N] ")
        return True

    def _check_bot_token(self, settings: Settings) -> str:
        deadline = Deadline(_SECONDS)
        identity = check_bot_token(settings, deadline)
        bot = Slack(settings.slack_bot_token, deadline).bots_info(bot=identity["bot_id"])["bot"]
        if self._id and bot["app_id"] != self._id:
            raise Fault(f"That token is of the app {bot['app_id']}; SLACK_APP_ID is {self._id}.")
        self._id = bot["app_id"]
        return f"The bot is @{identity['user']} in {identity['team']}."

    def _missing_scopes(self) -> list[str]:
        settings = self._answers.settings
        return missing_scopes(settings, check_bot_token(settings, Deadline(_SECONDS)))

    def _slack(self) -> Slack:
        return Slack(self._token, Deadline(_SECONDS)).persistently()


def _confirm_move(current: dict[str, Any], url: str | None) -> None:
    """An app sends its events to one place, so whatever gets them now would fall silent."""
    settings = current.get("settings", {})
    now = settings.get("event_subscriptions", {}).get("request_url")
    if settings.get("socket_mode_enabled") or now in (None, url):
        return
    if not agrees(f"The app's events go to {now}. Move them to {url or 'Socket Mode'}? [y/N] "):
        raise ConfigError("The Slack app was left as it is.")
