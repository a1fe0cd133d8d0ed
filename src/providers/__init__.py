"""One adapter per wire format, behind `open_model`. An SDK is imported when it is first used."""

from src.config import ModelChoice, Provider, Settings
from src.core.model import Model, ModelError
from src.providers.factory import adapter_for
from src.providers.fallback import WithFallback
from src.providers.session import Session
from src.runtime.deadline import Deadline


def open_model(settings: Settings, choice: ModelChoice | None = None) -> Model:
    """The model for one turn: `choice`, which is a person's pick, or else the configured one."""
    choice = choice or settings.model
    first = Session(settings, choice, "LLM_MODEL" if choice == settings.model else "/ai set model")
    if settings.fallback is None or settings.fallback == choice:
        return first
    return WithFallback(first, Session(settings, settings.fallback, "LLM_FALLBACK"))


def warm_up(settings: Settings) -> None:
    """Import the configured model's SDK and build its client. Calls no model."""
    if settings.can_call(settings.llm_provider):
        adapter_for(settings, settings.llm_provider)


def offered_models(settings: Settings, provider: Provider, deadline: Deadline) -> list[str]:
    """The ids that the provider lists. Raises `ModelError` or `Interrupted`."""
    try:
        return list(
            deadline.follow(lambda inner: iter(adapter_for(settings, provider).models(inner)))
        )
    except ModelError as error:
        error.model = provider
        raise
