"""The tools of remote MCP servers. The SDK is imported only to talk to one."""

from src.remote.catalogue import refresh
from src.remote.names import SEPARATOR
from src.remote.offer import check, tools

__all__ = ["SEPARATOR", "check", "refresh", "tools"]
