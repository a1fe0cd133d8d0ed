"""What the bot asks of Slack, and why. The manifest and `doctor` both read this list."""

from collections.abc import Callable

from msgspec import Struct

from src.config import Settings


class Need(Struct, frozen=True):
    scopes: str  # with spaces between them, as are the next two
    methods: str = ""
    events: str = ""
    when: Callable[[Settings], bool] = lambda _: True


NEEDS = (
    Need("", methods="auth.test"),
    Need("commands"),  # `/ai`, and the message shortcut
    Need("", methods="views.publish views.open views.update", events="app_home_opened"),
    Need("app_mentions:read", events="app_mention"),
    Need("im:history", events="message.im"),
    Need(  # follow-ups, edits and deletions, and the mentions for which no `app_mention` comes
        "channels:history groups:history mpim:history",
        events="message.channels message.groups message.mpim",
        when=lambda settings: settings.follow_threads,
    ),
    Need(
        "chat:write",
        methods="chat.postMessage chat.postEphemeral chat.update chat.delete "
        "chat.startStream chat.appendStream chat.stopStream "
        "assistant.threads.setStatus agents.sessions.setStatus agents.sessions.rename",
    ),
    # These methods take one scope for each kind of conversation.
    Need(
        "channels:history groups:history im:history mpim:history",
        methods="conversations.history conversations.replies",
    ),
    Need(
        "channels:read groups:read im:read mpim:read",
        methods="conversations.info conversations.list conversations.members users.conversations",
    ),
    Need("im:write", methods="conversations.open"),
    Need("users:read", methods="users.info users.list"),
    Need("users:read", methods="bots.info"),  # `setup` asks which app a token belongs to
    Need("users:read", events="team_join user_change"),
    Need(
        "channels:read",
        events="channel_created channel_rename channel_archive channel_unarchive channel_deleted",
    ),
    Need("usergroups:read", methods="usergroups.list"),
    Need("search:read.public", methods="assistant.search.context"),
    Need("search:read.files search:read.users"),  # the same method, for these kinds of result
    Need("lists:read", methods="slackLists.items.list"),
    Need("files:read", methods="files.info"),
    Need("files:write", methods="files.getUploadURLExternal files.completeUploadExternal"),
    Need("canvases:write", methods="canvases.create canvases.access.set canvases.delete"),
    Need("reactions:write", methods="reactions.add reactions.remove"),
    Need(
        "reactions:read",
        events="reaction_added",
        when=lambda settings: bool(settings.reaction_prompts),
    ),
    Need(
        "assistant:write",
        methods="assistant.threads.setSuggestedPrompts",
        events="agent_session_stopped",
        when=lambda settings: settings.slack_agent_view,
    ),
)


def scopes(settings: Settings) -> list[str]:
    return sorted({name for need in NEEDS if need.when(settings) for name in need.scopes.split()})


def events(settings: Settings) -> list[str]:
    return sorted({name for need in NEEDS if need.when(settings) for name in need.events.split()})
