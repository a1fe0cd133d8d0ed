"""A person's sign-ins as a whole: which they have, and ending one."""

from src.config import Settings
from src.mcp.catalogue import erase_own_list
from src.mcp.links import Links
from src.mcp.vault import Account
from src.runtime.deadline import Deadline
from src.store.table import Table

REVOKE_SECONDS = 20


def accounts(settings: Settings, table: Table, user: str) -> list[Account]:
    """One for each server that takes a sign-in, connected or not."""
    servers = settings.mcp_servers.items()
    return [Account(settings, table, user, name) for name, server in servers if server.oauth]


def disconnect(account: Account, deadline: Deadline) -> bool:
    """Revoke and erase, unconfirmed sign-ins too. False if the issuer may still honour tokens."""
    begun = Links(account.settings, account.table, account.user).withdraw(account.name)
    erase_own_list(account)
    revoked = True
    for each in [account, *begun]:
        if each.is_connected():
            from src.mcp import oauth

            revoked &= oauth.revoke(each, deadline.within(REVOKE_SECONDS))
    account.erase()  # also what no key opens any more
    return revoked
