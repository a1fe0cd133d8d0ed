import json

import pytest
from msgspec.structs import replace

from scripts import build, vault
from scripts.options import parse_options
from scripts.plan import plan, secrets
from src.config import SECRETS, ConfigError
from src.runtime.environment import load_settings, parse_settings
from tests.deploy.account import Account
from tests.deploy.checkout import REQUIRED, read_yaml
from tests.stack.aws import REGION

PATH = "/lambda-slack-bot/dev/20270101T000000"


def servers(size):
    return json.dumps({"wiki": {"url": "https://wiki.example.com", "headers": {"K": "k" * size}}})


def test_the_function_gets_the_settings_of_the_machine_that_deployed(internet, monkeypatch):
    account = Account(internet)
    given = REQUIRED | {
        "ALLOWED_CHANNEL_IDS": "C01, dm",
        "ALLOWED_CHANNEL_MESSAGE": '여기서는 "안" 돼요 ${env:HOME}',
        "MCP_SERVERS": servers(5000),
        "MAX_LEN_SLACK": " ",
        "DYNAMODB_TABLE_NAME": "kept-table",
    }
    made = plan(given, PATH)
    vault.write(REGION, PATH, secrets(given))
    table = {"DYNAMODB_TABLE_NAME": made["parameters"]["TableName"]}
    for name, value in (made["environment"] | table).items():
        monkeypatch.setenv(name, value)

    assert load_settings() == replace(parse_settings(given), secrets_path=PATH)
    stored = account.client("ssm").describe_parameters()["Parameters"]
    assert {each["Type"] for each in stored} == {"SecureString"}
    assert [e["Name"] for e in stored if e["Tier"] == "Advanced"] == [f"{PATH}/MCP_SERVERS"]


def test_no_secret_and_no_stray_variable_is_in_the_plan():
    given = {name.upper(): "kept-secret" * 3 for name in SECRETS} | {
        "MCP_SERVERS": '{"wiki": {"url": "https://example.com/kept-secret"}}',
        "AWS_SECRET_ACCESS_KEY": "kept-secret",
        "AWS_REGION": "eu-west-1",
        "SECRETS_PATH": "/elsewhere",
    }
    assert plan(given, PATH)["environment"] == {"SECRETS_PATH": PATH}
    assert "kept-secret" not in json.dumps(plan(given, PATH))


def test_a_long_persona_does_not_count_against_the_environment():
    environment = plan({"SYSTEM_MESSAGE": "가" * 5000}, PATH)["environment"]
    assert environment == {"SECRETS_PATH": PATH, "SYSTEM_MESSAGE_FILE": build.PERSONA_FILE}


def test_the_environment_is_measured_in_bytes():
    plan({"ALLOWED_CHANNEL_MESSAGE": "a" * 1400}, PATH)
    with pytest.raises(ConfigError, match=r"4,096.*ALLOWED_CHANNEL_MESSAGE"):
        plan({"ALLOWED_CHANNEL_MESSAGE": "가" * 1400}, PATH)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"SLACK_SIGNING_SECRET": ""}, "SLACK_SIGNING_SECRET"),
        ({"OPENAI_API_KEY": ""}, "OPENAI_API_KEY"),
        ({"LLM_FALLBACK": "xai:grok"}, "XAI_API_KEY"),
        ({"MCP_SERVERS": servers(9000)}, "MCP_SERVERS has 9,0.. bytes"),
        ({"LLM_FALLBACK": "compatible", "COMPATIBLE_BASE_URL": "http://localhost:1/v1"}, "reach"),
    ],
)
def test_settings_that_cannot_work_are_refused(change, named):
    with pytest.raises(ConfigError, match=named):
        secrets(REQUIRED | change)


@pytest.mark.parametrize(
    "wrong", ["STAGE=a/b", "ARCH=arm", "MEMORY_MB=128", "LOG_RETENTION_DAYS=2", "ALARM_EMAIL=me"]
)
def test_a_wrong_option_is_named(wrong):
    name, value = wrong.split("=")
    with pytest.raises(ConfigError, match=f"{name} must be"):
        parse_options({name: value})


def test_the_defaults_are_those_that_serverless_yml_shows():
    shown = read_yaml("serverless.yml")["provider"]
    for name, value in plan({"ARCH": "", "XRAY": " "}, PATH)["provider"].items():
        assert str(shown[name]).replace("'", "") == json.dumps(value).replace('"', "")


def test_only_older_secrets_of_the_same_stage_are_deleted(internet):
    account = Account(internet)
    kept = [PATH, "/lambda-slack-bot/dev/20280101T000000", "/lambda-slack-bot/dev2/2026"]
    vault.write(REGION, "/lambda-slack-bot/dev/20260101T000000", {f"K{n}": "v" for n in range(12)})
    for path in kept:
        vault.write(REGION, path, {"K": "v"})

    vault.delete(REGION, "dev", older_than=PATH)
    assert set(account.secrets) == {f"{path}/K" for path in kept}
    vault.delete(REGION, "dev")
    assert set(account.secrets) == {f"{kept[2]}/K"}


def test_a_bundle_over_the_limit_is_not_written(tmp_path):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(246 << 20)
    with pytest.raises(ConfigError, match="246 MiB"):
        build.pack(tmp_path, tmp_path / "app.zip")
    assert not (tmp_path / "app.zip").exists()
