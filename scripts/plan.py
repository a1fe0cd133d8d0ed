"""From the settings on this machine to what serverless.yml leaves open. Calls nothing."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from scripts.build import PERSONA_FILE
from scripts.options import parse_options
from src.cli.checks import require_known_tools
from src.cli.deployment import SERVICE
from src.config import DECLARATIONS, SECRETS, ConfigError, Settings
from src.images.bedrock import FAMILIES
from src.runtime.environment import parse_settings

Json = dict[str, Any]
MAX_ENVIRONMENT_BYTES = 4096
MAX_SECRET_BYTES = 8192  # of an advanced SSM parameter
# Lambda, serverless.yml and the plugin set the first three, and the bundle holds the persona.
_NOT_PASSED = (
    *("aws_region", "dynamodb_table_name", "sandbox_function_name"),
    *("system_message", "system_message_file"),
)
# The start of an inference profile's id: `us.anthropic.x` routes to the model `anthropic.x`.
_PROFILE = re.compile(r"[a-z-]+\.(?=[a-z0-9-]+\.[a-z])")


def plan(given: Mapping[str, str], secrets_path: str) -> Json:
    """What the plugin lays over serverless.yml. It holds no secret."""
    settings, options = parse_settings(given), parse_options(given)
    table = settings.dynamodb_table_name or f"{SERVICE}-{options.stage}"
    if not re.fullmatch(r"[\w.-]{3,255}", table, re.ASCII):
        raise ConfigError("DYNAMODB_TABLE_NAME must be 3 to 255 letters, digits, _, - and dots.")
    passed = [each.name for each in DECLARATIONS if each.name not in (*SECRETS, *_NOT_PASSED)]
    environment = _those_set(given, passed) | {"SECRETS_PATH": secrets_path}
    if settings.system_message:
        environment["SYSTEM_MESSAGE_FILE"] = PERSONA_FILE
    sandbox = sandbox_name(options.stage)
    endpoint = f"https://{'x' * 10}.execute-api.{settings.aws_region}.amazonaws.com"
    added = {"DYNAMODB_TABLE_NAME": table, "SANDBOX_FUNCTION_NAME": sandbox, "PUBLIC_URL": endpoint}
    _check_size(added | environment)
    return {
        "environment": environment,
        "statements": bedrock_rights(settings),
        "provider": {
            "architecture": options.arch,
            "memorySize": options.memory_mb,
            "logRetentionInDays": options.log_retention_days,
            "tracing": {"lambda": options.xray},
        },
        "parameters": {
            "TableName": table,
            "UseExistingTable": json.dumps(options.use_existing_table),
            "AlarmEmail": options.alarm_email,
        },
    }


def sandbox_name(stage: str) -> str:
    """Of its stack, and of its function."""
    return f"{SERVICE}-{stage}-sandbox"


def secrets(given: Mapping[str, str]) -> dict[str, str]:
    """What goes to SSM. Raises `ConfigError` if the function could not work with it."""
    settings = parse_settings(given)
    settings.require("slack_bot_token", "slack_signing_secret")
    require_deployable(settings)
    found = _those_set(given, list(SECRETS))
    for name, value in found.items():
        if (size := len(value.encode())) > MAX_SECRET_BYTES:
            raise ConfigError(f"{name} has {size:,} bytes, and SSM holds {MAX_SECRET_BYTES:,}.")
    return found


def require_deployable(settings: Settings) -> None:
    settings.require_models()
    require_known_tools(settings)
    is_local = urlsplit(settings.compatible_base_url).hostname in ("localhost", "127.0.0.1", "::1")
    if is_local and any(choice.provider == "compatible" for choice in settings.model_choices):
        raise ConfigError("COMPATIBLE_BASE_URL is on this machine, which Lambda cannot reach.")


def bedrock_rights(settings: Settings) -> list[Json]:
    statements = []
    region = settings.bedrock_region or settings.aws_region
    if models := [each.model for each in settings.model_choices if each.provider == "bedrock"]:
        statements += [
            _allow(["InvokeModelWithResponseStream"], _model_arns(models, region)),
            _allow(["ListFoundationModels", "ListInferenceProfiles"], ["*"]),  # `/ai models`
        ]
    if settings.image_provider == "bedrock":
        models = [settings.image_model] if settings.image_model else list(FAMILIES)
        arns = _model_arns(models, settings.bedrock_image_region)
        statements.append(_allow(["InvokeModel"], arns))
        if not settings.image_model:  # to find a successor to the default
            statements.append(_allow(["ListFoundationModels"], ["*"]))
    if base := settings.knowledge_base_id:
        statements.append(_allow(["Retrieve"], [_arn(region, f"knowledge-base/{base}")]))
    return statements


def _model_arns(models: list[str], region: str) -> list[str]:
    """A call needs the project, the profile, and the model in any region that it is routed to."""
    arns = [_arn(region, "project/*")]
    for model in models:
        if model.startswith("arn:"):  # which models it stands for cannot be told from here
            arns += [model, _arn("*", "foundation-model/*", account="")]
            continue
        if profile := _PROFILE.match(model):
            arns.append(_arn(region, f"inference-profile/{model}"))
        routed = model[profile.end() :] if profile else model
        arns.append(_arn("*", f"foundation-model/{routed}", account=""))
    return arns


def _arn(region: str, resource: str, account: str = "${AWS::AccountId}") -> str:
    return f"arn:${{AWS::Partition}}:bedrock:{region}:{account}:{resource}"


def _allow(actions: list[str], arns: list[str]) -> Json:
    return {
        "Effect": "Allow",
        "Action": [f"bedrock:{action}" for action in actions],
        "Resource": [{"Fn::Sub": arn} if "${" in arn else arn for arn in dict.fromkeys(arns)],
    }


def _those_set(given: Mapping[str, str], names: list[str]) -> dict[str, str]:
    return {name.upper(): text for name in names if (text := given.get(name.upper(), "").strip())}


def _check_size(environment: dict[str, str]) -> None:
    size = len(json.dumps(environment, ensure_ascii=False, separators=(",", ":")).encode())
    if size > MAX_ENVIRONMENT_BYTES:
        longest = max(environment, key=lambda name: len(environment[name].encode()))
        raise ConfigError(
            f"The settings have {size:,} bytes, and Lambda's environment holds "
            f"{MAX_ENVIRONMENT_BYTES:,}. The longest is {longest}."
        )
