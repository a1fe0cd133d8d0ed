from src.store.memos import MAX_CONTENT_CHARS, MAX_MEMOS
from tests.fixtures import call_tool


def test_a_key_is_replaced_whatever_its_case(tool_context):
    for key, content in (("Team lunch", "Monday"), ("team  LUNCH", "Friday")):
        call_tool(tool_context(), "save_memo", key=key, content=content)
    assert call_tool(tool_context(), "read_memo", key="*").text == "## team LUNCH\nFriday"


def test_the_limits_refuse_and_lose_nothing(tool_context):
    longest = "가" * MAX_CONTENT_CHARS
    assert call_tool(tool_context(), "save_memo", key="k", content=longest + "!").is_error
    for number in range(MAX_MEMOS):
        assert not call_tool(
            tool_context(), "save_memo", key=f"k{number}", content=longest
        ).is_error
    assert (
        "Delete one first" in call_tool(tool_context(), "save_memo", key="more", content="x").text
    )
    assert call_tool(tool_context(), "read_memo", key="k25").text.endswith(longest)
    everything = call_tool(tool_context(), "read_memo", key="*").text
    assert all(f"k{number}" in everything for number in range(MAX_MEMOS))
