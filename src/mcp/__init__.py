"""The tools of remote MCP servers. The SDK is imported only where one is set."""

from src.mcp.catalogue import refresh
from src.mcp.names import SEPARATOR
from src.mcp.offer import check, tools, warm_up

__all__ = ["SEPARATOR", "check", "refresh", "tools", "warm_up"]
