"""The one catalogue of what the bot itself says, as (English, Korean) pairs."""

from src.notices import commands, home, sign_in, tasks, turns
from src.notices.home import EXAMPLES
from src.notices.language import notice_language

__all__ = ["CATALOGUE", "EXAMPLES", "notice", "notice_language"]

CATALOGUE = turns.NOTICES | commands.NOTICES | home.NOTICES | tasks.NOTICES | sign_in.NOTICES


def notice(key: str, language: str, /, **fields: object) -> str:
    """Plain text. Whoever shows it escapes it, fields and all."""
    english, korean = CATALOGUE[key]
    return (korean if language == "ko" else english).format(**fields)
