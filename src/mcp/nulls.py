"""Models write null for an argument that they mean to leave out, and servers refuse it."""

from collections.abc import Collection
from typing import Any

from src.core.schemas import Schema


def nullable_names(schema: Schema) -> tuple[str, ...]:
    """The properties, at any depth, for which null is a value: it may clear a field."""
    names: set[str] = set()
    nodes: list[Any] = [schema]
    for node in nodes:
        if isinstance(node, list):
            nodes += node
        elif isinstance(node, dict):
            nodes += node.values()
            if isinstance(properties := node.get("properties"), dict):
                names |= {name for name, each in properties.items() if _takes_null(each)}
    return tuple(sorted(names))


def without_nulls(value: Any, schema: Schema, nullable: Collection[str]) -> Any:
    """`schema` is the one that the model was shown. What it does not declare stays as it is."""
    if isinstance(value, list):
        return [without_nulls(each, schema.get("items", {}), nullable) for each in value]
    if not isinstance(value, dict):
        return value
    choices = [*schema.get("anyOf", ()), schema]
    declared = {k: v for choice in choices for k, v in choice.get("properties", {}).items()}
    kept = {*nullable, *schema.get("required", ())}
    return {
        name: without_nulls(each, declared.get(name, {}), nullable)
        for name, each in value.items()
        if each is not None or name in kept or name not in declared
    }


def _takes_null(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    types, choices = schema.get("type"), schema.get("anyOf") or schema.get("oneOf")
    return (
        "null" in (types if isinstance(types, list) else [types])
        or schema.get("nullable") is True
        or (isinstance(choices, list) and any(map(_takes_null, choices)))
    )
