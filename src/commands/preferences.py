"""Instructions, the model and its settings, for a channel or for one's own direct messages."""

import re
from collections.abc import Callable
from typing import get_args

from msgspec.structs import replace

from src import providers
from src.commands import words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.config import Language, ModelChoice, Provider
from src.core.model import ModelError
from src.core.text import one_line, unquoted
from src.images.request import DrawingError, Shape
from src.runtime.deadline import Interrupted
from src.runtime.tasks import spawn
from src.store.preferences import Preferences

MAX_PICTURE_TEXT_CHARS = 2000
TOKENS = 256, 32_000
STEPS = 1, 50
_LISTING_SECONDS = 10
_CLEAR = ("clear", "default", "reset")
_ALIASES = {"negative_prompt": "image_negative", "lang": "language", "temp": "temperature"}
_LANGUAGES = {"korean": "ko", "한국어": "ko", "english": "en", "영어": "en"}


def system(call: Call, rest: str) -> CommandReply:
    if not (text := call.free_text(rest)):
        text = call.preferences().system
        return CommandReply(call.say("system" if text else "system.none", scope=call.scope), text)
    text = "" if words.keyword(text) == "clear" else text
    call.change(lambda old: replace(old, system=text))
    return CommandReply(
        call.say("system.set" if text else "system.cleared", scope=call.scope), text
    )


def agent(call: Call, rest: str) -> CommandReply:
    try:
        on = words.switch(rest) if rest else call.preferences().agent
    except ValueError:
        raise Misuse from None
    if rest:
        call.change(lambda old: replace(old, agent=on))
    return CommandReply(call.say("agent.on" if on else "agent.off", scope=call.scope))


def set_value(call: Call, rest: str) -> CommandReply:
    if not rest:
        return _show(call, "settings", *_READERS)
    rest = unquoted(rest)
    first, *given = re.split(r"\s*+=\s*|\s+", rest, maxsplit=1)
    name = words.keyword(first).replace("-", "_")
    if name in _CLEAR and not given:
        return _store(call, {key: getattr(Preferences(), key) for key in _READERS})
    key = f"image_{name}" if f"image_{name}" in _READERS else _ALIASES.get(name, name)
    if key not in _READERS:
        near = words.nearest(name, _READERS)
        raise Misuse(call.say("set.unknown", name=one_line(name, 40), near=near))
    if not given:
        return _show(call, "settings", key)
    if words.keyword(given[0]) in ("", *_CLEAR):
        return _store(call, {key: getattr(Preferences(), key)})
    try:
        value = _READERS[key](call, given[0])
    except (ValueError, DrawingError):
        accepts = call.say(f"accepts.{key}", tokens=TOKENS, steps=STEPS)
        raise Refusal(call.say("set.refused", name=key, accepts=accepts)) from None
    return _store(call, {key: value})


def models(call: Call, page: str) -> CommandReply:
    choices, current = call.settings.model_choices, model_in_use(call, call.preferences())
    entries = [f"{'●' if choice == current else '○'} {choice}" for choice in choices]
    if call.front.is_admin():
        used = dict.fromkeys(choice.provider for choice in choices)
        for listing in [spawn(_offered, call, provider) for provider in used]:
            entries += ["", *listing.result()]
    return call.paged(call.say("models"), entries, "models", page)


def _offered(call: Call, provider: Provider) -> list[str]:
    try:
        deadline = call.deadline.within(_LISTING_SECONDS)
        offered = sorted(providers.offered_models(call.settings, provider, deadline))
    except (ModelError, Interrupted) as error:
        cause = error.fault if isinstance(error, ModelError) else "timeout"
        return [call.say("models.unlisted", provider=provider, cause=cause)]
    return [call.say("models.offered", provider=provider), *(f"  {id}" for id in offered)]


def _store(call: Call, values: dict[str, object]) -> CommandReply:
    call.change(lambda old: replace(old, **values))
    return _show(call, "set.saved", *values)


def _show(call: Call, heading: str, *keys: str) -> CommandReply:
    chosen, settings = call.preferences(), call.settings
    if chosen.model != str(model_in_use(call, chosen)):  # it is no longer allowed, and so not used
        chosen = replace(chosen, model=None)
    defaults = {
        "model": settings.model,
        "temperature": settings.default_temperature,
        "top_p": settings.default_top_p,
        "max_tokens": settings.max_output_tokens,
        "language": settings.response_language,
    }

    def shown(key: str) -> str:
        if isinstance(value := getattr(chosen, key), bool):
            return "on" if value else "off"
        if value is not None:
            return str(value)
        default = defaults.get(key)
        return call.say("set.unset") if default is None else call.say("set.default", value=default)

    listing = "\n".join(f"{key} = {shown(key)}" for key in keys)
    return CommandReply(call.say(heading, scope=call.scope), listing)


def model_in_use(call: Call, chosen: Preferences) -> ModelChoice:
    allowed = call.settings.model_choices
    return next((each for each in allowed if str(each) == chosen.model), call.settings.model)


def _read_model(call: Call, text: str) -> str:
    """A bare id that several providers share means the first, which is the configured one."""
    wanted = "".join(words.keyword(text).split())
    for choice in call.settings.model_choices:
        if wanted in (str(choice).casefold(), choice.model.casefold()):
            return str(choice)
    raise ValueError(text)


def _read_language(call: Call, text: str) -> str:
    word = words.keyword(text)
    if (language := _LANGUAGES.get(word, word)) not in get_args(Language):
        raise ValueError(text)
    return language


def _read_size(call: Call, text: str) -> str:
    size = "".join(words.keyword(text).replace("×", "x").split())  # noqa: RUF001
    Shape.parse(size)
    return size


_READERS: dict[str, Callable[[Call, str], object]] = {
    "model": _read_model,
    "temperature": lambda _, text: words.fraction(text, most=2),
    "top_p": lambda _, text: words.fraction(text),
    "max_tokens": lambda _, text: words.whole(text, *TOKENS),
    "language": _read_language,
    "thinking": lambda _, text: words.switch(text),
    "image_size": _read_size,
    "image_steps": lambda _, text: words.whole(text, *STEPS),
    "image_prefix": lambda call, text: call.free_text(text, MAX_PICTURE_TEXT_CHARS),
    "image_negative": lambda call, text: call.free_text(text, MAX_PICTURE_TEXT_CHARS),
}
