"""The Home tab's section on signing in. Only its owner sees the tab, so the link is shown there."""

from src.commands import Call
from src.mcp.accounts import accounts
from src.mcp.links import Links
from src.mcp.vault import Account
from src.notices import notice
from src.slack.api.client import Json
from src.slack.reply import blocks
from src.slack.turn import sign_in

CONNECT, DISCONNECT = "bot:home.connect", "bot:home.disconnect"


def rows(call: Call) -> list[Json]:
    found = accounts(call.settings, call.table, call.person.id)
    return [block for account in found for block in _row(call, account)]


def connect(call: Call, server: str) -> str:
    if not call.settings.public_url:
        return notice("sign_in.no_address", call.language)
    _links(call).make(server, call.key, call.person.name, call.language)
    return ""


def _row(call: Call, account: Account) -> list[Json]:
    name, language, is_connected = account.name, call.language, account.is_connected()
    state = call.say("connect.on" if is_connected else "connect.off", server=name)
    if is_connected:
        button = blocks.button(DISCONNECT, notice("button.disconnect", language), name)
    else:
        button = blocks.button(CONNECT, notice("button.connect", language), name)
    address = None if is_connected else _links(call).newest_address(name)
    link = sign_in.link_content(name, address, language).blocks if address else ()
    return [blocks.section(state, button), *link]


def _links(call: Call) -> Links:
    return Links(call.settings, call.table, call.person.id)
