import os
import string
from pathlib import Path

import pytest

from src.config import ConfigError, ModelChoice, Settings
from src.notices import CATALOGUE
from src.runtime.environment import load_settings, parse_settings


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("LLM_PROVIDER", ' "Bedrock" ', "bedrock"),
        ("RESPONSE_LANGUAGE", "“EN”", "en"),
        ("LOG_LEVEL", "debug", "DEBUG"),
        ("SLACK_AGENT_VIEW", "Yes", True),
        ("MAX_LEN_SLACK", "   ", 3000),
        ("DAILY_TOKEN_LIMIT", "1,500,000", 1_500_000),
        ("DEFAULT_TOP_P", "0.5", 0.5),
        ("ALLOWED_CHANNEL_IDS", '"c01", "DM" ,G02,', ("C01", "dm", "G02")),
        ("ALLOWED_USER_IDS", "UABCDEFGH", ("UABCDEFGH",)),
        ("DEFAULT_TIMEZONE", "europe/london", "Europe/London"),
        ("DEFAULT_TIMEZONE", "Mars/Olympus", "Asia/Seoul"),
        ("SYSTEM_MESSAGE", '"Be" brief, "please"', '"Be" brief, "please"'),
        ("REACTION_PROMPTS", """'{"eyes": "요약"}'""", {"eyes": "요약"}),
    ],
)
def test_values_as_people_type_them(name, typed, value):
    assert getattr(parse_settings({name: typed}), name.lower()) == value


@pytest.mark.parametrize(
    ("name", "typed", "accepts"),
    [
        ("LLM_PROVIDER", "claude", "one of bedrock, compatible"),
        ("MAX_LEN_SLACK", "499", "at least 500"),
        ("MAX_OUTPUT_TOKENS", "many", "at least 256"),
        ("DEFAULT_TEMPERATURE", "3", "from 0 to 2"),
        ("SLACK_AGENT_VIEW", "maybe", "true or false"),
        ("ALLOWED_CHANNEL_IDS", "#general", "Slack ids"),
        ("ALLOWED_CHANNEL_IDS", "general", "Slack ids"),
        ("ALLOWED_USER_IDS", ",", "Slack ids"),
        ("ALLOWED_USER_IDS", "dm", "Slack ids"),
        ("LLM_FALLBACK", "gpt-6-luna", "provider:model"),
        ("OPENAI_BASE_URL", "gateway.example.com", "https://"),
        ("MCP_SERVERS", '{"wiki": {"headers": {"a": "hunter2"}}}', "field `url`"),
        ("SYSTEM_MESSAGE_FILE", "missing.txt", "readable text file"),
    ],
)
def test_a_wrong_value_names_the_variable_and_what_it_accepts(name, typed, accepts):
    with pytest.raises(ConfigError, match=f"{name} must .*{accepts}") as raised:
        parse_settings({name: typed})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp949"])
def test_the_env_file_as_editors_save_it_and_the_environment_wins(encoding):
    lines = ["SYSTEM_MESSAGE=회의는 3시", "export MAX_LEN_SLACK = '900'", "LLM_MODEL=from-file", ""]
    Path(".env.local").write_bytes("\r\n".join(lines).encode(encoding))
    os.environ |= {"LLM_MODEL": "from-environment", "MAX_LEN_SLACK": ""}
    settings = load_settings()
    assert (settings.system_message, settings.max_len_slack) == ("회의는 3시", 900)
    assert settings.llm_model == "from-environment"


def test_a_broken_line_in_the_env_file_is_not_skipped():
    Path(".env.local").write_text("LLM_MODEL=a\nALLOWED_USER_IDS: U01\n")
    with pytest.raises(ConfigError, match="line 2"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "meant"),
    [
        ("ALLOWED_CHANNEL_ID", "C01", "ALLOWED_CHANNEL_IDS"),
        ("allowed_channel_ids", "C01", "ALLOWED_CHANNEL_IDS"),
        ("ALLOWED_CHANNELS", "general", "ALLOWED_CHANNEL_IDS"),
        ("ALLOWED-USER-IDS ", "U01", "ALLOWED_USER_IDS"),
        ("ALLOWED_USER_IDS:", "U01", "ALLOWED_USER_IDS"),
        ("ALOWED_USRE_IDS", "U01", "ALLOWED_USER_IDS"),
        ("SLACK_USER_ALLOWLIST", "U0123ABCD", "ALLOWED_USER_IDS"),
        ("CHANNEL_WHITELIST", "dm,C0123ABCD", "ALLOWED_CHANNEL_IDS"),
        ("ADMIN_USER_ID", "U01", "ADMIN_USER_IDS"),
        ("DISABLE_TOOLS", "python_exec", "DISABLED_TOOLS"),
        ("LLM_MODEL", "small ALLOWED_USER_IDS=U01", "ALLOWED_USER_IDS"),
    ],
)
def test_a_mistyped_restriction_is_refused_and_the_setting_named(name, value, meant):
    with pytest.raises(ConfigError, match=meant):
        parse_settings({name: value})


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("ALLOWED_CHANNEL_ID=C01", "Did you mean ALLOWED_CHANNEL_IDS"),
        ("llm_model=small", "Did you mean LLM_MODEL"),
        ("ALLOWED_USER_IDS:U01", "line 1: .*setting is ALLOWED_USER_IDS"),
        ("\n\nexport ALLOWED_USER_IDS: U01", "line 3: .*setting is ALLOWED_USER_IDS"),
        ("ALLOWED_USER_IDS U01", ".*setting is ALLOWED_USER_IDS"),
        ("ALLOWED_USER_IDS=\nU01,U02", "line 2: .*setting is ALLOWED_USER_IDS"),
        ("ALLOWED_USER_IDS=U01,\n  U02", "line 2: .*setting is ALLOWED_USER_IDS"),
        ("ALLOWED_USER_IDS\n=U01", ".*setting is ALLOWED_USER_IDS"),
        ("ALLOWED_CHANNEL_IDS= #general", "ALLOWED_CHANNEL_IDS"),
        ('SYSTEM_MESSAGE="Hi\nALLOWED_USER_IDS=U01\nBOT_CURSOR=x"', "ALLOWED_USER_IDS"),
    ],
)
def test_a_slip_in_the_env_file_is_refused_and_the_setting_named(text, said):
    Path(".env.local").write_text(text + "\n")
    with pytest.raises(ConfigError, match=said):
        load_settings()


def test_other_programs_variables_are_left_alone():
    others = """
    ALLOWED_HOSTS=a.example ALLOWED_ORIGINS=* ALLOWED_IPS=10.0.0.1 ADMIN_USER=root ADMIN_USER_ID=1
    ALLOWED_USER_AGENTS=curl ALLOWED_CHAT_IDS=12 DISCORD_ALLOWED_USER_IDS=1234
    SLACK_CHANNEL_ID=C0123ABCD SLACK_USER_ID=U0123ABCD USER=kim USER_ID=1000 CHANNEL=stable
    ACTIONS_ALLOW_UNSECURE_COMMANDS=true COMPOSER_ALLOW_SUPERUSER=1 RUNNER_TOOL_CACHE=/opt/tools
    AWS_DEFAULT_REGION=us-east-1 AWS_LAMBDA_LOG_GROUP_NAME=group OPENAI_ADMIN_KEY=k GROQ_API_KEY=k
    OPENAI_ORG_ID=o STAGE=dev ALLOWED_CHANNEL_ID= LOG_RETENTION_DAYS=7
    """
    Path(".env.local").write_text("\n".join([*others.split(), "ALLOWED_USER_IDS= # everyone"]))
    assert load_settings().allowed_user_ids == ()
    assert parse_settings({"ALLOWED_USERS": "kim", "ALLOWED_USER_IDS": "U01"}).allowed_user_ids


def test_one_key_is_enough_to_choose_the_provider():
    assert parse_settings({"XAI_API_KEY": "k"}).model == ModelChoice("xai", "grok-4.3")
    assert parse_settings({"XAI_API_KEY": "k", "OPENAI_API_KEY": "k"}).llm_provider == "openai"
    with pytest.raises(ConfigError, match="GEMINI_API_KEY"):
        parse_settings({"OPENAI_API_KEY": "k", "LLM_FALLBACK": "Gemini:x"}).require_models()


def test_a_model_id_may_hold_colons():
    assert ModelChoice.parse("bedrock:nova-v1:0", "xai") == ModelChoice("bedrock", "nova-v1:0")
    assert ModelChoice.parse("llama3:8b", "compatible") == ModelChoice("compatible", "llama3:8b")


def test_settings_do_not_print_their_secrets():
    assert "sk-1" not in repr(Settings(openai_api_key="sk-1"))


def test_every_notice_is_in_both_languages_with_no_field_of_its_own_in_korean():
    def fields(text):
        return {name for _, name, _, _ in string.Formatter().parse(text) if name}

    assert [
        key for key, (en, ko) in CATALOGUE.items() if not (en and ko and fields(ko) <= fields(en))
    ] == []
