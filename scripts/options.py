"""What a deploy can be told besides the bot's settings. The function never sees these."""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec

from src.config import ConfigError, Declaration, about
from src.runtime.environment import accepts, read_env_file
from src.runtime.misspelling import nearest

Arch = Literal["arm64", "x86_64"]


class Options(msgspec.Struct, frozen=True):
    stage: Annotated[
        str,
        about(
            "Names one deployment among several",
            # The stage is part of a role's name, which has 64 characters.
            accepts="up to 10 letters and digits",
            pattern="^[a-z0-9]{1,10}$",
        ),
    ] = "dev"
    arch: Annotated[Arch, about("The function's processor")] = "arm64"
    memory_mb: Annotated[
        int,
        about("1769 is one whole CPU", accepts="a number from 1024 to 10240", ge=1024, le=10240),
    ] = 1769
    log_retention_days: Annotated[
        Literal[1, 3, 5, 7, 14, 30, 60, 90, 180, 365], about("How long logs are kept")
    ] = 30
    alarm_email: Annotated[
        str, about("Gets the alarms", accepts="an e-mail address", pattern=r"^[^@\s,]+@[^@\s,]+$")
    ] = ""
    xray: Annotated[bool, about("Trace invocations with X-Ray")] = False
    use_existing_table: Annotated[
        bool, about("Use a table of this bot's that a removal kept, or a restored one")
    ] = False


OPTIONS = tuple(
    Declaration(field.name, field.type, field.default, meta.description, meta.extra)
    for field in msgspec.structs.fields(Options)
    for meta in field.type.__metadata__
)


def check_option_names() -> None:
    """Ignoring `stage=prod` in `.env.local` would deploy over dev."""
    names = [each.name.upper() for each in OPTIONS]
    for typed in read_env_file().keys() - names:
        if meant := nearest(typed, names):
            raise ConfigError(f"{typed} is not a deploy option. Did you mean {meant}?")


def parse_options(environment: Mapping[str, str]) -> Options:
    values = {}
    for each in OPTIONS:
        if text := environment.get(each.name.upper(), "").strip().strip("\"'"):
            try:
                values[each.name] = msgspec.convert(text.lower(), each.type, strict=False)
            except msgspec.ValidationError:
                message = f"{each.name.upper()} must be {accepts(each)}, not {text!r}."
                raise ConfigError(message) from None
    return Options(**values)
