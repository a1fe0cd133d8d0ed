"""No slip in a deploy opens the bot to everyone."""

import json
import os
from pathlib import Path

import pytest

from scripts import allowlists, deploy
from src.config import SECRETS, ConfigError
from src.runtime.environment import parse_settings
from tests.deploy.account import Account
from tests.deploy.checkout import REQUIRED, read_yaml
from tests.stack.aws import NAME, REGION


@pytest.mark.parametrize(
    ("name", "value", "meant"),
    [
        ("ALLOWED_CHANNEL_ID", "C0123ABCD", "ALLOWED_CHANNEL_IDS"),
        ("ALLOWED_CHANEL_IDS", "general", "ALLOWED_CHANNEL_IDS"),
        ("CHANNEL_ALLOWLIST", "dm,C0123ABCD", "ALLOWED_CHANNEL_IDS"),
        ("ALOWED_USRE_IDS", "U0123ABCD", "ALLOWED_USER_IDS"),
        ("ADMIN_USER_ID", "U0123ABCD", "ADMIN_USER_IDS"),
        ("DISABLE_TOOLS", "python_exec", "DISABLED_TOOLS"),
    ],
)
def test_a_mistyped_variable_on_github_stops_the_deploy(internet, name, value, meant):
    account = Account(internet)
    os.environ.update(REQUIRED, REPOSITORY_VARIABLES=json.dumps({"NODE": "22", name: value}))
    with pytest.raises(SystemExit, match=f"{name} is not a setting. Did you mean {meant}"):
        deploy.main([])
    assert not account.calls


def test_a_mistyped_tool_name_stops_the_deploy():
    os.environ.update(REQUIRED, DISABLED_TOOLS="python-exec")
    with pytest.raises(SystemExit, match="names no tool: python-exec"):
        deploy.main([])


@pytest.mark.parametrize(
    ("line", "meant"), [("stage=prod", "STAGE"), ("ALARM_MAIL=a@b", "ALARM_E")]
)
def test_a_mistyped_deploy_option_stops_the_deploy(line, meant):
    Path(".env.local").write_text(f"AWS_PROFILE=work\n{line}\n")
    with pytest.raises(SystemExit, match=f"Did you mean {meant}"):
        deploy.main([])


def test_the_workflow_passes_every_variable_unless_a_key_is_among_them():
    step = read_yaml(".github/workflows/push-main.yml")["jobs"]["deploy"]["steps"][-1]
    condition, _, choice = step["env"]["REPOSITORY_VARIABLES"].partition(" && ")
    assert all(f"vars.{name.upper()}" in condition for name in SECRETS)
    assert choice == "'withheld' || toJSON(vars) }}"
    with pytest.raises(ConfigError, match="gh secret set"):
        allowlists.check_github_variables({"REPOSITORY_VARIABLES": "withheld"})


@pytest.mark.parametrize("name", ["ALLOWED_CHANNEL_IDS", "ALLOWED_USER_IDS"])
def test_a_deployed_allowlist_is_lifted_only_by_a_star(internet, name):
    account = Account(internet)
    deploy.check_stack(NAME, REGION)  # nothing is there yet
    account.pretend_deployed(**{name: "C01" if "CHANNEL" in name else "U01"})
    with pytest.raises(ConfigError, match=f"The deployed bot has {name}"):
        deploy.check_stack(NAME, REGION)

    os.environ[name] = "*"
    deploy.check_stack(NAME, REGION)
    assert parse_settings(os.environ) == parse_settings({})
    account.pretend_deployed(**{name: os.environ.pop(name)})
    deploy.check_stack(NAME, REGION)


def test_a_deploy_says_who_may_use_the_bot():
    assert allowlists.describe(parse_settings({})).startswith("Everyone in the workspace")
    words = allowlists.describe(parse_settings({"ALLOWED_USER_IDS": "U01"}))
    assert words.startswith("Only listed people") and "any channel" in words and "U01" not in words
