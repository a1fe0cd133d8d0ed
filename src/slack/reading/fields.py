"""The fields of Slack's dictionaries. Other apps write them, so no type is trusted."""

from collections.abc import Iterable, Mapping
from typing import Any

Node = Mapping[str, Any]
MAX_DEPTH = 12
_SCALARS = (str, int, float)


def child(node: object, key: str) -> Node:
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, dict) else {}


def items(node: object, key: str) -> list[Any]:
    value = node.get(key) if isinstance(node, dict) else None
    return value if isinstance(value, list) else []


def nodes(node: object, key: str) -> list[dict[str, Any]]:
    found = items(node, key)
    return found and [each for each in found if isinstance(each, dict)]


def string(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, dict) else None
    return str(value) if isinstance(value, _SCALARS) else ""


def count(node: Node, key: str) -> int:
    value = node.get(key)
    return value if isinstance(value, int) else 0


def joined(parts: Iterable[str], separator: str = "\n") -> str:
    return separator.join(filter(str.strip, parts))
