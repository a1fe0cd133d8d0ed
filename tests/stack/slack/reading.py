"""The methods that read people, conversations and messages."""

import base64
from decimal import Decimal, InvalidOperation

from tests.stack.slack import workspace
from tests.stack.slack.limits import Refusal, require
from tests.stack.slack.server import TIER_2, TIER_3, method
from tests.stack.slack.workspace import APP, BOT, BOT_ID, DOMAIN, TEAM

_TYPES = {"public_channel": "channels", "private_channel": "groups", "im": "im", "mpim": "mpim"}


@method("auth.test", None, per_minute=600)
def auth_test(slack, arguments):
    names = {"url": f"https://{DOMAIN}/", "team": "Example", "user": "assistant"}
    return names | {
        "team_id": TEAM,
        "user_id": BOT,
        "bot_id": BOT_ID,
        "is_enterprise_install": False,
    }


@method("users.info", "users:read", "user")
def user_info(slack, arguments):
    require(arguments["user"] in slack.users, "user_not_found")
    return {"user": _user(slack.users[arguments["user"]], arguments)}


@method("users.list", "users:read", per_minute=TIER_2)
def list_users(slack, arguments):
    ours = [each for each in slack.users.values() if each["team_id"] == TEAM]
    page = paged(slack, arguments, "members", ours)
    return page | {"members": [_user(each, arguments) for each in page["members"]]}


@method("usergroups.list", "usergroups:read", per_minute=TIER_2)
def list_groups(slack, arguments):
    require(not slack.free_plan, "plan_upgrade_required")
    hidden = () if flag(arguments, "include_users") else ("users",)
    found = [
        {k: v for k, v in each.items() if k not in hidden} | {"user_count": len(each["users"])}
        for each in slack.usergroups.values()
        if not each["date_delete"] or flag(arguments, "include_disabled")
    ]
    return {"usergroups": found}


@method("usergroups.users.list", "usergroups:read", "usergroup", per_minute=TIER_2)
def group_members(slack, arguments):
    require(not slack.free_plan, "plan_upgrade_required")
    require(arguments["usergroup"] in slack.usergroups, "no_such_subteam")
    return {"users": slack.usergroups[arguments["usergroup"]]["users"]}


@method("bots.info", "users:read", "bot", per_minute=TIER_3)
def bot_info(slack, arguments):
    """Knows each user whose profile has a `bot_id`."""
    for user in slack.users.values():
        if user["profile"].get("bot_id") == arguments["bot"]:
            ids = {"user_id": user["id"], "app_id": user["profile"].get("api_app_id", APP)}
            return {"bot": {"id": arguments["bot"], "name": user["real_name"], **ids}}
    raise Refusal("bot_not_found")


@method("users.conversations", None, per_minute=TIER_2)
def user_conversations(slack, arguments):
    user = arguments.get("user", BOT)
    require(user in slack.users, "user_not_found")
    found = [_channel(each) for each in _visible(slack, arguments) if user in each["members"]]
    for each in found:
        each.pop("is_member", None)
    return paged(slack, arguments, "channels", found, most=999)


@method("conversations.list", None, per_minute=TIER_2)
def list_conversations(slack, arguments):
    page = paged(slack, arguments, "channels", _visible(slack, arguments), most=999)
    return page | {"channels": [_channel(each, counted=True) for each in page["channels"]]}


@method("conversations.info", None, "channel", per_minute=TIER_3)
def conversation_info(slack, arguments):
    channel = slack.conversation(arguments["channel"], "read")
    return {"channel": _channel(channel, flag(arguments, "include_num_members"))}


@method("conversations.members", None, "channel")
def members(slack, arguments):
    channel = slack.conversation(arguments["channel"], "read")
    return paged(slack, arguments, "members", channel["members"])


@method("conversations.open", "im:write", "users", per_minute=TIER_3)
def open_conversation(slack, arguments):
    user = arguments["users"]
    require(user in slack.users, "user_not_found")
    require(not slack.users[user]["deleted"], "user_disabled")
    return {"channel": {"id": slack.direct_with(user)}}


@method("conversations.history", None, "channel", per_minute=TIER_3)
def history(slack, arguments):
    id = slack.conversation(arguments["channel"], "history", joined=True)["id"]
    found = [
        each
        for each in slack.messages
        if each.channel == id and (not each.deleted or (not each.thread_ts and slack.thread(each)))
        if not each.thread_ts or each.extra.get("subtype") == "thread_broadcast"
    ]
    page = paged(slack, arguments, "messages", _between(found, arguments)[::-1], most=999)
    return _with_messages(slack, arguments, page)


@method("conversations.replies", None, "channel ts", per_minute=TIER_3)
def replies(slack, arguments):
    """Oldest first, with the parent at the head of every page. A reply's ts gives it alone."""
    id = slack.conversation(arguments["channel"], "history", joined=True)["id"]
    first = slack.find(id, arguments["ts"])
    require(first and slack.thread(first), "thread_not_found")
    rest = [] if first.thread_ts else [each for each in slack.thread(first) if each is not first]
    page = paged(slack, arguments, "messages", _between(rest, arguments), default=1000)
    page["messages"].insert(0, first)
    return _with_messages(slack, arguments, page)


def _with_messages(slack, arguments, page):
    def wire(message):
        found = message.wire(metadata=flag(arguments, "include_all_metadata"))
        if message.deleted:
            found = message.tombstone()
        if not message.thread_ts and (rest := [m for m in slack.thread(message) if m.thread_ts]):
            users = list(dict.fromkeys(each.user for each in rest))
            found |= {
                "thread_ts": message.ts,
                "reply_users": users[:5],
                "reply_users_count": len(users),
                "reply_count": len(rest),
                "latest_reply": rest[-1].ts,
            }
        elif (root := slack.find(message.channel, message.thread_ts)) and root.user:
            found["parent_user_id"] = root.user
        return found

    more = bool(page["response_metadata"]["next_cursor"])
    return page | {"messages": [wire(each) for each in page["messages"]], "has_more": more}


def _between(messages, arguments):
    oldest, latest = _bound(arguments, "oldest", 0), _bound(arguments, "latest", "Infinity")
    edges = (oldest, latest) if flag(arguments, "inclusive") else ()
    timed = sorted(((Decimal(each.ts), each) for each in messages), key=lambda pair: pair[0])
    return [each for ts, each in timed if oldest < ts < latest or ts in edges]


def _bound(arguments, name, default):
    try:
        return Decimal(str(arguments.get(name) or default))
    except InvalidOperation:
        raise Refusal(f"invalid_ts_{name}") from None


def paged(slack, arguments, name, items, default=100, most=1000):
    try:
        start = int(base64.b64decode(arguments.get("cursor") or "MA=="))
    except ValueError:
        raise Refusal("invalid_cursor") from None
    limit = int(arguments.get("limit") or default)
    require(0 < limit <= most, "invalid_limit")
    end = start + min(limit, slack.page_size)
    cursor = base64.b64encode(b"%d" % end).decode() if end < len(items) else ""
    return {name: items[start:end], "response_metadata": {"next_cursor": cursor}}


def _visible(slack, arguments):
    types = arguments.get("types", "public_channel").split(",")
    require(set(types) <= set(_TYPES), "invalid_types")
    kinds = [_TYPES[each] for each in types]
    for kind in kinds:
        slack.need(f"{kind}:read")
    return [
        each
        for each in slack.channels.values()
        if (kind := workspace.kind(each)) in kinds
        if kind == "channels" or BOT in each["members"]
        if not (each.get("is_archived") and flag(arguments, "exclude_archived"))
    ]


def _channel(channel, counted=False):
    found = {name: value for name, value in channel.items() if name != "members"}
    if not channel.get("is_im"):
        found["is_member"] = BOT in channel["members"]
    return found | ({"num_members": len(channel["members"])} if counted else {})


def _user(user, arguments):
    return {k: v for k, v in user.items() if k != "locale" or flag(arguments, "include_locale")}


def flag(arguments, name):
    return arguments.get(name) in (True, "1", "true")
