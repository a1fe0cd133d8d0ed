"""Search, views, the newer blocks, canvases and a large workspace, through Slack's own SDK."""

import json

import pytest
from slack_sdk import WebClient

from src.runtime import net
from tests.stack.slack import BOT
from tests.stack.slack.server import FIRST_SCOPES
from tests.stack.slack.views import answer_submission
from tests.stack.test_stack import markdown, refusal

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the SDK's advice


def plain(text):
    return {"type": "plain_text", "text": text}


def task(id="1", **fields):
    return {"task_id": id, "title": "Search", "status": "complete"} | fields


SECTION = {"type": "section", "text": plain("Words")}
CONTAINER = {"type": "container", "title": plain("Steps"), "child_blocks": [SECTION]}
FIELD = {"type": "plain_text_input", "action_id": "question"}
INPUT = {"type": "input", "block_id": "ask", "label": plain("Question"), "element": FIELD}
MODAL = {"type": "modal", "title": plain("Ask"), "submit": plain("Go"), "blocks": [INPUT]}
DOCUMENT = {"type": "markdown", "markdown": "# Minutes"}


def token_in(slack, channel="C01", user="U01"):
    return slack.app_mention(slack.add(channel, user, f"<@{BOT}> where?"))["action_token"]


def test_search_finds_whole_words_in_public_channels(slack, client):
    slack.channels["C02"]["members"].remove(BOT)
    for channel, user in [("C01", "U01"), ("C02", "U02"), ("C04", "U05"), ("G01", "U01")]:
        slack.add(channel, user, "배포 is on Friday")
    slack.add("C01", "U01", "배포는 금요일")
    slack.add("C01", BOT, "배포")

    def found(query="배포", asked_in="C01", **more):
        token, order = token_in(slack, asked_in), {"sort": "timestamp"}
        answer = client.assistant_search_context(query=query, action_token=token, **order, **more)
        return [each["channel_id"] for each in answer["results"]["messages"]]

    assert found() == ["C04", "C02", "C01"]
    assert found(asked_in="C04") == ["C04"]
    assert found("friday from:<@U02>") == found("nothing OR 배포 in:<#C02>") == ["C02"]
    assert found(include_bots=True, sort_dir="asc") == ["C01", "C02", "C04", "C01"]
    assert found(before=1) == []


def test_search_comes_in_pages_that_each_count(slack, client):
    for _ in range(25):
        slack.add("C02", "U02", "okapi")
    slack.add("C02", "U02", "", files=[slack.add_file("a.txt", "okapi")])
    asked = {"query": "okapi", "action_token": token_in(slack), "content_types": "messages,files"}
    first, second = (page["results"] for page in client.assistant_search_context(**asked))
    assert [len(first["messages"]), len(second["messages"]), len(second["files"])] == [20, 5, 1]
    for _ in range(8):
        client.assistant_search_context(**asked)
    assert refusal(client.assistant_search_context, **asked) == "ratelimited"
    slack.skip(60)
    assert client.assistant_search_context(**asked)["ok"]


def test_search_needs_a_token_a_member_and_scopes(slack, client):
    def refused(token, **more):
        return refusal(client.assistant_search_context, query="a", action_token=token, **more)

    token = token_in(slack)
    assert "action_token" not in slack.message_event(slack.add("C01", "U01", "Chatter"))
    assert refused(None) == "invalid_action_token"
    assert refused(token_in(slack, "C03", "U04")) == "access_denied"
    assert refused(token, channel_types="private_channel") == "missing_scope"
    assert refused(token, limit=21) == "invalid_limit"
    slack.scopes = set(FIRST_SCOPES)
    assert refused(token) == "missing_scope"


def test_a_history_tells_of_replies_even_under_a_deleted_root(slack, client):
    root = slack.add("C01", "U01", "root")
    last = [slack.add("C01", user, "reply", root) for user in ("U02", "U03", "U02")][-1]
    slack.delete(root)
    (seen,) = client.conversations_history(channel="C01")["messages"]
    assert (seen["subtype"], seen["latest_reply"], seen["reply_count"]) == ("tombstone", last.ts, 3)
    assert seen["reply_users"] == ["U02", "U03"]


def test_a_trigger_opens_one_modal_which_is_submitted(slack, client):
    trigger = slack.message_action(slack.add("C01", "U02", "Hello"), "ask")["trigger_id"]
    late, opened = slack.trigger("U01"), client.views_open(trigger_id=trigger, view=MODAL)["view"]
    slack.expire_triggers()
    assert refusal(client.views_open, trigger_id=trigger, view=MODAL) == "exchanged_trigger_id"
    assert refusal(client.views_open, trigger_id=late, view=MODAL) == "expired_trigger_id"
    again = {"view_id": opened["id"], "hash": opened["hash"], "view": MODAL}
    client.views_update(**again)
    assert refusal(client.views_update, **again) == "hash_conflict"

    (modal,) = slack.modals
    state = slack.view_submission(modal, {"question": "Why?"})["view"]["state"]["values"]
    assert state == {"ask": {"question": {"type": "plain_text_input", "value": "Why?"}}}
    answer_submission(
        slack, modal, json.dumps({"response_action": "errors", "errors": {"ask": "No"}})
    )
    assert (modal.errors, modal.closed) == ({"ask": "No"}, False)
    answer_submission(slack, modal, "")
    assert refusal(client.views_update, view_id=modal.id, view=MODAL) == "not_found"


def test_the_home_tab(slack, client):
    button = {"type": "button", "action_id": "remove", "text": plain("Remove")}
    rows = [SECTION | {"accessory": button | {"value": value}} for value in "ab"]
    home = {"user_id": "U01", "view": {"type": "home", "blocks": rows}}
    client.views_publish(**home)
    click = slack.view_action(slack.homes["U01"], "remove", "b")
    assert click["actions"][0]["value"] == "b" and "channel" not in click
    assert slack.app_home_opened()["view"]["id"] == click["container"]["view_id"]
    slack.has_home_tab = False
    assert refusal(client.views_publish, **home) == "not_enabled"


@pytest.mark.parametrize(
    "wrong",
    [
        {"title": plain("a" * 25)},
        {"private_metadata": "a" * 3001},
        {"blocks": [SECTION] * 101},
        {"blocks": [markdown("a")]},
        {"blocks": [INPUT | {"element": {"type": "static_select", "options": []}}]},
    ],
)
def test_a_wrong_view_is_refused(client, wrong):
    assert client.blocks_validate(view=MODAL)["ok"]
    assert refusal(client.blocks_validate, view=MODAL | wrong) == "invalid_arguments"


@pytest.mark.parametrize(
    "block",
    [
        {"type": "plan", "title": plain("Plan"), "tasks": [task()]},
        {"type": "plan", "title": "Plan", "tasks": [task(), task()]},
        {"type": "plan", "title": "Plan", "tasks": [task(str(n)) for n in range(51)]},
        {"type": "task_card", **task(status="completed")},
        {"type": "task_card", **task(details="bare")},
        CONTAINER | {"child_blocks": [SECTION] * 11},
        CONTAINER | {"child_blocks": [{"type": "section"}]},
        CONTAINER | {"default_collapsed": True},
        {"type": "alert", "text": plain("Only in modals")},
        {"type": "table", "rows": [[{"type": "raw_text", "text": ""}]]},
    ],
)
def test_a_wrong_block_is_refused_even_without_a_token(slack, block):
    anybody = WebClient(ssl=net.tls())
    assert refusal(anybody.blocks_validate, blocks=[block]) == "invalid_blocks"


def test_a_plan_and_a_container_are_shown(slack, client):
    plan = {"type": "plan", "title": "Plan", "tasks": [task()]}
    client.chat_postMessage(channel="C01", text="a", blocks=[plan, CONTAINER])
    assert slack.messages[0].shown == "Plan\nSearch\nSteps\nWords"


def test_a_stream_keeps_to_its_mode_and_fails_its_open_tasks(slack, client):
    where = {"channel": "D01", "thread_ts": slack.add("D01", "U01", "root").ts}
    step = {"type": "task_update", "id": "1", "title": "Search", "status": "in_progress"}
    ts = client.chat_startStream(**where, markdown_text="a")["ts"]
    mixed = refusal(client.chat_appendStream, channel="D01", ts=ts, chunks=[step])
    assert mixed == "streaming_mode_mismatch"

    ts = client.chat_startStream(**where, chunks=[step], task_display_mode="plan")["ts"]
    words = {"type": "markdown_text", "text": "Found."}
    chunks = [step | {"status": "complete"}, step | {"id": "2"}, words]
    client.chat_stopStream(channel="D01", ts=ts, chunks=chunks)
    plan, answer = slack.find("D01", ts).blocks
    assert [each["status"] for each in plan["tasks"]] == ["complete", "error"]
    assert answer == markdown("Found.")


def test_a_canvas_is_shared_one_id_at_a_time(slack, client):
    id = client.canvases_create(title="Minutes", document_content=DOCUMENT)["canvas_id"]
    share = {"canvas_id": id, "access_level": "read"}
    client.canvases_access_set(**share, channel_ids=["C01"])
    assert refusal(client.canvases_access_set, **share, user_ids="U01,U02") == "invalid_arguments"
    assert slack.canvases[id].access == {BOT: "owner", "C01": "read"}
    client.canvases_edit(
        canvas_id=id, changes=[{"operation": "insert_at_end", "document_content": DOCUMENT}]
    )
    assert client.canvases_getContent(canvas_id=id)["content"] == "# Minutes\n\n# Minutes"
    assert client.files_info(file=id)["file"]["permalink"].endswith(f"/docs/T01/{id}")
    theirs = slack.add_canvas("Private", "Secret")["id"]
    assert refusal(client.canvases_getContent, canvas_id=theirs) == "canvas_not_found"


def test_a_free_plan_has_one_canvas_in_a_channel_and_no_lists(slack, client):
    slack.free_plan, canvas = True, {"document_content": DOCUMENT}
    assert "non_tabbed" in refusal(client.canvases_create, **canvas)
    client.canvases_create(**canvas, channel_id="C01")
    assert "already_exists" in refusal(client.canvases_create, **canvas, channel_id="C01")
    assert refusal(client.slackLists_create, name="Tasks") == "lists_disabled_user_team"


def test_a_list_has_items(slack, client):
    id = slack.add_list("Tasks", ["Name"], [["Ship"]])["id"]
    bare = {"list_id": id, "initial_fields": [{"column_id": "Col0001", "text": "Test"}]}
    assert refusal(client.slackLists_items_create, **bare) == "invalid_input_type"
    (item,) = client.slackLists_items_list(list_id=id)["items"]
    assert item["fields"][0]["text"] == "Ship"


def test_a_group_is_listed_and_its_mention_notifies_its_members(slack, client):
    (group,) = client.usergroups_list()["usergroups"]
    assert group["handle"] == "oncall" and "users" not in group
    client.chat_postMessage(channel="C01", text="<!subteam^S01>")
    members = client.usergroups_users_list(usergroup="S01")["users"]
    assert [each.user for each in slack.notifications] == members == ["U02", "U03"]


def test_posts_are_limited_in_each_channel(slack, client):
    slack.limits["chat.postMessage per channel"] = 1
    for channel in ("C01", "C02"):
        client.chat_postMessage(channel=channel, text="a")
    assert refusal(client.chat_postMessage, channel="C01", text="a") == "ratelimited"


def test_a_large_workspace_cannot_be_listed_within_a_minute(slack, client):
    slack.fill()
    pages = client.conversations_list(limit=999)
    assert sum(len(page["channels"]) for page in pages) == 5004
    cursor = None
    for _ in range(20):
        cursor = client.users_list(limit=1000, cursor=cursor)["response_metadata"]["next_cursor"]
    assert cursor and refusal(client.users_list, cursor=cursor) == "ratelimited"


def test_an_event_comes_with_its_change(slack, client):
    assert slack.team_join("U06", "Newcomer")["user"]["id"] == "U06"
    assert slack.user_change("U06", is_restricted=True)["user"]["is_restricted"]
    assert slack.member_joined_channel("G01", "U06")["channel_type"] == "G"
    assert "U06" in client.conversations_members(channel="G01")["members"]
    assert slack.channel_rename("G01", "hush")["type"] == "group_rename"
    assert slack.member_left_channel("G01", BOT)["type"] == "group_left"
    assert refusal(client.conversations_info, channel="G01") == "channel_not_found"
    assert client.chat_postMessage(channel="U06", text="Welcome")["channel"] == "D06"
