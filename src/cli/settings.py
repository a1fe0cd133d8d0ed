"""The settings, as the commands read them."""

import os
import sys

from src.config import Settings
from src.runtime import log
from src.runtime.environment import load_settings


def load_quietly() -> Settings:
    """The settings, for a command that says what went wrong itself. It logs only at DEBUG."""
    log.configure("WARNING", (), sys.stderr)
    settings = load_settings()
    level = "DEBUG" if settings.log_level == "DEBUG" else "CRITICAL"
    log.configure(level, settings.secrets, sys.stderr)
    return settings


def has_provider(settings: Settings) -> bool:
    """Whether a model's provider has been chosen, by its name or by its key."""
    named = os.environ.get("LLM_PROVIDER", "").strip()
    return bool(named) or settings.can_call(settings.llm_provider)
