"""The Home tab, modals and the shortcut on the request path: payloads to jobs."""

from src.config import Settings
from src.jobs.types import Click, HomeOpened, Job, Sender, ShortcutUsed, ViewUsed
from src.runtime import log
from src.runtime.deadline import Deadline
from src.slack.api.client import Json, Slack, SlackError
from src.slack.reply import blocks

SHORTCUT = "ask_about_message"
OPENS_FORM = "bot:form."  # begins the action id of a button that opens a modal
OWN_QUESTION = "bot:shortcut.question"  # the form that stays open for its answer
_MESSAGE_FIELDS = ("ts", "user", "text", "blocks", "attachments", "files", "bot_id", "username")


def from_home_opened(body: Json) -> Job:
    event = body["event"]
    return HomeOpened(
        key=f"event:{body['event_id']}", channel=event["channel"], sender=Sender(event["user"])
    )


def from_shortcut(body: Json, settings: Settings) -> Job:
    channel, message = body["channel"]["id"], body["message"]
    return ShortcutUsed(
        key=f"shortcut:{body['trigger_id']}",
        channel=channel,
        sender=_sender(body),
        response_url=body.get("response_url", ""),
        message={name: message[name] for name in _MESSAGE_FIELDS if name in message},
        modal=_open_modal(body, channel, settings),
    )


def from_click(body: Json, settings: Settings) -> Job:
    action, view, sender = body["actions"][0], body["view"], _sender(body)
    name, channel = action["action_id"], view["private_metadata"]
    value = (action.get("selected_option") or action).get("value", "")
    key = f"click:{sender.id}:{action['action_ts']}"
    if name == blocks.STOP:
        return Click(key=key, channel=channel, sender=sender, action=name, value=value)
    modal = view["id"] if view["type"] == "modal" else ""
    if name.startswith(OPENS_FORM):
        modal = _open_modal(body, channel, settings)
    return ViewUsed(key=key, channel=channel, sender=sender, action=name, value=value, modal=modal)


def from_submission(body: Json) -> Job:
    """Each form has one text field."""
    view = body["view"]
    (field,) = (each for block in view["state"]["values"].values() for each in block.values())
    return ViewUsed(
        key=f"submitted:{view['id']}",
        channel=view["private_metadata"],
        sender=_sender(body),
        action=view["callback_id"],
        value=field.get("value") or "",
        modal=view["id"],
    )


def after_submission(body: Json) -> Json:
    """What to answer Slack with. Nothing closes the modal."""
    view = body["view"]
    if view["callback_id"] != OWN_QUESTION:
        return {}
    return {"response_action": "update", "view": _waiting(view["private_metadata"])}


def _open_modal(body: Json, channel: str, settings: Settings) -> str:
    """A trigger lasts three seconds, so this cannot wait for the worker, which fills the modal in.

    Returns its id, or nothing if it did not open.
    """
    timings = settings.timings
    slack = Slack(settings.slack_bot_token, Deadline(timings.open_modal), timings, patience=0)
    try:
        opened = slack.views_open(trigger_id=body["trigger_id"], view=_waiting(channel))
    except SlackError as error:
        log.warning("modal.unopened", code=error.code)
        return ""
    return str(opened["view"]["id"])


def _waiting(channel: str) -> Json:
    """Without words, since the person's language is not known here."""
    return blocks.modal("…", channel, [blocks.small_print("⏳")])


def _sender(body: Json) -> Sender:
    return Sender(body["user"]["id"], team=body["user"].get("team_id"))
