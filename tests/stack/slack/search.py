"""`assistant.search.context` with a bot token, by keyword.

Only whole words match, so a Korean word with a particle attached is missed: how well Slack does
there is unknown.
"""

import re

from tests.stack.slack import workspace
from tests.stack.slack.limits import require
from tests.stack.slack.reading import flag, paged
from tests.stack.slack.server import TIER_2, method
from tests.stack.slack.workspace import BOT, TEAM

_SCOPES = {
    "public_channel": "public",
    "private_channel": "private",
    "mpim": "mpim",
    "im": "im",
    "messages": "public",
    "channels": "public",
    "files": "files",
    "users": "users",
}
_MODIFIER = re.compile(r"\b(in|from):<[#@](\w+)(?:\|[^>]*)?>")


@method("assistant.search.info", "search:read.public", per_minute=TIER_2)
def search_info(slack, arguments):
    return {"is_ai_search_enabled": False}


@method("assistant.search.context", "search:read.public", "query", per_minute=10)
def search(slack, arguments):
    asked = slack.action_tokens.get(arguments.get("action_token"))
    require(asked, "invalid_action_token")
    # Slack names no code for a guest.
    require(not slack.users[asked.user]["is_restricted"], "access_denied")
    slack.spend("assistant.search.context per person", asked.user)
    contents = _names(arguments, "content_types", "messages")
    for name in contents + _names(arguments, "channel_types", "public_channel"):
        require(name in _SCOPES, "invalid_arguments", f"unknown type: {name}")
        slack.need(f"search:read.{_SCOPES[name]}")
    context = arguments.get("context_channel_id", asked.channel)
    require(context in slack.channels, "context_channel_not_found")
    require(arguments["query"].strip(), "missing_query")
    require(arguments.get("sort", "score") in ("score", "timestamp"), "invalid_arguments")
    require(arguments.get("sort_dir", "desc") in ("asc", "desc"), "invalid_arguments")
    require(0 < len(arguments.get("term_clauses", [""])) <= 5, "invalid_arguments")

    query = _Query(slack, arguments, slack.channels[asked.channel])
    hits = [(kind, hit) for kind in contents for hit in getattr(query, kind)()]
    page = paged(slack, arguments, "hits", hits, default=20, most=20)
    results = {kind: [hit for of, hit in page["hits"] if of == kind] for kind in contents}
    return {"results": results, "response_metadata": page["response_metadata"]}


class _Query:
    """Every word of the query must occur, or of one side of an `OR`; so must each clause's."""

    def __init__(self, slack, arguments, asked_in):
        self._slack, self._arguments = slack, arguments
        self._narrowed = dict(
            _MODIFIER.findall(f"{arguments['query']} {arguments.get('modifiers', '')}")
        )
        clauses = [_MODIFIER.sub("", arguments["query"]), *arguments.get("term_clauses", [])]
        self._clauses = [[set(_words(side)) for side in each.split(" OR ")] for each in clauses]
        rooms = [asked_in] if asked_in.get("is_ext_shared") else slack.channels.values()
        self._rooms = {
            each["id"]: each
            for each in rooms
            if workspace.kind(each) == "channels"
            if self._narrowed.get("in", each["id"]) == each["id"]
            if flag(arguments, "include_archived_channels") or not each["is_archived"]
        }

    def messages(self):
        found = [each for each in self._messages() if self._matches(each.shown)]
        if self._arguments.get("sort", "score") == "score":
            found.sort(key=lambda each: -len(each.shown))  # of equal matches, the shorter is better
        if self._arguments.get("sort_dir", "desc") == "desc":
            found.reverse()
        return map(self._hit, found)

    def files(self):
        shared = {file["id"]: file for each in self._messages() for file in each.files}
        for id, file in shared.items():
            is_text = file["mimetype"].startswith("text/") or file["mode"] == "quip"
            content = self._slack.contents[id].decode(errors="replace") if is_text else ""
            if self._matches(f"{file['title']} {content}"):
                about = {"file_id": id, "title": file["title"], "file_type": file["filetype"]}
                yield about | {"content": content, "permalink": file["permalink"]}

    def channels(self):
        for id, each in self._rooms.items():
            about = {key: each[key]["value"] for key in ("topic", "purpose")}
            if self._matches(" ".join([each["name"], *about.values()])):
                link = f"https://{workspace.DOMAIN}/archives/{id}"
                yield about | {"team_id": TEAM, "name": each["name"], "permalink": link}

    def users(self):
        for id, each in self._slack.users.items():
            profile = each["profile"]
            listed = flag(self._arguments, "include_deleted_users") or not each["deleted"]
            if listed and self._matches(f"{each['real_name']} {profile['title']}"):
                about = {key: profile[key] for key in ("title", "email")}
                yield about | {"user_id": id, "full_name": each["real_name"]}

    def _messages(self):
        after, before = self._arguments.get("after", 0), self._arguments.get("before", "inf")
        found = [
            each
            for each in self._slack.messages
            if each.channel in self._rooms and not each.deleted
            if float(after) < float(each.ts) < float(before)
            if self._narrowed.get("from", each.user) == each.user
            if flag(self._arguments, "include_bots") or not _by_bot(each)
        ]
        return sorted(found, key=lambda each: float(each.ts))

    def _matches(self, text):
        words = set(_words(text))
        return all(any(side <= words for side in clause) for clause in self._clauses)

    def _hit(self, message):
        slack = self._slack
        hit = {
            "content": message.shown,
            "author_name": slack.users.get(message.user, {}).get("real_name", ""),
            "author_user_id": message.user,
            "is_author_bot": _by_bot(message),
            "team_id": TEAM,
            "channel_id": message.channel,
            "channel_name": self._rooms[message.channel]["name"],
            "message_ts": message.ts,
            "permalink": message.permalink,
        }
        thread = slack.thread(message)
        if not message.thread_ts and thread[1:]:
            hit["reply_count"] = len(thread) - 1
        if flag(self._arguments, "include_message_blocks"):
            hit["blocks"] = message.wire().get("blocks", [])
        if flag(self._arguments, "include_context_messages"):
            hit["context_messages"] = self._around(message, thread)
        return hit

    def _around(self, message, thread):
        beside = thread
        if len(thread) == 1 and not message.thread_ts:
            here = (each for each in self._slack.messages if each.channel == message.channel)
            beside = [each for each in here if not each.thread_ts and not each.deleted]
        at = beside.index(message)
        sides = {"before": beside[max(0, at - 2) : at], "after": beside[at + 1 : at + 3]}
        return {
            side: [{"text": each.shown, "user_id": each.user, "ts": each.ts} for each in messages]
            for side, messages in sides.items()
        }


def _by_bot(message):
    return message.user == BOT or "bot_id" in message.extra


def _words(text):
    return re.findall(r"\w+", text.casefold())


def _names(arguments, name, default):
    given = arguments.get(name) or default
    return given.split(",") if isinstance(given, str) else given
