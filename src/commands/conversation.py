"""Asking, and showing or editing what is remembered."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from src.commands import words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.core.links import digests_in
from src.core.messages import Message
from src.core.people import Place
from src.core.text import one_line
from src.store.conversations import MAX_LINKS, Conversation, StoredTurn
from src.turn import prompt

_SHOWN_CHARS = 300  # of each message


def chat(call: Call, question: str) -> CommandReply:
    if not question:
        raise Misuse
    return call.front.ask(question)


def image(call: Call, description: str) -> CommandReply:
    if not description:
        raise Misuse
    return call.front.ask(call.say("draw", description=description))


def retry(call: Call, rest: str) -> CommandReply:
    if rest:
        raise Misuse
    return call.front.retry(call)


def reset(call: Call, rest: str) -> CommandReply:
    if rest:  # "/reset the counter in this code" is not meant for us
        raise Misuse
    place = _meant(call)
    Conversation(call.table, call.settings, place).reset(call.ts)
    if place.direct and place.thread:  # the top level has copies of its turns
        Conversation(call.table, call.settings, replace(place, thread=None)).edit(
            lambda turns: [t for t in turns if t.thread != place.thread or t.ts > call.ts]
        )
    return CommandReply(call.say("reset.thread" if place.thread else f"reset.{call.front.name}"))


def history(call: Call, page: str) -> CommandReply:
    if _meant(call).thread:
        messages, heading = call.front.thread(), "history.thread"
    else:
        conversation = _editable(call)
        turns = _since(conversation.reset_at(), conversation.turns())
        messages, heading = [m for turn in turns for m in turn.messages], "history"
    said = [message for message in messages if message.role != "tool"]
    if not said:
        return CommandReply(call.say("history.empty"))
    entries = [f"{number}. {_shown(message)}" for number, message in enumerate(said, 1)]
    return call.paged(call.say(heading), entries[::-1], "history", page)


def add(call: Call, rest: str) -> CommandReply:
    conversation = _editable(call)
    role, typed = words.first_word(rest)
    if role not in ("user", "assistant") or not (text := call.free_text(typed)):
        raise Misuse
    is_asked, links = role == "user", digests_in(text)[-MAX_LINKS:]
    said = prompt.request(call.person, call.ts, text) if is_asked else Message.of("assistant", text)
    added = StoredTurn(key=call.key, ts=call.ts, messages=[said], typed=False, links=links)
    conversation.edit(lambda turns: [*(turn for turn in turns if turn.key != added.key), added])
    return CommandReply(call.say("added"), _shown(said))


def delete(call: Call, rest: str) -> CommandReply:
    conversation = _editable(call)
    if not rest:
        raise Misuse
    turns = _since(conversation.reset_at(), conversation.turns())
    said = [(turn, at) for turn in turns for at, m in enumerate(turn.messages) if m.role != "tool"]

    def pick() -> str:
        if not said:
            raise Refusal(call.say("history.empty"))
        try:
            return _identity(*said[words.whole(rest, 1, len(said)) - 1])
        except ValueError:
            raise Misuse(call.say("no_message", count=len(said))) from None

    picked = call.once("pick", str, pick)  # on a retry, the number would mean the next message
    if not (found := [each for each in said if _identity(*each) == picked]):
        return CommandReply(call.say("deleted"))
    turn, at = found[0]

    def edited(stored: list[StoredTurn]) -> list[StoredTurn]:
        if turn not in stored:
            raise Refusal(call.say("history.changed"))
        return [_without(each, at) if each == turn else each for each in stored]

    conversation.edit(edited)
    return CommandReply(call.say("deleted"), _shown(turn.messages[at]))


def _identity(turn: StoredTurn, at: int) -> str:
    return f"{turn.key} {len(turn.messages)} {at}"


def _without(turn: StoredTurn, at: int) -> StoredTurn:
    """A call takes its results with it, and a question its attachments."""
    doomed = turn.messages[at]
    end = at + (2 if doomed.calls else 1)
    files = [file for file in turn.files if file.by_bot or doomed.role != "user"]
    return replace(turn, messages=turn.messages[:at] + turn.messages[end:], files=files)


def _meant(call: Call) -> Place:
    if call.conversation is None:
        raise Refusal(call.say("no_conversation"))
    return call.conversation


def _editable(call: Call) -> Conversation:
    """A thread is read anew from Slack for each answer, so an edit of its turns would not hold."""
    if (place := _meant(call)).thread:
        raise Refusal(call.say("thread_not_editable"))
    return Conversation(call.table, call.settings, place)


def _since(reset_at: str, turns: Sequence[StoredTurn]) -> list[StoredTurn]:
    return [turn for turn in turns if turn.ts > reset_at]


def _shown(message: Message) -> str:
    """Who said what, without the wrapping that `prompt` adds for the model."""
    who, text = str(message.role), message.text
    first, _, rest = text.partition("\n")
    if message.role == "user" and first.startswith("<quoted from="):
        who, text = first.split('"')[1], rest.removesuffix("</quoted>")
        who = re.sub(r" \([UW][A-Z0-9]+\)$", "", who)
    elif message.role == "user" and first.startswith("[") and rest:
        text = rest
    calls = "".join(f" → {each.name} {each.arguments}" for each in message.calls)
    return f"{who}: {one_line(text + calls, _SHOWN_CHARS)}"
