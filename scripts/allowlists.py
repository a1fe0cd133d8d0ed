"""Keeps a deploy from opening the bot to everyone by a slip."""

import json
from collections.abc import Mapping

from src.config import ConfigError, Settings
from src.core.text import unquoted
from src.runtime.misspelling import ALLOWLISTS, RESTRICTIONS, check_names

# The workflow passes each setting by its right name, and all of GitHub's variables under this one.
ALL_VARIABLES, WITHHELD = "REPOSITORY_VARIABLES", "withheld"


def check_github_variables(given: Mapping[str, str]) -> None:
    listed = given.get(ALL_VARIABLES) or "{}"
    if listed == WITHHELD:
        raise ConfigError(
            "A key, token or other secret setting is among GitHub's variables, which are not "
            "hidden. Delete it there, and set it with `gh secret set`."
        )
    check_names(json.loads(listed), RESTRICTIONS, given)


def require_kept(deployed: Mapping[str, str], given: Mapping[str, str]) -> None:
    """A deploy replaces every setting, and this machine may never have had the function's."""
    for name in ALLOWLISTS:
        if unquoted(deployed.get(name, "*")) != "*" and not unquoted(given.get(name, "")):
            raise ConfigError(
                f"The deployed bot has {name}, and this deploy does not. "
                "Set it here too, or set it to * to lift it."
            )


def describe(settings: Settings) -> str:
    """Without the ids, which may be secrets on GitHub."""
    people = "Only listed people" if settings.allowed_user_ids else "Everyone in the workspace"
    places = "listed channels only" if settings.allowed_channel_ids else "any channel"
    return f"{people} (ALLOWED_USER_IDS) may use the bot, in {places} (ALLOWED_CHANNEL_IDS)."
