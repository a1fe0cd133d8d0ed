"""A tool's JSON Schema, cut down to what every provider takes. The tool still checks its calls.

One schema that a provider refuses would fail every request, so only known keywords pass.
`$ref` and nullable unions also trip small models.
"""

import itertools
import json
import re
from collections.abc import Iterator
from typing import Any

Schema = dict[str, Any]
MAX_NODES = 1000  # references can multiply a small schema without end
MAX_DEPTH = 12
_DESCRIPTION_CHARS = 1000
_TYPES = ("object", "array", "string", "integer", "number", "boolean")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems")
_IN_WORDS = ("format", "pattern", "default", "exclusiveMinimum", "exclusiveMaximum")
_MAX_COUNT = 1000  # llama.cpp makes a grammar of the tools, and fails it from 2,000 on
_EMPTY: tuple[object, ...] = (None, "", [], ())
_PROPERTY = re.compile(r"[A-Za-z0-9_.-]{1,64}")  # Claude refuses other names


def portable(schema: Schema) -> Schema:
    """Raises `ValueError` for one that is too large."""
    root = _Walk(schema).node(schema, ())
    # Providers want a plain object at the root, so alternatives there are offered side by side.
    properties = {
        name: each
        for choice in [*root.get("anyOf", ()), root]
        for name, each in choice.get("properties", {}).items()
    }
    kept: Schema = {key: root[key] for key in ("description", "required") if key in root}
    if "additionalProperties" in root and (properties or "additionalProperties" in schema):
        kept["additionalProperties"] = root["additionalProperties"]  # else it has no arguments
    return {"type": "object", "properties": properties, **kept}


class _Walk:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._count: Iterator[int] = itertools.count()

    def node(self, given: object, path: tuple[str, ...]) -> Schema:
        """`path` has an entry for each level above, which is the reference if one led there."""
        source, path = self._flat(given, path)
        if len(path) > MAX_DEPTH:
            source = {"type": source.get("type"), "description": source.get("description")}
        choices = _of(list, source.get("anyOf") or source.get("oneOf"))
        choices = [each for each in choices if _of(dict, each).get("type") != "null"]
        if len(choices) == 1:
            rest = {k: v for k, v in source.items() if k not in ("anyOf", "oneOf")}
            return self.node({"allOf": [choices[0], rest]}, (*path, ""))

        notes = [_of(str, source.get("description"))[:_DESCRIPTION_CHARS]]
        notes += [_note(key, source[key]) for key in _IN_WORDS if source.get(key) not in _EMPTY]
        declared = _of(list, source.get("type")) or [source.get("type")]
        types = [name for name in _TYPES if name in declared]
        types = types or (["object"] if "properties" in source else [])
        made: Schema = {"type": types[0]} if len(types) == 1 else {}
        if len(types) > 1:
            notes.append(_note("types", types))
        if choices:
            made["anyOf"] = [self.node(each, (*path, "")) for each in choices]
        values = [source["const"]] if "const" in source else _of(list, source.get("enum"))
        if values := [value for value in values if value is not None]:
            if all(isinstance(value, str) for value in values):
                made |= {"type": "string", "enum": list(dict.fromkeys(values))}
            else:
                notes.append(_note("one of", values))
        made |= {k: v for k in ("minimum", "maximum") if type(v := source.get(k)) in (int, float)}
        counts = {k: v for k in _COUNTS if type(v := source.get(k)) is int and v >= 0}
        made |= {key: count for key, count in counts.items() if count <= _MAX_COUNT}
        notes += [_note(key, count) for key, count in counts.items() if count > _MAX_COUNT]
        if made.get("type") == "array":  # OpenAI refuses one without `items`
            made["items"] = self.node(source.get("items"), (*path, ""))
        if made.get("type") == "object":
            made |= self._members(source, (*path, ""), notes)
        return made | ({"description": words} if (words := " ".join(notes).strip()) else {})

    def _members(self, source: Schema, path: tuple[str, ...], notes: list[str]) -> Schema:
        listed = {k: self.node(v, path) for k, v in _of(dict, source.get("properties")).items()}
        properties = {name: each for name, each in listed.items() if _PROPERTY.fullmatch(name)}
        if others := {name: each for name, each in listed.items() if name not in properties}:
            notes.append(_note("further properties", others))
        required = [name for name in properties if name in _of(list, source.get("required"))]
        is_free_form = "properties" not in source and not ({"anyOf", "oneOf"} & source.keys())
        members: Schema = {"properties": properties} | ({"required": required} if required else {})
        # xAI closes an object unless told otherwise, and it refuses `false`.
        further = source.get("additionalProperties")
        if _of(dict, further):
            members["additionalProperties"] = self.node(further, path)
        elif further in (True, {}) or others or (further is None and is_free_form):
            members["additionalProperties"] = True
        return members

    def _flat(self, given: object, path: tuple[str, ...]) -> tuple[Schema, tuple[str, ...]]:
        """With `$ref` and `allOf` merged in. A reference to itself becomes any object."""
        if next(self._count) > MAX_NODES or len(path) > 4 * MAX_DEPTH:
            raise ValueError("the schema is too large")
        source = dict(_of(dict, given))
        parts = list(_of(list, source.pop("allOf", None)))
        if reference := _of(str, source.pop("$ref", None)):
            parts.append({"type": "object"} if reference in path else self._target(reference))
            path = (*path, reference)
        merged: Schema = {}
        below = path
        for part in parts:
            flat, inner = self._flat(part, (*path, ""))
            merged = _merge(merged, flat)
            below += tuple(step for step in inner if step and step not in below)
        return _merge(merged, source), below

    def _target(self, reference: str) -> object:
        found: object = self._root if reference.startswith("#") else None  # none is fetched
        for step in reference.split("/")[1:]:
            found = _of(dict, found).get(step.replace("~1", "/").replace("~0", "~"))
        return found


def _merge(first: Schema, second: Schema) -> Schema:
    merged = first | second
    if "properties" in merged:
        merged["properties"] = _of(dict, first.get("properties")) | _of(
            dict, second.get("properties")
        )
    merged["required"] = _of(list, first.get("required")) + _of(list, second.get("required"))
    return merged


def _note(label: str, value: object) -> str:
    return f"({label}: {json.dumps(value, ensure_ascii=False)})"


def _of(kind: type, value: object) -> Any:
    """`value`, or an empty one if it is not of that kind."""
    return value if isinstance(value, kind) else kind()
