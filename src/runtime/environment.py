"""Reads the settings as people type them, from the environment, `.env.local` and SSM."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import inspect as kinds

from src.config import DECLARATIONS, MODEL_LIMITS, PROVIDERS, ConfigError, Declaration, Settings
from src.core.text import SWITCHES, decode, unquoted
from src.runtime import log, net
from src.runtime.misspelling import ALLOWLISTS, RESTRICTIONS, SETTINGS, check_names, nearest

ENV_FILE = Path(".env.local")


def load_settings() -> Settings:
    """The real environment wins over `.env.local`, which wins over SSM."""
    found = read_env_file()
    check_names(found, SETTINGS, {**os.environ, **found})
    # Into the environment, so that the AWS SDK sees `AWS_PROFILE` and the like too.
    os.environ.update({k: v for k, v in found.items() if not os.environ.get(k, "").strip()})
    values = dict(os.environ)
    if path := unquoted(values.get("SECRETS_PATH", "")):
        region = values.get("AWS_REGION") or Settings().aws_region
        values = _read_ssm(path, region) | {name: v for name, v in values.items() if v.strip()}
    return parse_settings(values)


def lambda_function() -> str:
    """The function's name, or nothing off Lambda."""
    return os.environ.get("AWS_LAMBDA_FUNCTION_NAME", "")


def parse_settings(environment: Mapping[str, str]) -> Settings:
    check_names(environment, RESTRICTIONS, environment)
    values = {
        each.name: _parse(each, text)
        for each in DECLARATIONS
        if (text := unquoted(environment.get(each.name.upper(), "")))
    }
    if environment.get("AWS_LAMBDA_FUNCTION_NAME"):
        values.setdefault("dynamodb_table_name", "lambda-slack-bot-dev")
    if "system_message_file" in values:
        values["system_message"] = _read_persona(str(values["system_message_file"]))
    if "default_timezone" in values:
        zone = find_timezone(str(values.pop("default_timezone")))
        if zone:
            values["default_timezone"] = zone.key
        else:
            log.warning("DEFAULT_TIMEZONE is not an IANA time zone; using Asia/Seoul")
    values["unset_limits"] = tuple(name for name in MODEL_LIMITS if name not in values)
    settings = msgspec.structs.replace(Settings(), **values)
    if "llm_provider" not in values:
        usable = [name for name in PROVIDERS if name != "bedrock" and settings.can_call(name)]
        settings = msgspec.structs.replace(settings, llm_provider=(usable or ["openai"])[0])
    return settings.with_limits_of(settings.model)


def find_timezone(name: str) -> ZoneInfo | None:
    """The IANA zone of that name, in any letter case."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        from zoneinfo import available_timezones

        wanted = name.strip().replace(" ", "_").lower()
        return next((ZoneInfo(key) for key in available_timezones() if key.lower() == wanted), None)


def accepts(setting: Declaration) -> str:
    """What a setting takes, in words."""
    match _kind(setting):
        case _ if setting.extra.get("accepts"):
            return str(setting.extra["accepts"])
        case kinds.BoolType():
            return "true or false"
        case kinds.LiteralType(values=choices):
            return "one of " + ", ".join(map(str, choices))
        case kinds.IntType(ge=least, le=int(most)):
            return f"a whole number from {least} to {most}"
        case kinds.IntType(ge=least):
            return f"a whole number, at least {least}"
        case kinds.FloatType(ge=least, le=most):
            return f"a number from {least:g} to {most:g}"
        case kinds.VarTupleType():
            return "a list with commas"
        case kinds.StrType(max_length=int(most)):
            return f"text of up to {most} characters"
    return "text"


def _kind(setting: Declaration) -> kinds.Type:
    kind = kinds.type_info(setting.type)
    kind = kind.type if isinstance(kind, kinds.Metadata) else kind
    return kind.types[0] if isinstance(kind, kinds.UnionType) else kind


def _parse(setting: Declaration, text: str) -> object:
    value: object = text
    try:
        match _kind(setting):
            case kinds.BoolType():
                value = SWITCHES.get(text.lower(), text)
            case kinds.LiteralType(values=choices):
                value = next((c for c in choices if str(c).lower() == text.lower()), text)
            case kinds.IntType():
                value = re.sub(r"(?<=\d)[,_](?=\d{3}\b)", "", text)
            case kinds.VarTupleType() if text == "*" and setting.name.upper() in ALLOWLISTS:
                value = ()
            case kinds.VarTupleType():
                value = _items(text, setting.extra.get("ids"))
            case kinds.DictType():
                value = msgspec.json.decode(text)
                if isinstance(value, dict):  # as MCP clients' own files have it
                    value = value.get("mcpServers", value)
        return msgspec.convert(value, setting.type, strict=False)
    except (msgspec.MsgspecError, ValueError) as error:
        is_json = isinstance(setting.default, dict)
        found = (
            f" ({error})" if is_json else "" if setting.extra.get("secret") else f", not {text!r}"
        )
        raise ConfigError(f"{setting.name.upper()} must be {accepts(setting)}{found}.") from None


def _items(text: str, id_pattern: str | None) -> list[str]:
    items = [item for piece in re.split(r"[,;\s]+", text) if (item := piece.strip("\"'[]"))]
    if not items:  # an allowlist of nothing but commas must not come to mean everyone
        raise ValueError(text)
    if not id_pattern:
        return items
    # A name such as `general` has the letters of an id, but neither its digits nor its capitals.
    if any(item.isalpha() and not item.isupper() and item.lower() != "dm" for item in items):
        raise ValueError(text)
    items = ["dm" if item.lower() == "dm" else item.upper() for item in items]
    if not all(re.fullmatch(id_pattern, item) for item in items):
        raise ValueError(text)
    return items


def read_env_file() -> dict[str, str]:
    if not ENV_FILE.is_file():
        return {}
    from dotenv.parser import parse_stream

    found = {}
    try:
        text = decode(ENV_FILE.read_bytes())
    except (OSError, ValueError) as error:
        raise ConfigError(f"{ENV_FILE} cannot be read: {error}.") from None
    setting = None  # the latest one that a line began with
    for line in parse_stream(io.StringIO(text, newline=None)):
        typed = line.original.string.strip().removeprefix("export ")
        if not (line.key or line.error):
            continue
        setting = nearest(typed.partition("=")[0]) or setting
        # Skipping a line with a colon, a wrapped one or `= #general` could drop an allowlist.
        commented = line.key in RESTRICTIONS and not line.value and re.search(r"#\S", typed)
        if line.error or line.value is None or commented:
            blank_lines = line.original.string.partition(typed)[0].count("\n")
            where = f"{ENV_FILE}, line {line.original.line + blank_lines}"
            hint = f" The nearest setting is {setting}." if setting else ""
            raise ConfigError(f"{where}: expected NAME=value, on one line.{hint}")
        if line.key and line.value:
            found[line.key] = line.value
    return found


def _read_persona(name: str) -> str:
    try:
        return decode(Path(name).read_bytes()).strip()
    except (OSError, ValueError):
        raise ConfigError("SYSTEM_MESSAGE_FILE must name a readable text file.") from None


def _read_ssm(path: str, region: str) -> dict[str, str]:
    pages = net.aws("ssm", region, timeout=2, attempts=3).get_paginator("get_parameters_by_path")
    return {
        parameter["Name"].rsplit("/", 1)[-1]: parameter["Value"]
        for page in pages.paginate(Path=path, WithDecryption=True)
        for parameter in page["Parameters"]
    }
