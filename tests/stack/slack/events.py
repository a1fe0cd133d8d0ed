"""The events that Slack sends, without their envelope. Deliver one with `World.event`."""

from tests.stack.slack import workspace

_CHANNEL_TYPES = {"channels": "channel", "groups": "group", "im": "im", "mpim": "mpim"}


class Events:
    """The part of `Slack` that builds events."""

    def message_event(self, message):
        """The `message` event: a direct message's only one, and the twin of a mention's."""
        subtype = {"subtype": "file_share"} if message.files else {}
        return subtype | message.wire() | self._place(message, message.ts)

    def app_mention(self, message):
        """Slack sends it again, with `edited`, when the message is edited."""
        event = message.wire() | {"channel": message.channel, "event_ts": message.ts}
        if self.mentions_lack_files:
            event.pop("files", None)
        return event | {"type": "app_mention"}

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

    def _hidden(self, subtype, message):
        ts = self.next_ts()
        event = {"type": "message", "subtype": subtype, "hidden": True, "ts": ts}
        return event | self._place(message, ts)

    def _place(self, message, ts):
        kind = _CHANNEL_TYPES[workspace.kind(self.channels[message.channel])]
        return {"channel": message.channel, "channel_type": kind, "event_ts": ts}
