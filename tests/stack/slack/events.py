"""The events that Slack sends, without their envelope. Deliver one with `World.event`."""

import copy

from tests.stack.slack import workspace
from tests.stack.slack.workspace import BOT, TEAM

_CHANNEL_TYPES = {"channels": "channel", "groups": "group", "im": "im", "mpim": "mpim"}


class Events:
    """The part of `Slack` that builds events."""

    def message_event(self, message):
        """The `message` event: a direct message's only one, and the twin of a mention's."""
        subtype = {"subtype": "file_share"} if message.files else {}
        event = subtype | message.wire() | self._place(message, message.ts)
        unaddressed = event["channel_type"] == "channel" and f"<@{BOT}>" not in message.text
        return event if unaddressed else event | self._action_token(message)

    def app_mention(self, message):
        """Slack sends it again, with `edited`, when the message is edited."""
        event = message.wire() | {"channel": message.channel, "event_ts": message.ts}
        if self.mentions_lack_files:
            event.pop("files", None)
        return event | {"type": "app_mention"} | self._action_token(message)

    def message_changed(self, message):
        """Of the latest `edit`. Without one the text is the same, as after an unfurl."""
        now = message.wire()
        return self._hidden("message_changed", message) | {
            "message": now,
            "previous_message": message.previous or now,
        }

    def message_deleted(self, message):
        """A root that leaves replies behind is instead changed, into a tombstone."""
        before = {"previous_message": message.wire()}
        if not message.thread_ts and any(each.thread_ts for each in self.thread(message)):
            tombstone = message.tombstone() | {"thread_ts": message.ts}
            return self._hidden("message_changed", message) | before | {"message": tombstone}
        return self._hidden("message_deleted", message) | before | {"deleted_ts": message.ts}

    def app_home_opened(self, user="U01", tab="home"):
        event = self._event("app_home_opened", user=user, channel=self.direct_with(user), tab=tab)
        home = self.homes.get(user) if tab == "home" else None
        return event | ({"view": home.wire()} if home else {})

    # Each of the rest changes the workspace, and returns the event that tells of it.

    def team_join(self, id, name, **fields):
        self.users[id] = workspace.user(id, name, **fields)
        return self._event("team_join", user=copy.deepcopy(self.users[id]))

    def user_change(self, id, **fields):
        self.users[id].update(fields)
        return self._event("user_change", user=copy.deepcopy(self.users[id]))

    def channel_created(self, id, name, members=("U01",)):
        """Only of a public channel."""
        self.channels[id] = workspace.channel(id, name, members)
        return self._event(
            "channel_created", channel={"id": id, "name": name, "creator": members[0]}
        )

    def channel_rename(self, id, name):
        self.channels[id]["name"] = name
        return self._channel_event("rename", id, channel={"id": id, "name": name})

    def channel_archive(self, id, archived=True):
        self.channels[id]["is_archived"] = archived
        return self._channel_event("archive" if archived else "unarchive", id, user="U03")

    def channel_deleted(self, id):
        event = self._channel_event("deleted", id)
        del self.channels[id]
        return event

    def channel_shared(self, id, team=workspace.OTHER_TEAM):
        self.channels[id] |= {"is_shared": True, "is_ext_shared": True}
        return self._event("channel_shared", channel=id, connected_team_id=team)

    def member_joined_channel(self, id, user):
        self.channels[id]["members"].append(user)
        return self._membership("member_joined_channel", id, user)

    def member_left_channel(self, id, user):
        """The bot hears of its own leaving as `channel_left` or `group_left`."""
        self.channels[id]["members"].remove(user)
        if user == BOT:
            return self._channel_event("left", id, actor_id="U03")
        return self._membership("member_left_channel", id, user)

    def _event(self, kind, **fields):
        return {"type": kind, "event_ts": self.next_ts(), **fields}

    def _channel_event(self, what, id, **fields):
        family = "group" if self.channels[id]["is_private"] else "channel"
        return self._event(f"{family}_{what}", **{"channel": id} | fields)

    def _membership(self, kind, id, user):
        team = self.users.get(user, {}).get("team_id", TEAM)
        return self._event(kind, user=user, channel=id, channel_type=id[0], team=team)

    def _action_token(self, message):
        if not self.action_token_at or message.user not in self.users or message.user == BOT:
            return {}
        token = f"action.{message.channel}.{message.ts}"
        self.action_tokens[token] = message
        field = {"action_token": token}
        return field if self.action_token_at == "event" else {self.action_token_at: field}

    def _hidden(self, subtype, message):
        ts = self.next_ts()
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": ts}
        return event | self._place(message, ts)

    def _place(self, message, ts):
        kind = _CHANNEL_TYPES[workspace.kind(self.channels[message.channel])]
        return {"channel": message.channel, "channel_type": kind, "event_ts": ts}
