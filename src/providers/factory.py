"""The adapter for a provider. Its SDK is imported here, when it is first needed."""

from src.config import REQUIRED_SETTING, XAI_BASE_URL, Provider, Settings
from src.core.model import ModelError
from src.providers.adapter import Adapter


def adapter_for(settings: Settings, provider: Provider) -> Adapter:
    if not settings.can_call(provider):
        missing = REQUIRED_SETTING[provider].upper()
        raise ModelError("auth", f"{missing} is not set.", code=missing)
    timings = settings.timings
    match provider:
        case "openai":
            from src.providers.responses import Responses

            return Responses(settings.openai_base_url, settings.openai_api_key, timings)
        case "xai":
            from src.providers.responses import Responses

            return Responses(XAI_BASE_URL, settings.xai_api_key, timings, xai=True)
        case "compatible":
            from src.providers.chat_completions import ChatCompletions

            return ChatCompletions(
                settings.compatible_base_url, settings.compatible_api_key, timings
            )
        case "bedrock":
            from src.providers.converse import Converse

            return Converse(settings.bedrock_region or settings.aws_region, timings)
        case "gemini":
            from src.providers.gemini import Gemini

            return Gemini(settings.gemini_api_key, timings)
