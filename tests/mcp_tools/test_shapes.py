import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from src.core.schemas import portable
from src.mcp.names import SEPARATOR, model_name
from src.tools import built_in

names = st.text("ab_-.1한 ", max_size=4) | st.text(max_size=90)
KEYS = "type properties items required anyOf oneOf allOf enum const $ref minimum maxItems default a"
KEYS += " additionalProperties"
keywords = st.sampled_from(KEYS.split())
leaves = st.sampled_from([None, True, -1, 2.5, "object", "array", "string", "null", "#", "a"])
anything = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keywords, inner),
    max_leaves=12,
)


@given(st.sets(st.tuples(names, names), max_size=8))
def test_names_are_valid_and_unique(pairs):
    made = {model_name(*pair) for pair in pairs}
    assert len(made) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z][\w-]{0,63}", n, re.A) and SEPARATOR in n for n in made)


def test_names_that_look_alike_stay_apart():
    pairs = [("a", "b_c"), ("a", "b-c"), ("a", "b.c"), ("a__b", "c"), ("a", "b__c"), ("a_", "b_c")]
    assert len({model_name(*pair) for pair in pairs}) == len(pairs)
    assert not [tool for tool in built_in() if SEPARATOR in tool.spec.name]


@given(st.dictionaries(keywords, anything, max_size=4))
def test_any_schema_becomes_a_valid_plain_object(schema):
    made = portable({"properties": {"a": schema}} | schema)
    Draft202012Validator.check_schema(made)
    assert made["type"] == "object"
    assert set(made) <= {"type", "properties", "required", "description", "additionalProperties"}


def test_what_generators_write_keeps_its_meaning():
    page = {
        "title": "Page",
        "properties": {"kind": {"const": "page"}, "parent": {"$ref": "#/$defs/Page"}},
        "required": ["kind", "gone"],
    }
    made = portable(
        {
            "$schema": "http://json-schema.org/draft-07/schema#",
            "$defs": {"Page": page},
            "properties": {
                "page": {
                    "anyOf": [{"$ref": "#/$defs/Page"}, {"type": "null"}],
                    "description": "It",
                },
                "tags": {"type": ["array", "null"]},
                "day": {"type": "string", "format": "date"},
                "$filter": {"type": "string"},
            },
            "oneOf": [{"properties": {"id": {"type": "integer"}}}, {"required": ["page"]}],
        }
    )
    assert made["description"] == '(further properties: {"$filter": {"type": "string"}})'
    assert made["properties"] == {
        "id": {"type": "integer"},
        "page": {
            "type": "object",
            "description": "It",
            "properties": {
                "kind": {"type": "string", "enum": ["page"]},
                "parent": {"type": "object", "properties": {}, "additionalProperties": True},
            },
            "required": ["kind"],
        },
        "tags": {"type": "array", "items": {}},
        "day": {"type": "string", "description": '(format: "date")'},
    }


def test_references_that_multiply_are_refused():
    levels = {
        str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "abcdefghij"}}
        for n in range(30)
    }
    with pytest.raises(ValueError, match="too large"):
        portable({"$defs": levels, "$ref": "#/$defs/0"})
