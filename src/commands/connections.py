"""Signing in to the systems that know each person as themselves, and out again."""

from src.commands import words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.mcp import accounts
from src.mcp.vault import Account


def connect(call: Call, name: str) -> CommandReply:
    if name:
        return CommandReply(signs_in_to=_named(call, name).name)
    lines = (
        call.say("connect.on" if each.is_connected() else "connect.off", server=each.name)
        for each in _accounts(call)
    )
    return CommandReply(call.say("connect.list"), "\n".join(lines))


def disconnect(call: Call, name: str) -> CommandReply:
    account = _named(call, name)
    # Once: a retry must not end a sign-in that has come since.
    revoked = call.once("disconnect", bool, lambda: accounts.disconnect(account, call.deadline))
    outcome = "done" if revoked else "unrevoked"
    return CommandReply(call.say(f"disconnect.{outcome}", server=account.name))


def disconnect_all(call: Call) -> list[str]:
    """Returns a line for each sign-in that is erased but may not be revoked."""
    return [
        call.say("disconnect.unrevoked", server=each.name)
        for each in accounts.accounts(call.settings, call.table, call.person.id)
        if not accounts.disconnect(each, call.deadline)
    ]


def _accounts(call: Call) -> list[Account]:
    if found := accounts.accounts(call.settings, call.table, call.person.id):
        return found
    raise Refusal(call.say("connect.none"))


def _named(call: Call, name: str) -> Account:
    found = _accounts(call)
    for account in found:
        if words.keyword(account.name) == words.keyword(name):
            return account
    raise Misuse(call.say("connect.unknown", names=", ".join(each.name for each in found)))
