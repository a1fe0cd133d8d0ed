"""Refuses a mistyped setting. Ignoring one could leave the bot open to everyone."""

import re
from collections.abc import Collection, Iterable, Mapping

from src.config import DECLARATIONS, ConfigError

SETTINGS = tuple(each.name.upper() for each in DECLARATIONS)
ALLOWLISTS = ("ALLOWED_CHANNEL_IDS", "ALLOWED_USER_IDS")
# Unset, these allow more. Other programs share the environment, so only they are sought there.
RESTRICTIONS = (*ALLOWLISTS, "DISABLED_TOOLS", "ADMIN_USER_IDS")
_NEAR = 0.88  # ALLOWED_USERS is this near to a setting; ALLOWED_HOSTS and OPENAI_ADMIN_KEY are not
_ALLOWS = re.compile(r"AL+OW|WHITE_?LIST")
_SLACK_ID = re.compile(r"\b([CGDUW])(?=[A-Z]*\d)[A-Z0-9]{2,12}\b")


def check_names(given: Mapping[str, str], names: Iterable[str], values: Mapping[str, str]) -> None:
    """Raises if one of `names` is unset in `values`, but something in `given` was meant for it."""
    unset = {name for name in names if not values.get(name, "").strip()}
    for name, value in given.items():
        if name in SETTINGS:
            if swallowed := unset.intersection(re.findall(r"\b([A-Z_]++) ?=", value)):
                raise ConfigError(
                    f"{name} has {min(swallowed)} in its value. Give it its own line."
                )
        elif value.strip() and (meant := _meant(name, value, unset)):
            raise ConfigError(f"{name} is not a setting. Did you mean {meant}?")


def nearest(typed: str, among: Collection[str] = SETTINGS) -> str | None:
    from difflib import get_close_matches

    name = re.sub(r"[\s.-]+", "_", typed.partition(":")[0].strip()).upper()
    if name in among:
        return name
    return next(iter(get_close_matches(name, among, 1, _NEAR)), None)


def _meant(name: str, value: str, unset: set[str]) -> str | None:
    slack_id = _SLACK_ID.search(value)
    meant = nearest(name, unset) and nearest(name)
    if not meant and slack_id and _ALLOWS.search(name.upper()) and not nearest(name):
        meant = "ALLOWED_USER_IDS" if slack_id[1] in "UW" else "ALLOWED_CHANNEL_IDS"
    if meant == "ADMIN_USER_IDS" and not slack_id:  # many programs have an ADMIN_USER_ID
        return None
    return meant if meant in unset else None
