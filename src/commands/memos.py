"""Listing and deleting memos. In a channel, an admin has everyone's."""

from src.commands import words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.core.text import unquoted
from src.store.memos import Memo, Memos, same_key


def memos(call: Call, rest: str) -> CommandReply:
    stored = Memos(call.table, call.place)
    action, key = words.first_word(rest)
    if action == "delete":
        return _delete(call, stored, unquoted(key))
    listed = _theirs_to_delete(call, stored.visible())
    here = "" if call.place.direct else ".channel"
    if not listed:
        return CommandReply(call.say(f"memos.none{here}"))
    is_everyones = any(memo.author != call.person.id for memo in listed)
    heading = call.say("memos.everyone" if is_everyones else f"memos{here}")
    return call.paged(heading, [_entry(call, memo) for memo in listed], "memos", rest)


def own_memos(call: Call) -> list[Memo]:
    return [m for m in Memos(call.table, call.place).visible() if m.author == call.person.id]


def delete_memo(call: Call, scope: str, key: str) -> None:
    """One's own of that key, saved in exactly that place. If it is gone, nothing happens."""
    for memo in own_memos(call):
        if (memo.scope, memo.key) == (scope, key):
            Memos(call.table, call.place).remove(memo)


def _delete(call: Call, stored: Memos, key: str) -> CommandReply:
    if not key:
        raise Misuse
    named = [memo for memo in stored.visible() if same_key(memo.key, key)]
    allowed = _theirs_to_delete(call, named)

    def pick() -> tuple[str, str]:
        if not allowed:
            raise Refusal(call.say("memos.not_yours" if named else "memos.unknown"))
        return allowed[0].scope, allowed[0].author

    # A key may name several memos, and a retry must not go on to the next.
    picked = call.once("pick", tuple[str, str], pick)
    doomed = [memo for memo in allowed if (memo.scope, memo.author) == picked]
    for memo in doomed:
        stored.remove(memo)
    return CommandReply(call.say("memos.deleted"), "\n".join(_entry(call, m) for m in doomed))


def _theirs_to_delete(call: Call, found: list[Memo]) -> list[Memo]:
    """Their own come first."""
    own = [memo for memo in found if memo.author == call.person.id]
    others = [memo for memo in found if memo.author != call.person.id]
    return own + others if others and call.front.is_admin() else own


def _entry(call: Call, memo: Memo) -> str:
    author = "" if memo.author == call.person.id else f" ({memo.author_name or memo.author})"
    return f"• {memo.key}{author}: {memo.content}"
