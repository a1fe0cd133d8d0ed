"""The tools of remote MCP servers. The SDK is imported only to talk to one."""

from src.mcp.catalogue import refresh
from src.mcp.names import SEPARATOR
from src.mcp.offer import check, tools

__all__ = ["SEPARATOR", "check", "refresh", "tools"]
