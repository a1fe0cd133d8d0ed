"""The Home tab and modals, and `blocks.validate`."""

import json
from dataclasses import dataclass, field

from tests.stack.slack.limits import Refusal, check_blocks, check_text, require, size
from tests.stack.slack.message import controls, texts
from tests.stack.slack.rich_text import read_back
from tests.stack.slack.server import method
from tests.stack.slack.workspace import APP, BOT_ID, TEAM


@dataclass(eq=False)
class View:
    id: str
    user: str
    sent: dict = field(repr=False)
    version: int = 1
    closed: bool = False
    errors: dict = field(default_factory=dict)  # block id -> what the last submission was told

    @property
    def blocks(self):
        return read_back(self.sent["blocks"])

    @property
    def shown(self):
        return "\n".join(texts(self.sent["blocks"]))

    @property
    def buttons(self):
        return {each.get("action_id"): each for block in self.blocks for each in controls(block)}

    @property
    def hash(self):
        return f"{self.id}.{self.version}"

    def replace(self, sent):
        self.sent, self.version = sent, self.version + 1

    def wire(self, values=None):
        ids = {"id": self.id, "team_id": TEAM, "app_id": APP, "bot_id": BOT_ID, "hash": self.hash}
        found = {"callback_id": "", "private_metadata": "", **self.sent, **ids}
        return found | {"blocks": self.blocks, "state": {"values": values or {}}}


@method("views.publish", None, "user_id view")
def publish(slack, arguments):
    user = arguments["user_id"]
    require(slack.has_home_tab, "not_enabled")
    require(user in slack.users, "invalid_arguments", "unknown user_id")
    check_view(arguments["view"], "home")
    if user in slack.homes:
        return _replaced(slack.homes[user], arguments)
    slack.homes[user] = View(f"VH{user}", user, arguments["view"])
    return {"view": slack.homes[user].wire()}


@method("views.open", None, "trigger_id view")
def open_view(slack, arguments):
    check_view(arguments["view"], "modal")
    return {"view": _opened(slack, _use_trigger(slack, arguments), arguments["view"]).wire()}


@method("views.push", None, "trigger_id view")
def push(slack, arguments):
    check_view(arguments["view"], "modal")
    user = _use_trigger(slack, arguments)
    stack = [each for each in slack.modals if each.user == user and not each.closed]
    require(stack, "not_found")
    require(len(stack) < 3, "push_limit_reached")
    return {"view": _opened(slack, user, arguments["view"]).wire()}


@method("views.update", None, "view")
def update(slack, arguments):
    id, external = arguments.get("view_id"), arguments.get("external_id")
    require(id or external, "invalid_arguments", "view_id or external_id is required")
    for view in [*slack.modals, *slack.homes.values()]:
        if not view.closed and (view.id == id if id else view.sent.get("external_id") == external):
            check_view(arguments["view"], view.sent["type"])
            return _replaced(view, arguments)
    raise Refusal("not_found")


@method("blocks.validate", None, needs_token=False)
def validate(slack, arguments):
    given = [name for name in ("blocks", "message", "view") if name in arguments]
    require(len(given) == 1, "invalid_arguments", "give one of blocks, message and view")
    if "view" in arguments:
        check_view(arguments["view"], arguments["view"].get("type"))
    else:
        check_blocks(arguments.get("message", arguments).get("blocks", []))


def answer_submission(slack, view, body):
    """Do what the HTTP response to a `view_submission` asks for. An empty one closes the modal."""
    answer = json.loads(body or "{}")
    action, view.errors = answer.get("response_action"), {}
    if action in ("update", "push"):
        check_view(answer["view"], "modal")
    match action:
        case "errors":
            inputs = {each["block_id"] for each in view.blocks if each["type"] == "input"}
            assert answer["errors"].keys() <= inputs, "errors must name input blocks"
            view.errors = answer["errors"]
        case "update":
            view.replace(answer["view"])
        case "push":
            _opened(slack, view.user, answer["view"])
        case "clear":
            for each in slack.modals:
                each.closed |= each.user == view.user
        case _:
            assert not answer, f"Slack shows an error for {answer}"
            view.closed = True


def check_view(view, kind):
    require(size(json.dumps(view, ensure_ascii=False)) <= 250_000, "view_too_large")
    try:
        _check_view(view, kind)
    except Refusal as refusal:
        raise Refusal("invalid_arguments", refusal.args[1]) from refusal
    except (AttributeError, KeyError, TypeError) as error:
        raise Refusal("invalid_arguments", f"malformed: {error!r}") from error


def _check_view(view, kind):
    require(view["type"] == kind and kind in ("home", "modal"), "", f"type must be {kind}")
    check_blocks(view["blocks"], kind)
    for name, limit in [("private_metadata", 3000), ("callback_id", 255), ("external_id", 255)]:
        require(len(view.get(name, "")) <= limit, "", f"{name} takes {limit} characters")
    labels = view.keys() & {"title", "submit", "close"}
    require("title" in labels if kind == "modal" else not labels, "", "only a modal has a title")
    for name in labels:
        check_text(view[name], 24, plain=True)
    asks = kind == "modal" and any(each["type"] == "input" for each in view["blocks"])
    require("submit" in view or not asks, "", "a modal with inputs needs submit")


def _use_trigger(slack, arguments):
    trigger = slack.triggers.get(arguments["trigger_id"])
    require(trigger, "invalid_trigger_id")
    require(not trigger["used"], "exchanged_trigger_id")
    require(not trigger["expired"], "expired_trigger_id")
    trigger["used"] = True
    return trigger["user"]


def _opened(slack, user, sent):
    slack.modals.append(View(f"V{len(slack.modals) + 1:04}", user, sent))
    return slack.modals[-1]


def _replaced(view, arguments):
    require(arguments.get("hash", view.hash) == view.hash, "hash_conflict")
    view.replace(arguments["view"])
    return {"view": view.wire()}
