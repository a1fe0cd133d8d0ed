"""The methods that write: messages, statuses and reactions."""

from tests.stack.slack import limits
from tests.stack.slack.limits import Refusal, check_blocks, require, size
from tests.stack.slack.notifications import notify
from tests.stack.slack.server import TIER_2, TIER_3, method, page
from tests.stack.slack.workspace import BOT


@method("chat.postMessage", "chat:write", "channel", per_minute=300)
def post_message(slack, arguments):
    text, blocks = _content(arguments)
    # Slack would split such a text over several messages, which no caller wants.
    require(blocks or len(text) <= limits.POST_CHARACTERS, "msg_too_long")
    slack.spend("chat.postMessage per channel", destination(slack, arguments))
    return posted(post(slack, arguments, text[:40_000], blocks=blocks))


@method("chat.update", "chat:write", "channel ts", per_minute=TIER_3)
def update(slack, arguments):
    message = existing(slack, arguments["channel"], arguments["ts"])
    require(message.user == BOT, "cant_update_message")
    require(not message.streaming, "streaming_state_conflict")
    text, blocks = _content(arguments)
    require(size(text) <= limits.UPDATE_BYTES, "msg_too_long")
    message.metadata = metadata_in(arguments) if "metadata" in arguments else message.metadata
    message.text, message.blocks = text, blocks
    message.record(arguments)
    return posted(message)


@method("chat.delete", "chat:write", "channel ts", per_minute=TIER_3)
def delete(slack, arguments):
    message = existing(slack, arguments["channel"], arguments["ts"])
    require(message.user == BOT, "cant_delete_message")
    slack.delete(message)
    return {"channel": message.channel, "ts": message.ts}


@method("chat.postEphemeral", "chat:write", "channel user")
def post_ephemeral(slack, arguments):
    channel, user = slack.conversation(arguments["channel"], joined=True), arguments["user"]
    require(user in channel["members"], "user_not_in_channel")
    text, blocks = _content(arguments)
    thread_ts = arguments.get("thread_ts")
    message = slack.add_private(channel["id"], user, text, blocks, thread_ts)
    message.record(arguments)
    if thread_ts and not (
        (root := slack.find(channel["id"], thread_ts)) and slack.thread(root)[1:]
    ):
        slack.private.remove(message)  # accepted, but shown only in a thread that has replies
    return {"message_ts": message.ts}


@method("chat.getPermalink", None, "channel message_ts", per_minute=300)
def get_permalink(slack, arguments):
    message = existing(slack, arguments["channel"], arguments["message_ts"])
    return {"channel": message.channel, "permalink": message.permalink}


@method("assistant.threads.setStatus", "chat:write", "channel_id thread_ts status", per_minute=600)
def set_status(slack, arguments):
    ts = _thread(slack, arguments)
    if (loading := arguments.get("loading_messages")) is not None:
        require(0 < len(loading) <= 10 and max(map(len, loading)) <= 50, "invalid_arguments")
    slack.statuses.pop(ts, None)
    slack.sessions.discard(ts)
    if arguments["status"]:
        slack.statuses[ts] = arguments["status"]


@method("assistant.threads.setSuggestedPrompts", "assistant:write", "channel_id prompts")
def set_suggested_prompts(slack, arguments):
    require(slack.is_agent, "not_agent_app")
    prompts = arguments["prompts"]
    whole = all(each.get("title") and each.get("message") for each in prompts)
    require(whole and len(prompts) <= 4, "invalid_arguments")
    slack.prompts[slack.conversation(arguments["channel_id"])["id"]] = prompts


@method("agents.sessions.setStatus", "chat:write", "channel_id status", per_minute=TIER_3)
def set_session_status(slack, arguments):
    require(slack.is_agent, "feature_disabled")
    require(arguments.get("thread_ts"), "thread_ts_required")
    ts, status = _thread(slack, arguments), arguments["status"]
    require(status in ("processing", "active", "suspended", "closed"), "invalid_arguments")
    require(len(arguments.get("title", "")) <= 200, "invalid_arguments")
    if ts not in slack.sessions and "title" in arguments:
        slack.titles[ts] = arguments["title"]
    slack.sessions.add(ts)
    slack.statuses.pop(ts, None)
    if status in ("processing", "suspended"):
        slack.statuses[ts] = status


@method("agents.sessions.rename", "chat:write", "channel_id thread_ts title", per_minute=TIER_3)
def rename_session(slack, arguments):
    require(slack.is_agent, "feature_disabled")
    require(0 < len(arguments["title"]) <= 200, "invalid_arguments")
    slack.titles[_thread(slack, arguments)] = arguments["title"]


@method("reactions.add", "reactions:write", "channel timestamp name", per_minute=TIER_3)
def add_reaction(slack, arguments):
    reactions = existing(slack, arguments["channel"], arguments["timestamp"]).reactions
    require(arguments["name"] and not arguments["name"].startswith(":"), "invalid_name")
    require(BOT not in reactions.get(arguments["name"], []), "already_reacted")
    reactions.setdefault(arguments["name"], []).append(BOT)


@method("reactions.remove", "reactions:write", "channel timestamp name", per_minute=TIER_2)
def remove_reaction(slack, arguments):
    reactions = existing(slack, arguments["channel"], arguments["timestamp"]).reactions
    require(BOT in reactions.get(arguments["name"], []), "no_reaction")
    reactions[arguments["name"]].remove(BOT)
    if not reactions[arguments["name"]]:
        del reactions[arguments["name"]]


@page("response_url", "hooks.slack.com", "actions")
@page("response_url", "hooks.slack.com", "commands")
def respond(slack, exchange, arguments):
    target = slack.response_urls.get(exchange.route.rpartition("/")[2])
    try:
        require(target, "no_service")
        target["uses"] += 1
        require(target["uses"] <= 5, "used_url")
        answer(slack, target["channel"], target["user"], arguments, target["source"])
    except Refusal as refusal:
        code = refusal.body["error"]
        slack.refused.append(("response_url", code))
        return refusal.body, 404 if code in ("no_service", "used_url") else 400
    return {"ok": True}, 200


def answer(slack, channel, user, arguments, source=None):
    """Show an answer to a command or a click. A click's replaces its source unless told not to."""
    if source and arguments.get("delete_original"):
        return slack.delete(source)
    text, blocks = _content(arguments)
    if source and arguments.get("replace_original", True):
        message, source.text, source.blocks = source, text, blocks
    elif arguments.get("response_type") == "in_channel":
        message = slack.add(channel, BOT, text, arguments.get("thread_ts"), blocks=blocks)
    else:
        message = slack.add_private(channel, user, text, blocks)
    return message.record(arguments)


def destination(slack, arguments):
    """The id of the conversation that a post goes to, if the bot may post there."""
    id = arguments["channel"]
    id = slack.direct_with(id) if id in slack.users else id
    joined = "chat:write.public" not in slack.scopes
    require(not slack.conversation(id, joined=joined).get("is_archived"), "is_archived")
    if thread_ts := arguments.get("thread_ts"):
        require(isinstance(thread_ts, str), "invalid_arguments", "thread_ts must be a string")
        require(slack.find(id, thread_ts), "cannot_reply_to_message")
    return id


def post(slack, arguments, text, **extra):
    id, thread_ts = destination(slack, arguments), arguments.get("thread_ts")
    if thread_ts and not slack.thread(slack.find(id, thread_ts)):
        thread_ts = None  # nothing is left of the thread, so it lands in the channel itself
    message = slack.add(id, BOT, text, thread_ts, metadata=metadata_in(arguments), **extra)
    message.record(arguments)
    notify(slack, message)
    if message.thread_ts not in slack.sessions:
        slack.statuses.pop(message.thread_ts, None)
    return message


def posted(message):
    return {"channel": message.channel, "ts": message.ts, "message": message.wire(metadata=True)}


def existing(slack, channel, ts):
    message = slack.find(slack.conversation(channel)["id"], ts)
    require(message and not message.deleted, "message_not_found")
    return message


def _thread(slack, arguments):
    channel = slack.conversation(arguments["channel_id"], joined=True)
    root = slack.find(channel["id"], arguments["thread_ts"])
    require(root and not root.thread_ts, "invalid_thread_ts")
    return root.ts


def _content(arguments):
    text, blocks = arguments.get("text", ""), arguments.get("blocks", [])
    if "markdown_text" in arguments:
        require(not text and not blocks, "markdown_text_conflict")
        blocks = [{"type": "markdown", "text": arguments["markdown_text"]}]
    require(text.strip() or blocks, "no_text")
    check_blocks(blocks)
    return text, blocks


def metadata_in(arguments):
    if metadata := arguments.get("metadata"):
        whole = metadata.get("event_type") and isinstance(metadata.get("event_payload"), dict)
        require(whole, "invalid_metadata_format")
    return metadata or None
