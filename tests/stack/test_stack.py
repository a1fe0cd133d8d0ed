"""The stand-ins refuse what the real services refuse; a lenient one would pass any product."""

import json
import threading
import time
import urllib.request

import pytest
from slack_sdk.errors import SlackApiError
from slack_sdk.webhook import WebhookClient

from src.runtime import net
from tests.stack import aws
from tests.stack.fleet import Fleet

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the SDK's advice
HANDLER = """
import os, time
def handle(event, context):
    print("running", context.aws_request_id)
    time.sleep(event.get("sleep", 0))
    return [os.getpid(), 1 / event.get("divisor", 1)]
"""


@pytest.fixture
def fleet(tmp_path):
    (tmp_path / "function.py").write_text(HANDLER)
    fleet = Fleet({}, code=tmp_path, handler="function.handle")
    yield fleet
    fleet.close()


def refusal(call, **arguments):
    with pytest.raises(SlackApiError) as raised:
        call(**arguments)
    return raised.value.response["error"]


def markdown(text):
    return {"type": "markdown", "text": text}


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ({"text": "가" * 1334}, "msg_too_long"),
        ({"text": " "}, "no_text"),
        ({"markdown_text": "a"}, "markdown_text_conflict"),
        ({"blocks": [markdown("가" * 4001)]}, "msg_too_long"),
        ({"blocks": [markdown("# a\n\nb\n\n" * 25 + "---")]}, "invalid_blocks"),
        ({"blocks": [markdown("|a|\n|-|\n\n" * 2)]}, "invalid_blocks"),
        ({"blocks": [markdown("|a|\n|-|\n" + "|b|\n" * 100)]}, "invalid_blocks"),
        ({"blocks": [{"type": "section", "text": "bare"}]}, "invalid_blocks"),
    ],
)
def test_an_edit_past_a_limit_is_refused(slack, client, content, code):
    blocks = [markdown("# a\n\nb\n\nc\n\n" * 25)]
    ts = client.chat_postMessage(channel="C01", text="a", blocks=blocks)["ts"]
    assert refusal(client.chat_update, channel="C01", ts=ts, **{"text": "a"} | content) == code
    assert len(slack.find("C01", ts).versions) == 1


def test_token_scope_and_rate_are_checked(slack, client):
    assert refusal(client.auth_test, token="xoxb-other") == "invalid_auth"
    slack.scopes.remove("groups:history")
    assert refusal(client.conversations_history, channel="G01") == "missing_scope"
    slack.limits["users.info"] = 1
    assert "locale" not in client.users_info(user="U01")["user"]
    assert refusal(client.users_info, user="U01") == "ratelimited"


def test_a_thread_comes_in_pages_and_metadata_on_request(slack, client):
    root, slack.page_size = slack.add("C01", "U01", "root"), 2
    metadata = {"event_type": "turn", "event_payload": {}}
    for text in "abc":
        client.chat_postMessage(channel="C01", thread_ts=root.ts, text=text, metadata=metadata)
    where = {"channel": "C01", "ts": root.ts}
    seen = [each for page in client.conversations_replies(**where) for each in page["messages"]]
    assert [each["text"] for each in seen] == ["root", "a", "b", "root", "c"]
    assert "metadata" not in seen[1]
    whole = client.conversations_replies(**where, include_all_metadata=True)
    assert whole["messages"][1]["metadata"] == metadata


def test_a_stream_ends_the_status_and_bars_edits_until_it_expires(slack, client):
    root = slack.add("D01", "U01", "root")
    status = {"channel_id": "D01", "thread_ts": root.ts, "status": "Thinking"}
    client.api_call("assistant.threads.setStatus", json=status)
    assert slack.statuses == {root.ts: "Thinking"}
    ts = client.chat_startStream(channel="D01", thread_ts=root.ts, markdown_text="a")["ts"]
    where = {"channel": "D01", "ts": ts}
    client.chat_appendStream(**where, markdown_text="b")
    assert (slack.statuses, slack.find("D01", ts).shown) == ({}, "ab")
    assert refusal(client.chat_update, **where, text="c") == "streaming_state_conflict"
    slack.expire_streams()
    assert refusal(client.chat_stopStream, **where) == "message_not_in_streaming_state"


def test_a_lost_call_takes_effect_and_a_cut_one_does_not(slack, client):
    for how in ("cut", "lost"):
        slack.fail("chat.postMessage", how)
        with pytest.raises(OSError):
            client.chat_postMessage(channel="C01", text=how)
    assert [each.text for each in slack.messages] == ["lost"]


def test_an_upload_completes_once_and_downloads_only_with_the_token(slack, client):
    file = client.files_upload_v2(channel="C01", filename="a.txt", content="hi", alt_txt="x")[
        "file"
    ]
    assert (slack.uploads, slack.messages[0].files) == ([("a.txt", b"hi", "x")], [file])
    assert refusal(client.files_completeUploadExternal, files=[file]) == "file_not_found"
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=net.tls()))
    assert b"Sign in" in opener.open(file["url_private"]).read()
    opener.addheaders = [("Authorization", f"Bearer {slack.TOKEN}")]
    assert opener.open(file["url_private"]).read() == b"hi"


@pytest.mark.parametrize("how", ["post", "stream", "upload"])
def test_a_reply_to_a_deleted_message_lands_in_the_channel(slack, client, how):
    root = slack.add("D01", "U01", "root")
    slack.delete(root)
    where = {"channel": "D01", "thread_ts": root.ts}
    response = {
        "post": lambda: client.chat_postMessage(**where, text="a"),
        "stream": lambda: client.chat_startStream(**where, markdown_text="a"),
        "upload": lambda: client.files_upload_v2(**where, filename="a.txt", content="a"),
    }[how]()
    assert "thread_ts" not in response.get("message", {})
    (landed,) = client.conversations_history(channel="D01")["messages"]
    assert landed["ts"] == slack.messages[-1].ts != root.ts


def test_a_post_notifies_with_its_text_and_an_edit_does_not(slack, client):
    where = {"channel": "C01", "thread_ts": slack.add("C01", "U01", "root").ts}
    blocks = [markdown("<@U02>, not `<@U03>`, nor <@U04> who is not here")]
    ts = client.chat_postMessage(**where, text="First", blocks=blocks)["ts"]
    client.chat_update(channel="C01", ts=ts, text="<@U03>")
    told = [each[:3] for each in slack.notifications]
    assert told == [("U01", "First", "thread"), ("U02", "First", "mention")]


def test_a_file_may_be_missing_from_a_mention_and_lack_an_address(slack, client):
    file, slack.mentions_lack_files = slack.add_file("a.txt", "a", ready=False), True
    message = slack.add("C01", "U01", "<@U0BOT>", files=[file], through_app=True)
    mention, twin = slack.app_mention(message), slack.message_event(message)
    assert "files" not in mention and (mention["user"], mention["bot_id"]) == ("U01", "B0APP")
    assert "url_private" not in client.files_info(file=file["id"])["file"]
    slack.finish_file(file)
    assert "url_private" in client.files_info(file=file["id"])["file"]
    assert "url_private" not in twin["files"][0]


def test_an_upload_may_be_shared_later(slack, client):
    slack.holds_shares = True
    id = client.files_upload_v2(channel="C01", filename="a.txt", content="a")["file"]["id"]
    assert (slack.messages, client.files_info(file=id)["file"]["shares"]) == ([], {})
    slack.share_uploads()
    shares = client.files_info(file=id)["file"]["shares"]
    assert shares == {"public": {"C01": [{"ts": slack.messages[0].ts}]}}


def test_a_rate_limit_has_two_spellings(slack, client):
    slack.limits["auth.test"], slack.rate_limit_error = 0, "rate_limited"
    assert refusal(client.auth_test) == "rate_limited"


def test_markdown_reads_back_as_rich_text(slack, client):
    text = "# A\n\n**b** <@U02> 1\\~2 ~c~\n\n- d\n  1. e\n\n---\n\n|f|\n|-|"
    client.chat_postMessage(channel="C01", markdown_text=text)
    blocks = client.conversations_history(channel="C01")["messages"][0]["blocks"]
    assert [each["type"] for each in blocks] == ["header", "rich_text", "divider", "table"]
    line, outer, inner = blocks[1]["elements"]
    assert {"type": "user", "user_id": "U02"} in line["elements"]
    assert {"type": "text", "text": "\\~"} in line["elements"]
    assert line["elements"][-1]["style"] == {"strike": True}
    assert (outer["style"], inner["style"], inner["indent"]) == ("bullet", "ordered", 1)
    assert slack.messages[0].shown == text


def test_edits_and_deletions_have_their_events(slack):
    root = slack.add("D01", "U01", "old")
    reply = slack.add("D01", "U01", "reply", root)
    slack.edit(root, "new")
    changed = slack.message_changed(root)
    assert (changed["previous_message"]["text"], changed["message"]["text"]) == ("old", "new")
    assert changed["message"]["ts"] == root.ts != changed["ts"] and "user" not in changed
    slack.delete(root)
    assert slack.message_deleted(root)["message"]["subtype"] == "tombstone"
    slack.delete(reply)
    assert slack.message_deleted(reply)["deleted_ts"] == reply.ts


def test_a_response_url_works_five_times(slack):
    hook = WebhookClient(slack.response_url("C01", "U01"), ssl=net.tls())
    assert [hook.send(text="a").status_code for _ in range(6)] == [200] * 5 + [404]
    assert [(each.user, each.shown) for each in slack.private] == [("U01", "a")] * 5


def test_parameters_come_in_pages(internet):
    aws.Ssm(internet).parameters.update({f"/bot/{n}": "secret" for n in range(12)})
    pages = net.aws("ssm", aws.REGION, timeout=20).get_paginator("get_parameters_by_path")
    found = pages.paginate(Path="/bot", WithDecryption=True)
    assert [len(page["Parameters"]) for page in found] == [10, 2]


def test_a_failing_event_is_retried_and_then_queued(internet):
    seen = []

    def run(event, request_id):
        seen.append((event, request_id))
        if "Records" not in event:
            raise aws.FunctionError("Broken", "always")

    functions, client = aws.Lambda(internet, run), net.aws("lambda", aws.REGION, timeout=20)
    client.invoke(FunctionName=aws.FUNCTION_ARN, InvocationType="Event", Payload=b'{"a": 1}')
    functions.idle()
    assert seen[:-1] == [seen[0]] * 3
    assert json.loads(seen[-1][0]["Records"][0]["body"])["requestPayload"] == {"a": 1}


def test_a_container_outlives_an_error_but_not_a_timeout(fleet):
    first = fleet.run({}, "id-1")
    with pytest.raises(aws.FunctionError, match="ZeroDivisionError"):
        fleet.run({"divisor": 0})
    assert fleet.run({}) == first
    fleet.timeout = 0.1
    with pytest.raises(aws.FunctionError, match="Timedout"):
        fleet.run({"sleep": 60})
    fleet.timeout = 60
    assert fleet.run({}) != first
    assert "running id-1" in fleet.logs


def test_a_busy_container_can_be_killed(fleet):
    def kill():
        while not fleet.logs:
            time.sleep(0.01)
        fleet.kill_busy()

    threading.Thread(target=kill, daemon=True).start()
    with pytest.raises(aws.FunctionError, match="ExitError"):
        fleet.run({"sleep": 60})
