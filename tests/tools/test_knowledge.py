import pytest

from tests.fixtures import call_tool
from tests.stack.knowledge import Knowledge


def search(context):
    return call_tool(context, "search_knowledge", query="연차")


@pytest.mark.parametrize(
    ("kind", "region", "asked"),
    [("vector", "", "us-east-1"), ("managed", "ap-northeast-2", "ap-northeast-2")],
)
def test_both_kinds_return_passages_with_sources(internet, tool_context, kind, region, asked):
    base = Knowledge(internet, kind)
    context = tool_context(KNOWLEDGE_BASE_ID=base.ID, BEDROCK_REGION=region)
    assert "Source: https://wiki.example.com/leave\n연차는 15일입니다." in search(context).text
    assert "https://wiki.example.com/leave" in context.links
    assert (base.queries, base.regions) == (["연차"], [asked])


def test_long_passages_rows_and_pages_all_keep_their_source(internet, tool_context):
    base = Knowledge(internet)
    base.results = [
        {
            "content": {"text": "word " * 9000},
            "location": {"type": "S3", "s3Location": {"uri": "s3://docs/rules.pdf"}},
            "metadata": {"x-amz-bedrock-kb-document-page-number": 3.0},
        },
        {"content": {"row": [{"columnName": "days", "columnValue": "15"}]}, "documentId": "d-7"},
    ]
    text = search(tool_context(KNOWLEDGE_BASE_ID=base.ID)).text
    assert "Source: s3://docs/rules.pdf (page 3 or 4)" in text
    assert "characters cut" in text
    assert text.endswith("Source: d-7\ndays: 15")


def test_a_failure_names_the_fix_and_is_not_an_empty_result(internet, tool_context):
    base = Knowledge(internet)
    assert "KNOWLEDGE_BASE_ID" in search(tool_context(KNOWLEDGE_BASE_ID="OTHER12345")).text
    context, base.results = tool_context(KNOWLEDGE_BASE_ID=base.ID), []
    assert not search(context).is_error
    base.error = 403, "AccessDeniedException"
    result = search(context)
    assert result.is_error
    assert "bedrock:Retrieve" in result.text


def test_it_is_not_offered_without_an_id(tool_context):
    assert "There is no tool" in search(tool_context()).text
