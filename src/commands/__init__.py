"""`/ai`, the same in Slack and in the terminal. Commands are controls: none calls a model."""

from collections.abc import Callable

from src.commands import (
    admin,
    connections,
    conversation,
    memos,
    personal,
    preferences,
    references,
    words,
)
from src.commands.call import Call, CommandReply, Front, Misuse, Refusal
from src.commands.personal import forget
from src.core.text import one_line

__all__ = ["COMMANDS", "Call", "CommandReply", "Front", "Refusal", "command_in", "forget", "run"]


def command_in(message: str) -> str | None:
    """What `run` takes, if the message is a command and not a question."""
    return words.after_slash(message, COMMANDS)


def run(call: Call, typed: str) -> CommandReply:
    """Carry out what follows `/ai`. Raises `TableError`."""
    name, rest = words.first_word(typed.strip().removeprefix("/") or "help")
    if name not in COMMANDS:
        return _unknown(call, name)
    try:
        # A question keeps its markup, which the turn reads as it reads any message's.
        return COMMANDS[name](call, rest if name in ("chat", "image") else call.front.plain(rest))
    except Misuse as misuse:
        return CommandReply(str(misuse) or call.say("misused"), _usage(call, name), refused=True)
    except Refusal as refusal:
        return CommandReply(str(refusal), refused=True)


def _help(call: Call, rest: str) -> CommandReply:
    if name := words.first_word(rest.removeprefix("/"))[0]:
        return (
            CommandReply(listing=_usage(call, name)) if name in COMMANDS else _unknown(call, name)
        )
    listing = "\n".join(_usage(call, name) for name in COMMANDS)
    examples, how = (call.say(f"{part}.{call.front.name}") for part in ("examples", "help"))
    return CommandReply(f"{examples}\n\n{how}", listing)


def _unknown(call: Call, name: str) -> CommandReply:
    near = words.nearest(name, COMMANDS)
    return CommandReply(call.say("unknown", name=one_line(name, 40), near=near), _usage(call, near))


def _usage(call: Call, name: str) -> str:
    return call.say(f"usage.{name}")


COMMANDS: dict[str, Callable[[Call, str], CommandReply]] = {
    "chat": conversation.chat,
    "image": conversation.image,
    "retry": conversation.retry,
    "reset": conversation.reset,
    "history": conversation.history,
    "add": conversation.add,
    "delete": conversation.delete,
    "system": preferences.system,
    "set": preferences.set_value,
    "agent": preferences.agent,
    "models": preferences.models,
    "ref": references.ref,
    "memos": memos.memos,
    "tasks": personal.tasks,
    "connect": connections.connect,
    "disconnect": connections.disconnect,
    "usage": admin.usage,
    "forget": personal.ask_to_forget,
    "logs": admin.logs,
    "debug": admin.debug,
    "help": _help,
}
