"""The manifest methods, which take a configuration token."""

import copy
import json
from urllib.parse import parse_qsl

from tests.stack.slack.limits import Refusal, require
from tests.stack.slack.workspace import APP


class Apps:
    """Make it after the `Slack` that it extends.

    `manifest` is the one app's, once it exists, and `install()` grants its scopes. `calls` holds
    each method's last word, and `faults` maps one to the error that its next call gets.
    """

    TOKEN, SIGNING_SECRET = "xoxe.xoxp-1-loopback", "0123456789abcdef" * 2

    def __init__(self, internet, slack):
        self.manifest, self.calls, self.faults = None, [], {}
        self._slack, self._web_api = slack, internet.hosts["slack.com"]
        internet.hosts["slack.com"] = self._serve

    def install(self):
        self._slack.scopes = set(self.manifest["oauth_config"]["scopes"]["bot"])

    def _serve(self, exchange):
        if not exchange.route.startswith("/api/apps.manifest."):
            return self._web_api(exchange)
        name = exchange.route.rpartition(".")[2]
        self.calls.append(name)
        try:
            token = exchange.headers.get("Authorization", "").removeprefix("Bearer ")
            require(token != self._slack.TOKEN, "not_allowed_token_type")
            require(token == self.TOKEN, "invalid_auth")
            if name in self.faults:
                raise Refusal(self.faults.pop(name))
            body = {"ok": True, **self._run(name, dict(parse_qsl(exchange.body.decode())))}
        except Refusal as refusal:
            body = refusal.body
        return exchange.respond(body)

    def _run(self, name, arguments):
        if name in ("export", "update"):
            require(self.manifest and arguments.get("app_id") == APP, "app_not_found")
        if name == "export":
            return {"manifest": copy.deepcopy(self.manifest)}
        before, manifest = self.manifest, _valid(json.loads(arguments["manifest"]))
        if name == "validate":
            return {"errors": []}
        self.manifest = manifest
        if name == "update":
            changed = before["oauth_config"] != manifest["oauth_config"]
            return {"app_id": APP, "permissions_updated": changed}
        assert name == "create" and not before, "a second app"
        return {"app_id": APP, "credentials": {"signing_secret": self.SIGNING_SECRET}}


def _valid(manifest):
    settings, features = manifest["settings"], manifest["features"]
    addresses = [
        settings["event_subscriptions"].get("request_url"),
        settings["interactivity"].get("request_url"),
        *(command.get("url") for command in features["slash_commands"]),
    ]
    is_reachable = all((each or "").startswith("https://") for each in addresses)
    require(settings.get("socket_mode_enabled") or is_reachable, "invalid_manifest")
    require(0 < len(manifest["display_information"]["name"]) <= 35, "invalid_manifest")
    require(all(len(each["name"]) <= 24 for each in features["shortcuts"]), "invalid_manifest")
    return manifest
