import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.slack.reading.text import files_of, mentioned_ids, read_message

NAMES = {"U1": "Asker", "C1": "general"}


def read(**message):
    return read_message(message, NAMES)


def text(words, **style):
    return {"type": "text", "text": words, "style": style}


def part(*elements, kind="section", **more):
    return {"type": f"rich_text_{kind}", "elements": list(elements), **more}


def rich(*parts):
    return {"type": "rich_text", "elements": list(parts)}


def mrkdwn(words):
    return {"type": "mrkdwn", "text": words}


@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("<@U1> <@W9> <@U9|old>", "@Asker @W9 @old"),
        ("<#C1> <#C1|> <#C2|dev> <#G9>", "#general (C1) #general (C1) #C2 #G9"),
        ("<https://a.com/?x=1&amp;y=2|R&amp;D>", "R&D (https://a.com/?x=1&y=2)"),
        ("<https://a.com> <http://a.com|a.com>", "https://a.com http://a.com"),
        ("<mailto:a@b.com|a@b.com>", "a@b.com"),
        ("<!here|here> <!subteam^S1|@ops> <!subteam^S2>", "@here @ops @S2"),
        ("<!date^0^{date}|Jan 1> <!date^60^{date}>", "Jan 1 1970-01-01 00:01 UTC"),
        ("a &lt; b &amp;&amp; c", "a < b && c"),
        ("&amp;lt; &lt;@U1&gt; &copy; <div>", "&lt; <@U1> &copy; <div>"),
    ],
)
def test_markup_is_resolved_once(sent, shown):
    assert read(text=sent) == shown


def test_only_the_names_that_are_needed_are_asked_for():
    message = {
        "text": "<@U1> <#C1|> <#C2|dev> &lt;@U3&gt; <!subteam^S1>",
        "attachments": [{"blocks": [rich(part({"type": "user", "user_id": "W4"}))]}],
    }
    assert mentioned_ids(message) == {"U1", "C1", "C2", "W4"}


def test_rich_text_is_read_instead_of_its_copy():
    block = rich(
        part({"type": "user", "user_id": "U1"}, text(" see ", bold=True), text("&lt;\n")),
        part(part(text("a")), part(text("b", code=True)), kind="list", style="ordered", offset=2),
        part(part({"type": "emoji", "name": "tada"}), kind="list", indent=1),
        part({"type": "link", "url": "https://a.com", "text": "said"}, kind="quote"),
        part(text("if a < b:\n    pass"), kind="preformatted"),
    )
    assert read(text="<@U1> *see* and so on", blocks=[block]) == (
        "@Asker **see** &lt;\n3. a\n4. `b`\n    - :tada:\n> said (https://a.com)\n"
        "```\nif a < b:\n    pass\n```"
    )


def test_our_own_answer_is_read_without_its_furniture():
    blocks = [
        {"type": "markdown", "text": "**(주)\u200b**는 <@U1> `&lt;`"},
        {"type": "context", "block_id": "bot:footer", "elements": [mrkdwn("2 tools")]},
        {"type": "actions", "elements": [{"type": "button", "text": mrkdwn("Retry")}]},
    ]
    assert read(text="Something shorter…", blocks=blocks) == "**(주)**는 @Asker `&lt;`"


def test_an_alert_in_blocks():
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Deploy failed"}},
        {"type": "section", "text": mrkdwn("*api*"), "fields": [mrkdwn("By <@U1>")]},
        {"type": "divider"},
        {"type": "context", "elements": [mrkdwn("prod")]},
    ]
    shown = "## Deploy failed\n\n*api*\nBy @Asker\n\n---\n\nprod"
    assert read(text="api: Deploy failed", blocks=blocks) == shown
    assert read(text="Severity 1", blocks=blocks) == f"Severity 1\n\n{shown}"


def test_an_alert_in_legacy_attachments():
    alert = {
        "fallback": "CPU is high",
        "title": "CPU",
        "title_link": "https://a.com/1",
        "text": "&gt; 90%",
        "fields": [{"title": "Host", "value": "web-1"}, {"title": "Count", "value": 0}],
    }
    assert read(attachments=[alert, {"fallback": "Only this"}]) == (
        "CPU (https://a.com/1)\n> 90%\nHost: web-1\nCount: 0\n\nOnly this"
    )


@pytest.mark.parametrize("copy", ["", "one\ntwo"])
def test_a_forwarded_message_is_a_quotation_with_its_author(copy):
    forwarded = {
        "is_share": True,
        "author_name": "Guest",
        "text": copy,
        "message_blocks": [{"message": {"blocks": [rich(part(text("one\ntwo")))]}}],
    }
    assert read(text="Look", attachments=[forwarded]) == (
        "Look\n\n> Forwarded message from Guest:\n> one\n> two"
    )


def test_an_unfurled_page_is_a_quotation():
    assert (
        read(attachments=[{"from_url": "https://a.com", "title": "A", "text": "B"}]) == "> A\n> B"
    )


def test_a_pasted_table():
    rows = [
        [{"type": "raw_text", "text": "a|b"}, rich(part(text("c\nd")))],
        [{"type": "raw_number", "value": 0}, None],
    ]
    table = {"fallback": "[no preview available]", "blocks": [{"type": "table", "rows": rows}]}
    assert read(attachments=[table]) == "| a\\|b | c d |\n| --- | --- |\n| 0 |  |"


def test_files_include_forwarded_ones_but_no_tombstones():
    message = {
        "files": [{"id": "F1"}, {"id": "F2", "mode": "tombstone"}],
        "attachments": [{"is_share": True, "files": [{"id": "F3"}, {"id": "F1"}]}],
    }
    assert files_of(message) == [{"id": "F1"}, {"id": "F3"}]


KEYS = st.sampled_from(
    ["text", "elements", "blocks", "rows", "fields", "style", "indent", "timestamp", "files", "id"]
)
KINDS = st.sampled_from(
    ["rich_text", "rich_text_list", "table", "context", "section", "date", "user", "mrkdwn", None]
)
junk = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "<!date^x>", "<|>", "<@U1>"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.builds(
            lambda kind, rest: [{"type": kind, **rest}], KINDS, st.dictionaries(KEYS, inner)
        )
    ),
    max_leaves=15,
)


@given(junk, junk)
def test_malformed_messages_never_raise(first, second):
    message = {"text": first, "blocks": second, "attachments": first, "files": second}
    assert isinstance(read_message(message, NAMES), str)
    assert mentioned_ids(message) <= {"U1"}
    assert all(file["id"] is not None for file in files_of(message))
