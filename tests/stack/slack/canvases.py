"""Canvases and lists. Each is also a file."""

from tests.stack.slack import workspace
from tests.stack.slack.limits import Refusal, require, size
from tests.stack.slack.message import texts
from tests.stack.slack.reading import paged
from tests.stack.slack.server import TIER_2, TIER_3, method
from tests.stack.slack.workspace import BOT


@method("canvases.create", "canvases:write", per_minute=TIER_2)
def create_canvas(slack, arguments):
    markdown = _markdown(arguments) if "document_content" in arguments else ""
    if channel := arguments.get("channel_id"):
        slack.conversation(channel, joined=True)
    if slack.free_plan:
        require(channel, "free_teams_cannot_create_non_tabbed_canvases")
        taken = any(each.tab == channel for each in slack.canvases.values())
        require(not taken, "free_team_canvas_tab_already_exists")
    file = slack.add_canvas(arguments.get("title") or "Untitled", markdown, channel, user=BOT)
    slack.canvases[file["id"]].tab = channel
    return {"canvas_id": file["id"]}


@method("canvases.edit", "canvases:write", "canvas_id changes", per_minute=TIER_3)
def edit_canvas(slack, arguments):
    """Without sections, so a change is to the start, the end or the whole."""
    canvas = _canvas(slack, arguments, "write", "owner")
    require(canvas.tab or not slack.free_plan, "free_teams_cannot_edit_standalone_canvases")
    require(len(arguments["changes"]) == 1, "invalid_arguments", "one change a call")
    (change,) = arguments["changes"]
    parts = {
        "insert_at_start": [_markdown(change), canvas.markdown],
        "insert_at_end": [canvas.markdown, _markdown(change)],
        "replace": [_markdown(change)],
    }.get(change.get("operation"))
    require(parts and "section_id" not in change, "invalid_arguments", "unknown operation")
    canvas.markdown = "\n\n".join(parts)
    slack.contents[arguments["canvas_id"]] = canvas.html.encode()


@method("canvases.access.set", "canvases:write", "canvas_id access_level", per_minute=TIER_3)
def set_access(slack, arguments):
    canvas, level = _canvas(slack, arguments, "write", "owner"), arguments["access_level"]
    require(level in ("read", "write", "owner"), "invalid_arguments", "access_level")
    given = [arguments[name] for name in ("channel_ids", "user_ids") if name in arguments]
    require(len(given) == 1, "invalid_parameters")
    ids = given[0].split(",") if isinstance(given[0], str) else given[0]
    require(len(ids) == 1, "invalid_arguments", "one id a call")
    if "user_ids" in arguments:
        require(ids[0] in slack.users, "user_not_found")
    else:
        require(level != "owner", "invalid_arguments", "only a user can own a canvas")
        # That Slack takes the id of a direct message here is not known, so it is refused.
        kind = workspace.kind(slack.conversation(ids[0], joined=True))
        require(kind in ("channels", "groups"), "channel_not_found")
    canvas.access[ids[0]] = level


@method("canvases.getContent", "canvases:read", "canvas_id", per_minute=TIER_3)
def canvas_content(slack, arguments):
    canvas = _canvas(slack, arguments, "read", "write", "owner")
    kind = arguments.get("content_type", "markdown")
    require(kind in ("markdown", "html"), "invalid_arguments", "content_type")
    return {"content": getattr(canvas, kind)}


@method("canvases.delete", "canvases:write", "canvas_id", per_minute=TIER_3)
def delete_canvas(slack, arguments):
    _canvas(slack, arguments, "owner")
    del slack.canvases[arguments["canvas_id"]], slack.files[arguments["canvas_id"]]


@method("slackLists.create", "lists:write", "name", per_minute=TIER_2)
def create_list(slack, arguments):
    require(not slack.free_plan, "lists_disabled_user_team")
    schema = arguments.get("schema") or [{"key": "name", "name": "Name", "type": "text"}]
    require(all(each.keys() >= {"key", "name", "type"} for each in schema), "invalid_schema")
    file = slack.add_list(arguments["name"], [each["name"] for each in schema], user=BOT)
    for column, given in zip(file["list_metadata"]["schema"], schema, strict=True):
        column.update(given)
    return {"list_id": file["id"], "list_metadata": file["list_metadata"]}


@method("slackLists.items.create", "lists:write", "list_id", per_minute=TIER_3)
def create_item(slack, arguments):
    items, id = _items(slack, arguments), arguments["list_id"]
    columns = {each["id"]: each for each in slack.files[id]["list_metadata"]["schema"]}
    fields = []
    for given in arguments.get("initial_fields", []):
        column = columns.get(given.get("column_id"))
        require(column, "invalid_column_id")
        require(column["type"] != "text" or "rich_text" in given, "invalid_input_type")
        text = {"text": "\n".join(texts(given["rich_text"]))} if "rich_text" in given else {}
        fields.append(given | text | {"key": column["key"]})
    items.append({"id": f"Rec{len(items) + 1:04}", "list_id": id, "fields": fields})
    return {"item": items[-1]}


@method("slackLists.items.list", "lists:read", "list_id", per_minute=TIER_2)
def list_items(slack, arguments):
    return paged(slack, arguments, "items", _items(slack, arguments))


def _markdown(holder):
    content = holder.get("document_content") or {}
    whole = content.get("type") == "markdown" and isinstance(content.get("markdown"), str)
    require(whole, "invalid_arguments", "document_content must be markdown")
    require(size(content["markdown"]) <= 2**20, "canvas_too_large")
    return content["markdown"]


def _canvas(slack, arguments, *levels):
    """The bot has its own access, and that of the channels that it is in."""
    canvas = slack.canvases.get(arguments["canvas_id"])
    held = {
        level
        for id, level in (canvas.access if canvas else {}).items()
        if id == BOT or BOT in slack.channels.get(id, {}).get("members", ())
    }
    if not held & set(levels):
        raise Refusal("restricted_action" if held else "canvas_not_found")
    return canvas


def _items(slack, arguments):
    require(not slack.free_plan, "lists_disabled_user_team")
    require(arguments["list_id"] in slack.lists, "list_not_found")
    return slack.lists[arguments["list_id"]]
