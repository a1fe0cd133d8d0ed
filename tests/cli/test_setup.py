"""`make setup`, `setup` and `doctor` on a deploy. osls itself is in tests/deploy."""

import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from dotenv import dotenv_values

import app
from scripts import setup
from src import cli
from src.config import ConfigError
from src.jobs import lambda_queue
from src.jobs.services import Services
from src.runtime.environment import parse_settings
from tests.deploy.account import REQUEST_URL, Account
from tests.stack import aws
from tests.stack.fleet import ROOT
from tests.stack.models import Say
from tests.stack.sandbox import FUNCTION as SANDBOX
from tests.stack.slack import APP, Slack
from tests.stack.slack.apps import Apps
from tests.stack.socket_mode import SocketMode
from tests.stack.world import World

KEY = "sk-stand-in-key"
FIRST_RUN = ["y", "", KEY, Apps.TOKEN, Slack.TOKEN]  # the account, the provider, three pastes


class Person:
    """At a terminal with nothing set. An answer may be a function, for a step in the browser."""

    def __init__(self, world, capsys, monkeypatch):
        self.world, self._capsys, self._monkeypatch = world, capsys, monkeypatch
        self.account, self.apps = Account(world.internet), Apps(world.internet, world.slack)
        SocketMode(world.internet)
        world.internet.hosts["api.example.com"] = self._serve_function
        world.models.script = lambda prompt: Say(calls=[("ping", {})])
        ours = world.environment.keys() - world.internet.environment.keys()
        self.shell = {name: value for name, value in os.environ.items() if name not in ours}
        self.deploys, self.deploy_fails = [], False

    def run(self, command, *answers):
        left = list(answers)

        class Keyboard(io.StringIO):
            def readline(self):
                if not left:
                    return ""
                answer = left.pop(0)
                return f"{(answer() if callable(answer) else answer) or ''}\n"

        os.environ.clear()
        os.environ.update(self.shell)
        self._monkeypatch.setattr(sys, "stdin", Keyboard())
        is_make = command == "make setup"
        code = setup.main([], self._deploy) if is_make else cli.main([command], None)
        printed = "".join(self._capsys.readouterr())
        assert not left, printed
        return code, printed

    def _deploy(self, settings, identity):
        if self.deploy_fails:
            raise ConfigError("The deploy failed.")
        self.deploys.append(settings)
        self.account.pretend_deployed()
        return REQUEST_URL

    def _serve_function(self, exchange):
        bolt = app.listen(Services(self.deploys[-1], None, None, 1))
        event = {"body": exchange.body.decode(), "headers": dict(exchange.headers)}
        answer = lambda_queue.respond(bolt, event)
        exchange.respond(answer["body"], answer["statusCode"])


@pytest.fixture
def person(internet, capsys, monkeypatch):
    with World(internet) as world:
        yield Person(world, capsys, monkeypatch)


@pytest.fixture
def deployed(person):
    code, printed = person.run("make setup", *FIRST_RUN)
    assert code == 0, printed
    return person


def line(name, printed):
    return re.search(rf"(?m)^(\w+) +{name}  +(.*)", printed).expand(r"\1 \2")


def test_three_pastes_lead_to_a_bot_that_accepts_a_signed_request(person):
    person.account.concurrency = 10
    code, printed = person.run("make setup", *FIRST_RUN)
    assert code == 0, printed
    assert printed.startswith(f"AWS account {aws.ACCOUNT} in us-east-1")
    assert re.search("accepts a signed request.*\nDone", printed)
    assert line("aws concurrency", printed).startswith("warn The account may run only 10")
    assert line("aws alarms", printed).startswith("warn Nobody receives")
    assert line("aws sandbox", printed).startswith("ok")
    assert json.dumps(person.apps.manifest).count(REQUEST_URL) == 3
    assert not person.apps.manifest["settings"]["socket_mode_enabled"]
    assert dotenv_values(".env.local") == {
        "LLM_PROVIDER": "openai",
        "OPENAI_API_KEY": KEY,
        "SLACK_APP_ID": APP,
        "SLACK_SIGNING_SECRET": Apps.SIGNING_SECRET,
        "SLACK_BOT_TOKEN": Slack.TOKEN,
    }
    assert Path(".env.local").stat().st_mode & 0o777 == 0o600
    assert not [each for each in [*FIRST_RUN[2:], Apps.SIGNING_SECRET] if each in printed]


def test_each_wrong_value_is_asked_for_again_and_never_kept(person):
    refusals = [Say(error=(401, "Bad key sk-mistaken-key"))]
    person.world.models.script = lambda _: refusals.pop() if refusals else Say(calls=[("ping", {})])
    keys, tokens = (
        ["sk-mistaken-key", "키", KEY],
        [Slack.TOKEN, Apps.TOKEN, "xoxb-...", Slack.TOKEN],
    )
    code, printed = person.run("make setup", "y", "gpt", "OpenAI", *keys, *tokens)
    assert code == 0, printed
    for words in ("Check OPENAI_API_KEY", "not_allowed_token_type", "refused SLACK_BOT_TOKEN"):
        assert words in printed
    assert "mistaken" not in printed + Path(".env.local").read_text()


def test_it_goes_on_after_each_failure_with_the_one_app(person):
    assert person.run("make setup", *FIRST_RUN[:-1])[0] == 2  # left before the install
    person.deploy_fails = True
    assert person.run("make setup", "y", Apps.TOKEN, Slack.TOKEN)[0] == 2
    person.deploy_fails, person.apps.faults = False, {"update": "failed_adding_collaborator"}
    code, printed = person.run("make setup", "y", Apps.TOKEN)
    assert code == 2 and "Run this again" in printed
    assert person.run("make setup", "y", Apps.TOKEN)[0] == 0
    assert person.apps.calls.count("create") == 1
    assert REQUEST_URL in json.dumps(person.apps.manifest)


def test_without_a_configuration_token_a_link_fills_in_the_form(person):
    answers = ["y", "", KEY, "", Slack.TOKEN, "your-secret", Apps.SIGNING_SECRET, ""]
    code, printed = person.run("make setup", *answers)
    assert code == 0, printed
    form = json.loads(unquote(re.search(r"new_app=1&manifest_json=(\S+)", printed)[1]))
    assert "chat:write" in form["oauth_config"]["scopes"]["bot"]
    assert f'"request_url": "{REQUEST_URL}"' in printed and f"{APP}/app-manifest" in printed
    assert not person.apps.calls


def test_an_upgrade_updates_the_manifest_keeps_the_owners_changes_and_asks_to_reinstall(deployed):
    apps = deployed.apps
    assert "Reinstall" not in deployed.run("make setup", "y", Apps.TOKEN)[1]
    assert apps.calls.count("update") == 1
    scopes = apps.manifest["oauth_config"]["scopes"]["bot"]
    scopes[scopes.index("usergroups:read")] = "chat:write.public"
    apps.manifest["display_information"]["name"] = "비서"
    apps.manifest["features"]["slash_commands"][0]["command"] = "/ask"
    apps.install()

    code, printed = deployed.run("make setup", "y", Apps.TOKEN, apps.install)
    assert code == 0 and "new permissions: usergroups:read" in printed
    assert {"usergroups:read", "chat:write.public"} <= deployed.world.slack.scopes
    assert apps.manifest["display_information"]["name"] == "비서"
    assert [each["command"] for each in apps.manifest["features"]["slash_commands"]] == ["/ask"]


def test_a_file_that_was_filled_in_by_hand_is_used_and_keeps_its_lines(person):
    text = f"# 메모\nOPENAI_API_KEY={KEY}\nSLACK_BOT_TOKEN=xoxb-your-token\nMAX_LEN_SLACK=2000"
    Path(".env.local").write_text(text, encoding="utf-16")
    code, printed = person.run("make setup", "y", Apps.TOKEN, "y", Slack.TOKEN)
    assert code == 0, printed
    assert Path(".env.local").read_text("utf-8").startswith("# 메모\n")
    assert parse_settings(dotenv_values(".env.local")) == person.deploys[-1]
    assert person.deploys[-1].max_len_slack == 2000


def test_nothing_is_changed_without_a_yes_or_in_another_programs_stack(person):
    assert person.run("make setup", "")[0] == 2
    person.account.pretend_deployed()
    person.account.tables[aws.NAME] = "ConversationTable"
    code, printed = person.run("make setup")
    assert code == 2 and "would delete its table" in printed
    assert not (person.deploys or person.apps.calls or Path(".env.local").exists())


def test_setup_for_serve_needs_no_aws(person):
    code, printed = person.run("setup", *FIRST_RUN[1:], "xapp-wrong", SocketMode.TOKEN)
    assert code == 0, printed
    assert person.apps.manifest["settings"]["socket_mode_enabled"]
    assert dotenv_values(".env.local")["SLACK_APP_TOKEN"] == SocketMode.TOKEN
    assert not person.account.calls and "update" not in person.apps.calls


def test_setup_for_serve_asks_before_it_takes_the_events_from_lambda(deployed):
    code, printed = deployed.run("setup", Apps.TOKEN, "n")
    assert code == 2 and REQUEST_URL in printed
    assert not deployed.apps.manifest["settings"]["socket_mode_enabled"]


def test_a_model_that_lambda_cannot_reach_is_refused_before_the_app_is_made(person):
    person.world.internet.hosts["localhost"] = person.world.internet.hosts["llm.example.com"]
    address = f"http://localhost:{person.world.internet.server_port}/v1"
    person.shell["LLM_MODEL"] = "small"
    code, printed = person.run("make setup", "y", "compatible", address)
    assert code == 2 and "Lambda cannot reach" in printed and not person.apps.calls


def test_bedrock_without_the_use_case_form_is_explained(person):
    said = {"message": "Model use case details have not been submitted for this account."}
    kind = {"x-amzn-ErrorType": "ResourceNotFoundException"}
    hosts = person.world.internet.hosts
    for pattern in [each for each in hosts if each.startswith("bedrock-runtime")]:
        hosts[pattern] = lambda exchange: exchange.respond(said, 404, kind)
    code, printed = person.run("make setup", "y", "bedrock")
    assert code == 2 and "Anthropic's use-case form" in printed


def test_doctor_finds_each_hole_in_the_sandbox_and_a_changed_secret(deployed):
    account = deployed.account
    deployed.shell["DISABLED_TOOLS"] = "search_web"
    account.subscriptions = ["arn:aws:sns:confirmed"]
    assert "warn" not in deployed.run("doctor")[1]
    account.subscriptions = ["PendingConfirmation"]
    account.network = {"dns": "true", "gateway": "igw-1", "egress": "0.0.0.0/0", "vpce": "vpce-1"}
    del account.functions[SANDBOX]["TenancyConfig"]
    account.client("iam").delete_role_policy(RoleName="sandbox", PolicyName="only")
    deployed.shell["SLACK_SIGNING_SECRET"] = "f" * 32

    code, printed = deployed.run("doctor")
    assert code == 1 and "link in AWS's e-mail" in line("aws alarms", printed)
    assert "another SLACK_SIGNING_SECRET" in line("aws request", printed)
    for gap in ("resolves names", "route out", "endpoint", "traffic out", "role", "share its"):
        assert gap in line("aws sandbox", printed)


def test_doctor_after_a_failed_first_deploy_names_that_one_fault(deployed):
    deployed.shell["DISABLED_TOOLS"] = "search_web"
    deployed.account.functions, deployed.account.tables = {}, {}
    code, printed = deployed.run("doctor")
    assert code == 1 and printed.count("FAIL") == 1 and "Deploy again" in line("aws", printed)


def test_the_profile_is_the_one_identity_whatever_keys_the_shell_has(internet, tmp_path):
    account = Account(internet)
    Path(".env.local").write_text("AWS_PROFILE=login\n")
    variables = os.environ | account.log_in(tmp_path) | {"PYTHONPATH": str(ROOT), "REPO_ID": "1"}
    command = [sys.executable, "-m", "scripts.role", "example/bot"]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.stdout.startswith(f"AWS account {aws.ACCOUNT}"), done.stderr
    assert account.keys == {"oflogin"} and "iam:CreateRole" in account.calls
