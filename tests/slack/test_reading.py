import pytest
from hypothesis import given
from hypothesis import strategies as st

from src.core.links import KnownLinks
from src.slack.reading.text import describe_file, files_of, read_message, read_with_names
from src.slack.reply import blocks as own

NAMES = {"U1": "Asker", "C1": "general", "S3": "oncall"}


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
        ("<https://a.com> <http://a.com|a.com>", "https://a.com a.com"),
        ("<mailto:a@b.com|a@b.com>", "a@b.com"),
        ("<!here|here> <!subteam^S1|@ops> <!subteam^S2>", "@here @ops (group S1) @group S2"),
        ("<!subteam^S3|@old>", "@oncall (group S3)"),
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
    assert read_with_names(message, {})[1].keys() == {"U1", "C1", "C2", "S1", "W4"}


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
        {"type": "plan", "block_id": "bot:steps", "title": "Steps"},
        own.actions(own.button(own.STOP, "Stop", "U1 C1:1798896702.539033")),
        own.actions(own.button(own.APPROVE, "Approve", "task:U1:70d026:1798896846")),
        own.actions(own.button("bot:retry", "Retry", "1")),
        own.feedback("asked:command:1.DC24DBD9C713", "en"),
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


@pytest.mark.parametrize("typed", ["db.a.com", "a.com/x?y=1", "A.com/x", "a.com:8080/x"])
def test_a_host_name_reads_as_typed_and_can_still_be_opened(typed):
    shown, links = read(text=f"see <http://{typed}|{typed}>"), KnownLinks()
    links.add(shown)
    assert shown.startswith(f"see {typed}") and f"http://{typed}" in links


def button(label, **more):
    return {"type": "button", "text": mrkdwn(label), **more}


OPTION = {"text": mrkdwn("Logs"), "url": "https://a.com/logs"}
TASK = {
    "task_id": "1",
    "title": "Search",
    "status": "in_progress",
    "output": rich(part(text("2 hits"))),
    "sources": [{"type": "url", "url": "https://a.com", "text": "A"}],
}
SERIES = {"name": "p99", "data": [{"label": "Mon", "value": 0}, {"label": "Tue", "value": 4}]}


@pytest.mark.parametrize(
    ("block", "shown"),
    [
        (
            {
                "type": "section",
                "text": mrkdwn("Slow"),
                "accessory": button("Graph", url="https://a.com"),
            },
            "Slow\n[button: Graph (https://a.com)]",
        ),
        (
            own.actions(
                button("Approve", action_id="approve", value="42"),
                {"type": "overflow", "options": [OPTION]},
            ),
            "[button: Approve] [overflow: Logs (https://a.com/logs)]",
        ),
        (
            {
                "type": "input",
                "label": mrkdwn("Due"),
                "element": {"type": "datepicker", "action_id": "a", "initial_date": "2027-01-04"},
            },
            "Due\n[datepicker: set to 2027-01-04]",
        ),
        (
            {"type": "plan", "title": "Plan", "tasks": [TASK]},
            "Plan\n[in progress] Search\n2 hits\nA (https://a.com)",
        ),
        (
            {
                "type": "container",
                "title": mrkdwn("More"),
                "child_blocks": [rich(part(text("In")))],
            },
            "More\nIn",
        ),
        (
            {
                "type": "carousel",
                "elements": [
                    {
                        "type": "card",
                        "title": mrkdwn("A"),
                        "subtext": mrkdwn("B"),
                        "actions": [button("Go")],
                    }
                ],
            },
            "A\nB\n[button: Go]",
        ),
        (
            {
                "type": "data_visualization",
                "title": "Latency",
                "chart": {"type": "line", "series": [SERIES]},
            },
            "[line chart: Latency]\np99: Mon 0, Tue 4",
        ),
        (
            {
                "type": "data_table",
                "caption": "Sales",
                "rows": [[{"type": "raw_text", "text": "a"}]],
            },
            "Sales\n\n| a |\n| --- |",
        ),
        ({"type": "alert", "level": "error", "text": mrkdwn("Down")}, "[error]\nDown"),
        (
            {"type": "video", "title": mrkdwn("Demo"), "video_url": "https://a.com"},
            "Demo (https://a.com)",
        ),
        ({"type": "context", "elements": [{"type": "image", "alt_text": "red"}]}, "[image: red]"),
        ({"type": "call", "call": {"v1": {"join_url": "https://a.com"}}}, "[call: https://a.com]"),
        ({"type": "not_yet_invented"}, "[not yet invented]"),
    ],
)
def test_no_block_vanishes(block, shown):
    assert read(blocks=[block]) == shown


@pytest.mark.parametrize(
    ("element", "shown"),
    [
        ({"type": "usergroup", "usergroup_id": "S3"}, "@oncall (group S3)"),
        ({"type": "canvas", "file_id": "F1", "label": "Minutes"}, "[canvas: Minutes (F1)]"),
        ({"type": "list_record", "file_id": "F2"}, "[list item: (F2)]"),
        ({"type": "message_mention", "channel_id": "C1", "message_ts": "1.2"}, "[message: C1 1.2]"),
        ({"type": "citation", "text": "A", "url": "https://a.com"}, "A (https://a.com)"),
        ({"type": "team", "team_id": "T1"}, "[team]"),
    ],
)
def test_no_mention_vanishes(element, shown):
    assert read(blocks=[rich(part(element))]) == shown


def test_a_legacy_button_a_picture_and_a_deleted_file_leave_a_trace():
    action = {"type": "button", "text": "Ack", "url": "https://a.com"}
    alert = {"fallback": "CPU", "image_url": "https://a.com/g.png", "actions": [action]}
    assert read(attachments=[alert], files=[{"id": "F1", "mode": "tombstone"}]) == (
        "CPU\n[image] [button: Ack (https://a.com)]\n\n[a deleted file]"
    )


def test_a_huddle():
    room = {"name": "Sync", "participant_history": ["U1", "U2"], "date_start": 60, "date_end": 780}
    huddle = {"subtype": "huddle_thread", "room": room}
    assert read(**huddle) == "[huddle: Sync; with @Asker, @U2; lasted 12 min]"
    assert read_with_names(huddle, {})[1].keys() == {"U1", "U2"}


MAIL = {
    "mode": "email",
    "subject": "Invoice\noverdue",
    "from": [{"name": "Billing", "address": "billing@a.com"}],
    "attachments": [{"filename": "invoice.pdf"}],
}
CLIP = {"preview": {"content": "Hello", "has_more": True}}


@pytest.mark.parametrize(
    ("file", "described"),
    [
        ({}, ""),
        (
            MAIL,
            "an e-mail; from: Billing <billing@a.com>; subject: Invoice overdue; "
            "attachments: invoice.pdf",
        ),
        ({"url_private": None}, "still being processed by Slack"),
        ({"mode": "quip", "is_huddle_canvas": True}, "a canvas with the notes of a huddle"),
        (
            {"subtype": "slack_audio", "duration_ms": 65_000, "transcription": CLIP},
            "a voice clip; 1:05 long; transcript begins: Hello",
        ),
        ({"is_external": True}, "kept outside Slack at https://a.com/f"),
        ({"file_access": "access_denied"}, "not open to the bot"),
    ],
)
def test_a_file_is_described(file, described):
    assert describe_file({"id": "F1", "url_private": "https://a.com/f"} | file) == described


KEYS = st.sampled_from(
    [
        *("text", "elements", "blocks", "rows", "fields", "style", "indent", "timestamp", "files"),
        *("id", "options", "actions", "title", "chart", "tasks", "level", "mode", "from", "room"),
    ]
)
KINDS = st.sampled_from(
    [
        *("rich_text", "rich_text_list", "table", "context", "section", "date", "user", "mrkdwn"),
        *("button", "plan", "header", "data_visualization", "canvas", None),
    ]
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
    assert read_with_names(message, {})[1].keys() <= {"U1"}
    assert all(file["id"] is not None for file in files_of(message))
    assert "\n" not in describe_file({"mode": "email", "from": first, "attachments": second})
