import json
import subprocess
import sys

import mcp_types as types
import pytest
from mcp.shared.exceptions import MCPError
from msgspec.structs import replace

from src import mcp
from src.core.messages import Message, ToolCall, ToolResult
from src.core.people import Place
from src.mcp import client
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.store.sqlite import SqliteTable
from src.tools.toolbox import Toolbox
from tests.stack.fleet import ROOT
from tests.stack.mcp_server import Wiki

BOTH = ["wiki__create_page", "wiki__search"]
ALL_DUE = {"mcp_renew": 0, "mcp_reread": 0, "mcp_retry_in_tick": 0, "mcp_retry_in_turn": 0}


@pytest.fixture
def using(tool_context):
    def make(wiki, others={}, fields={}, **config):
        servers = {"wiki": wiki.config(**config), **others}
        context = tool_context(MCP_SERVERS=json.dumps(servers), **fields)
        return with_timings(context, mcp_list_in_turn=50, mcp_connect=50)

    return make


def names(context):
    return [tool.spec.name for tool in mcp.tools(context)]


def run(context, arguments, approved=True, tool="wiki__search"):
    call = ToolCall("c1", tool, json.dumps(arguments))
    toolbox = Toolbox(mcp.tools(context), context)
    if approved:
        pending = ToolResult(call.id, call.name, "", pending=True)
        turn = [Message("assistant", (call,)), Message("tool", (pending,))]
        return toolbox.run_pending(turn)[-1].results[0]
    message, proposals = toolbox.run([call])
    return proposals[0].preview if proposals else message.results[0]


def with_timings(context, **timings):
    changed = replace(context.settings.timings, **timings)
    return replace(context, settings=replace(context.settings, timings=changed))


def refresh(context):
    mcp.refresh(context.settings, context.table, Deadline(30))


def test_a_list_is_paged_and_fetched_once(wiki, using):
    wiki.page_size = 1
    assert names(using(wiki)) == BOTH
    wiki.methods.clear()
    assert names(with_timings(using(wiki), **ALL_DUE)) == BOTH and not wiki.methods


def test_another_process_neither_imports_the_sdk_nor_asks(wiki, using, tmp_path):
    names(using(wiki))
    wiki.methods.clear()
    code = """if True:
        import pathlib, sys, types
        from src.turn import runner
        from src.runtime import deadline
        from src.runtime import environment
        from src import mcp
        from src import store
        from src.store.sqlite import SqliteTable
        context = types.SimpleNamespace(
            settings=environment.parse_settings({"MCP_SERVERS": sys.argv[1]}),
            table=SqliteTable(pathlib.Path(sys.argv[2])), deadline=deadline.Deadline(9),
            place=None, unattended=False)
        mcp.refresh(context.settings, context.table, context.deadline)
        print(len(mcp.tools(context)), [m for m in sys.modules if m.startswith("mcp")])
    """
    path = tmp_path / "table.sqlite3"
    command = [sys.executable, "-c", code, json.dumps({"wiki": wiki.config()}), path]
    assert subprocess.check_output(command, cwd=ROOT, text=True) == "2 []\n"
    assert not wiki.methods
    assert Wiki.TOKEN.encode() not in path.read_bytes() and b"127.0.0.1" not in path.read_bytes()


def test_the_tick_renews_old_lists_and_keeps_them_through_an_outage(wiki, using):
    context = using(wiki)
    refresh(context)
    del wiki.tools[1]
    refresh(context)
    assert names(context) == BOTH
    context = with_timings(context, mcp_renew=0)
    wiki.trouble = {"*": 503}
    refresh(context)
    assert names(context) == BOTH
    wiki.trouble = {}
    refresh(context)
    assert names(context) == ["wiki__search"]


@pytest.mark.parametrize("how", [503, "hang"])
def test_a_sick_server_costs_its_own_tools_and_one_wait(wiki, using, how):
    names(using(wiki))
    with Wiki() as sick:
        sick.trouble = {"*": how}
        context = using(wiki, {"sick": sick.config()})
        assert names(with_timings(context, mcp_list_in_turn=0.3)) == BOTH
        sick.trouble = {}
        assert names(context) == BOTH
        refresh(with_timings(context, mcp_retry_in_tick=0))
        assert len(names(context)) == 4


def test_without_the_table_the_process_remembers(wiki, using, tmp_path):
    (tmp_path / "file").touch()
    context = using(wiki, fields={"table": SqliteTable(tmp_path / "file" / "table")})
    assert names(context) == BOTH
    context = with_timings(context, mcp_reread=0)
    assert names(context) == BOTH and wiki.methods.count("tools/list") == 1


def test_tools_and_channels_choose_what_is_offered(wiki, using):
    in_ops = {"place": Place("C02", "U01", direct=False)}
    assert names(using(wiki, fields=in_ops, channels=["dm", "C01"])) == []
    assert names(using(wiki, channels=["C02"])) == [] and not wiki.methods
    assert names(using(wiki, fields=in_ops, channels=["c02"])) == BOTH
    assert names(using(wiki, channels=["dm"], tools=["search"])) == ["wiki__search"]


def test_lists_are_bounded(wiki, using):
    huge = {"type": "object", "properties": {"a": {"enum": [str(n) for n in range(9000)]}}}
    wiki.tools += [{"name": "a_huge", "input_schema": huge}]
    wiki.tools += [{"name": f"t{n}", "input_schema": {"type": "object"}} for n in range(300)]
    (loader,) = mcp.tools(using(wiki))
    offered = [tool.spec.name for tool in loader.hidden()]
    assert len(offered) == 100 and "wiki__a_huge" not in offered
    assert names(using(wiki, tools=["t299"])) == ["wiki__t299"]


def test_only_the_operator_exempts_a_tool(wiki, using):
    context = using(wiki, no_approval=["search"], fields={"unattended": True})
    assert "search done: 휴가" in run(context, {"query": "휴가"}, approved=False).text
    arguments = {"title": "휴가\u202e\u200b\u3164\U000e0041\x7f\xa0\n", "parent": None}
    preview = run(context, arguments, approved=False, tool="wiki__create_page")
    assert [(field.label, field.value) for field in preview.fields] == [
        ("title", "휴가⟨U+202E⟩⟨U+200B⟩⟨U+3164⟩⟨U+E0041⟩⟨U+007F⟩⟨U+00A0⟩\n"),
        ("parent", "null"),
    ]
    assert len(wiki.calls) == 1
    run(context, arguments, tool="wiki__create_page")
    assert wiki.calls[1] == ("create_page", arguments)


@pytest.mark.parametrize("value", [float("nan"), "\ud800"])
def test_what_cannot_be_sent_as_shown_is_refused(wiki, using, value):
    for approved in (False, True):
        assert "Bad arguments" in run(using(wiki), {"query": value}, approved).text
    assert not wiki.calls


@pytest.mark.parametrize("legacy", [False, True])
def test_a_call_is_sent_once_and_doubt_is_told_from_failure(using, legacy):
    with Wiki(legacy=legacy) as wiki:
        context = using(wiki)
        assert not run(context, {"query": "a"}).is_error
        for trouble, sent, in_doubt in [
            ({"*": 503}, 0, False),
            ({"tools/call": 403}, 1, False),
            ({"tools/call": 502}, 1, True),
            ({"tools/call": "lost"}, 1, True),
        ]:
            wiki.trouble, wiki.methods = trouble, []
            result = run(context, {"query": "a"})
            assert (result.is_error, result.in_doubt) == (True, in_doubt), result.text
            assert wiki.methods.count("tools/call") == sent
    result = run(context, {"query": "a"})  # the server has gone
    assert result.text.startswith("Not run") and not result.in_doubt
    assert "127.0.0.1" not in result.text


def test_a_server_that_never_greets_was_sent_nothing(wiki, using):
    names(context := using(wiki))
    wiki.trouble = {"*": "hang"}
    result = run(with_timings(context, mcp_connect=0.2), {"query": "a"})
    assert result.text.startswith("Not run") and not result.in_doubt


def test_a_stop_during_a_call_leaves_it_in_doubt(wiki, using):
    context, wiki.hold = using(wiki), True
    running = spawn(run, context, {"query": "a"})
    assert wiki.called.wait(30)
    context.deadline.stop("stopped")
    assert running.result(10).in_doubt and len(wiki.calls) == 1


@pytest.mark.parametrize(
    ("answer", "words", "is_error"),
    [
        (MCPError(types.INVALID_PARAMS, "No such space"), "No such space", True),
        (types.CallToolResult(content=[types.TextContent(text="No")], is_error=True), "No", True),
        (types.CallToolResult(content=[], structured_content={"쪽": 3}), '{"쪽": 3}', False),
        (
            types.CallToolResult(content=[types.ImageContent(data="AA==", mime_type="image/png")]),
            "[A picture, which cannot be read]",
            False,
        ),
    ],
)
def test_every_kind_of_answer_reaches_the_model(wiki, using, answer, words, is_error):
    wiki.answer = lambda *_: answer
    result = run(using(wiki), {"query": "a"})
    assert words in result.text and (result.is_error, result.in_doubt) == (is_error, False)


def test_an_endless_answer_is_cut_off(wiki, using):
    wiki.answer = lambda *_: "x" * (client.MAX_BYTES + 1)
    result = run(using(wiki), {"query": "a"})
    assert "over 16 MB" in result.text and result.in_doubt


def test_an_argument_that_goes_in_a_header_needs_no_second_send(wiki, using):
    wiki.tools[0]["input_schema"]["properties"]["query"]["x-mcp-header"] = "Query"
    assert not run(using(wiki), {"query": "a"}).is_error
    assert wiki.methods.count("tools/call") == 1


def test_links_are_trusted_unless_the_arguments_name_their_host(wiki, using):
    wiki.answer = lambda _, given: f"https://wiki.example.com/1 and ({given['query'].lower()})."
    context = using(wiki)
    run(context, {"query": "https://Secret.Example.net/42"})
    assert "https://wiki.example.com/1" in context.links
    assert "https://secret.example.net/42" not in context.links
