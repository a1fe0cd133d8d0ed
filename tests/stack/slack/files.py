"""Downloads, and the three steps of an upload."""

from typing import NamedTuple
from urllib.parse import quote

from tests.stack.slack import workspace
from tests.stack.slack.chat import destination, post
from tests.stack.slack.limits import require
from tests.stack.slack.server import method, page
from tests.stack.slack.workspace import BOT, DOMAIN


class Upload(NamedTuple):
    name: str
    data: bytes
    alt_text: str


@method("files.info", "files:read", "file")
def file_info(slack, arguments):
    require(arguments["file"] in slack.files, "file_not_found")
    file, shares = slack.files[arguments["file"]], {}
    for message in slack.messages:
        if not message.deleted and any(each.get("id") == file["id"] for each in message.files):
            public = workspace.kind(slack.channels[message.channel]) == "channels"
            share = {k: v for k in ("ts", "thread_ts") if (v := getattr(message, k))}
            by_channel = shares.setdefault("public" if public else "private", {})
            by_channel.setdefault(message.channel, []).append(share)
    return {"file": file | {"shares": shares}}


@page("download", "files.slack.com", "files-pri")
def download(slack, exchange, arguments):
    slack.scopes_used.add("files:read")
    allowed = exchange.headers.get("Authorization") == f"Bearer {slack.TOKEN}"
    if not (allowed and "files:read" in slack.scopes):
        return b"", 302, {"Location": f"https://{DOMAIN}/?redir={quote(exchange.route, safe='')}"}
    id = exchange.route.split("/")[2].partition("-")[2]
    if id not in slack.files or id in slack.unready_files:
        return "<html>Not found</html>", 404, {"Content-Type": "text/html"}
    if (target := slack.redirects[id]) and "moved" not in arguments:
        within = f"https://files.slack.com{exchange.route}?moved=1"
        return b"", 302, {"Location": within if target is True else target}
    kind = "text/html" if id in slack.canvases else slack.files[id]["mimetype"]
    return slack.contents[id], 200, {"Content-Type": kind}


@method("files.getUploadURLExternal", "files:write", "filename length")
def begin_upload(slack, arguments):
    require(int(arguments["length"]) > 0, "invalid_arguments", "length must be greater than 0")
    require(len(arguments.get("alt_txt", "")) <= 1000, "alt_txt_too_large")
    file = slack.add_file(arguments["filename"], b"", user=BOT, size=int(arguments["length"]))
    slack.unfinished_uploads[file["id"]] = arguments.get("alt_txt", "")
    return {"file_id": file["id"], "upload_url": f"https://files.slack.com/upload/v1/{file['id']}"}


@page("upload", "files.slack.com", "upload")
def upload(slack, exchange, arguments):
    id = exchange.route.rpartition("/")[2]
    if id not in slack.unfinished_uploads or len(exchange.body) != slack.files[id]["size"]:
        return "Bad request", 400, {"Content-Type": "text/plain"}
    slack.contents[id] = exchange.body
    return f"OK - {len(exchange.body)}", 200, {"Content-Type": "text/plain"}


@method("files.completeUploadExternal", "files:write", "files")
def complete_upload(slack, arguments):
    ids = [each.get("id") for each in arguments["files"]]
    require(ids, "invalid_arguments")
    require(
        all(id in slack.unfinished_uploads and slack.contents[id] for id in ids), "file_not_found"
    )
    files = [slack.files[id] for id in ids]
    if channel := arguments.get("channel_id"):
        comment, where = arguments.get("initial_comment", ""), arguments | {"channel": channel}
        destination(slack, where)
        slack.held_shares.append(lambda: post(slack, where, comment, files=files, upload=True))
        if not slack.holds_shares:
            slack.share_uploads()
    for file, given in zip(files, arguments["files"], strict=True):
        file["title"] = given.get("title") or file["name"]
        alt_text = slack.unfinished_uploads.pop(file["id"])
        slack.uploads.append(Upload(file["name"], slack.contents[file["id"]], alt_text))
    return {"files": files}
