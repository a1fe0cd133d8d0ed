"""Allowing a tool, loading tools, and the names and arguments of real servers."""

import base64
import contextlib
import io
import json

import mcp_types as types
import pytest
from PIL import Image

from tests.stack.mcp_server import tool_with
from tests.stack.models import Say
from tests.stack.world import World

OLD_NAME = "wiki_get_page__c8c43d17a4"  # of `get-page`, as the first release made it


@pytest.fixture
def open_world(internet, wiki):
    with contextlib.ExitStack() as stack:

        def make(*hops, servers=("wiki",), config={}, **settings):
            given = {name: wiki.config(**config) for name in servers}
            world = stack.enter_context(World(internet, MCP_SERVERS=given, **settings))

            def script(prompt):
                if (done := len(prompt.fresh_results)) < len(hops):
                    return Say(calls=[hops[done]])
                return Say("Done.")

            world.models.script = script
            return world

        yield make


def search(word):
    return "wiki__search", {"query": word}


def test_a_tool_is_allowed_for_one_person_in_one_conversation(open_world, wiki):
    world = open_world(*map(search, "abc"), ("wiki__create_page", {"title": "d"}))
    turn = world.ask("Look")
    world.click(turn.replies[0], "allow")
    assert "rest of this conversation" in turn.replies[0].shown
    assert len(wiki.calls) == 3 and "create_page" in turn.replies[-1].shown
    world.click(turn.replies[-1], "deny")
    for asked in (world.ask("Look", thread=turn, user="U02"), world.ask("Look")):
        assert "search" in asked.replies[0].shown and len(wiki.calls) == 3
    world.ask("Again", thread=turn)
    assert len(wiki.calls) == 6
    world.ask("/reset", thread=turn)
    world.ask("Once more", thread=turn)
    assert len(wiki.calls) == 6


@pytest.mark.parametrize("always_ask", [True, ["search"]])
def test_the_operator_can_forbid_that(open_world, always_ask):
    world = open_world(search("a"), config={"always_ask": always_ask})
    assert list(world.ask("Look").replies[0].buttons) == ["approve", "deny"]


@pytest.mark.parametrize("count", [1, 4, 40])
def test_a_plain_question_carries_under_10_kb_and_the_rest_can_be_loaded(open_world, wiki, count):
    wiki.tools += [tool_with(f"tool{n}", "Words. " * 120, "query") for n in range(60)]
    last = f"s{count - 1}"
    world = open_world(
        ("load_tools", {"system": last}),
        ("load_tools", {"system": last, "tools": [f"{last}__tool7", "search"]}),
        (f"{last}__tool7", {"query": "x"}),
        servers=[f"s{n}" for n in range(count)],
        config={"no_approval": ["tool7"]},
        timings={"mcp_list_in_turn": 60, "mcp_connect": 60},
    )
    assert world.ask("Look").shown.endswith("Done.") and wiki.calls == [("tool7", {"query": "x"})]
    first, listed, loaded, _ = world.models.prompts
    carried = [t for t in first.body["tools"] if "__" in t["name"] or t["name"] == "load_tools"]
    assert len(json.dumps(carried)) < 10_000 and f"- {last}: " in json.dumps(carried)
    assert f"{last}__tool59: Words." in listed.results[0] and listed.tools == first.tools
    assert loaded.tools == [*first.tools, f"{last}__search", f"{last}__tool7"]


def test_a_tool_that_was_not_loaded_still_needs_its_approval(open_world, wiki):
    wiki.tools += [tool_with(f"tool{n}", "Words. " * 120, "query") for n in range(20)]
    world = open_world(search("a"), DISABLED_TOOLS="wiki__tool3")
    card = world.ask("Look").replies[0]
    assert not wiki.calls and "tool3" not in json.dumps(world.models.prompts[0].body["tools"])
    world.click(card, "approve")
    assert len(wiki.calls) == 1


def test_a_tool_answers_to_its_former_name(open_world, wiki):
    wiki.tools.append(tool_with("get-page", "Get a page.", "id"))
    world = open_world((OLD_NAME, {"id": "7"}))
    world.click(world.ask("Look").replies[0], "approve")
    assert "wiki__get-page" in world.models.prompts[0].tools
    assert wiki.calls == [("get-page", {"id": "7"})]


@pytest.mark.parametrize("name", [OLD_NAME, "wiki__get-page"])
def test_either_name_disables_it(open_world, wiki, name):
    wiki.tools.append(tool_with("get-page", "Get a page.", "id"))
    world = open_world((OLD_NAME, {}), ("wiki__get-page", {}), DISABLED_TOOLS=name)
    world.ask("Look")
    assert ["There is no tool" in each for each in world.models.prompts[-1].results] == [True] * 2


def test_null_is_sent_only_where_it_is_a_value(open_world, wiki):
    row = {"type": "object", "properties": {"note": {"type": "string"}}}
    wiki.tools[0]["input_schema"]["properties"] |= {
        "limit": {"type": "integer"},
        "owner": {"type": ["string", "null"]},
        "rows": {"type": "array", "items": row},
    }
    given = {"query": "a", "limit": None, "owner": None, "rows": [{"note": None}]}
    world = open_world(("wiki__search", given))
    card = world.ask("Look").replies[0]
    assert "owner" in card.shown and "limit" not in card.shown
    world.click(card, "approve")
    assert wiki.calls == [("search", {"query": "a", "owner": None, "rows": [{}]})]


def test_a_tool_that_cannot_be_called_plainly_is_not_offered(internet):
    from tests.stack.mcp_server import Wiki

    with Wiki(legacy=True) as wiki, World(internet, MCP_SERVERS={"wiki": wiki.config()}) as world:
        wiki.tools[0]["execution"] = {"task_support": "required"}
        world.ask("Hello")
        assert [name for name in world.models.prompts[0].tools if "__" in name] == [
            "wiki__create_page"
        ]


@pytest.mark.parametrize(
    ("texts", "data"),
    [
        (["2 pages"], {"pages": ["OKAPI"]}),
        (['{ "pages": ["OKAPI"] }'], {"pages": ["OKAPI"]}),
        (["OKAPI"], {"result": "OKAPI"}),
        (["OKAPI", "ZEBRA"], {"result": ["OKAPI", "ZEBRA"]}),
    ],
)
def test_data_comes_once_and_pictures_come_too(open_world, wiki, texts, data):
    Image.new("RGB", (40, 30), "red").save(png := io.BytesIO(), "PNG")
    pictures = [
        types.ImageContent(data=base64.b64encode(each).decode(), mime_type="image/png")
        for each in (png.getvalue(), b"not a picture")
    ]
    content = [*(types.TextContent(text=each) for each in texts), *pictures]
    wiki.answer = lambda *_: types.CallToolResult(content=content, structured_content=data)
    world = open_world(search("a"), config={"no_approval": ["search"]})
    world.ask("Look")
    prompt = world.models.prompts[-1]
    assert prompt.results[0].count("OKAPI") == 1 and "cannot be read" in prompt.results[0]
    assert [Image.open(io.BytesIO(each)).size for each in prompt.images] == [(40, 30)]
