"""What Slack posts as a form's `payload` when somebody uses a shortcut or a view."""

from tests.stack.slack.message import controls
from tests.stack.slack.workspace import APP, TEAM


class Interactions:
    """The part of `Slack` that builds interactions. Each brings a fresh trigger."""

    def trigger(self, user):
        """A `trigger_id`. It works once, until `expire_triggers`."""
        with self.lock:
            id = f"{len(self.triggers) + 1}.{self.next_ts()}"
            self.triggers[id] = {"user": user, "used": False, "expired": False}
            return id

    def expire_triggers(self):
        """As Slack does after three seconds, so call it once the request has been answered."""
        with self.lock:
            for each in self.triggers.values():
                each["expired"] = True

    def message_action(self, message, callback_id, user="U01"):
        name = self.channels[message.channel].get("name", "directmessage")
        return self._interaction("message_action", user) | {
            "callback_id": callback_id,
            "action_ts": self.next_ts(),
            "channel": {"id": message.channel, "name": name},
            "message_ts": message.ts,
            "message": message.wire(),
            "response_url": self.response_url(message.channel, user),
        }

    def view_action(self, view, action_id, value=None):
        """A click in a view, or the choice of the option `value`. It names no channel."""
        block, control = next(
            (block, each)
            for block in view.blocks
            for each in controls(block)
            if each.get("action_id") == action_id
            if value is None or each["type"] != "button" or each.get("value") == value
        )
        action = {"action_id": action_id, "block_id": block["block_id"]}
        action |= {key: control[key] for key in ("type", "text", "value") if key in control}
        action |= {} if control["type"] == "button" else _state(control, value)
        return self._interaction("block_actions", view.user) | {
            "container": {"type": "view", "view_id": view.id},
            "view": view.wire(),
            "actions": [action | {"action_ts": self.next_ts()}],
        }

    def view_submission(self, view, values=None):
        """`values` are by action id: a text, an option's value, or a list of those.

        Give the response's body to `views.answer_submission`.
        """
        given, state = dict(values or {}), {}
        for block in view.blocks:
            if block["type"] == "input":
                element = block["element"]
                value = given.pop(element["action_id"], _initial(element))
                assert value or block.get("optional"), f"{element['action_id']} is required"
                state[block["block_id"]] = {element["action_id"]: _state(element, value)}
        assert not given and not view.closed and "submit" in view.sent, "that cannot be submitted"
        submission = {"view": view.wire(state), "response_urls": []}
        return self._interaction("view_submission", view.user) | submission

    def _interaction(self, kind, user):
        return {
            "type": kind,
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "example"},
            "enterprise": None,
            "is_enterprise_install": False,
            "user": {"id": user, "team_id": self.users[user]["team_id"]},
            "trigger_id": self.trigger(user),
        }


def _initial(element):
    several = [each["value"] for each in element.get("initial_options", [])]
    return element.get("initial_value") or element.get("initial_option", {}).get("value") or several


def _state(element, value):
    kind, options = element["type"], {each["value"]: each for each in element.get("options", [])}
    if kind in ("checkboxes", "multi_static_select"):
        return {"type": kind, "selected_options": [options[each] for each in value or []]}
    if options:
        return {"type": kind, "selected_option": options[value] if value else None}
    assert len(value or "") <= element.get("max_length", 3000), "Slack takes no more text"
    return {"type": kind, "value": value or None}
