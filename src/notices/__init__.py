"""The one catalogue of what the bot itself says, as (English, Korean) pairs."""

from collections.abc import Iterable

from src.config import Language
from src.notices import commands, tasks, turns

CATALOGUE = turns.NOTICES | commands.NOTICES | tasks.NOTICES


def notice(key: str, language: str, /, **fields: object) -> str:
    """Plain text. Whoever shows it escapes it, fields and all."""
    english, korean = CATALOGUE[key]
    return (korean if language == "ko" else english).format(**fields)


def status_of(tools: Iterable[str], language: str) -> str:
    known = (key for name in tools if (key := f"status.{name}") in CATALOGUE)
    return notice(next(known, "status.working"), language)


def notice_language(setting: Language, locale: str) -> str:
    if setting != "auto":
        return setting
    return "ko" if locale.lower().startswith("ko") else "en"
