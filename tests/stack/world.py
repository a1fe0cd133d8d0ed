"""The whole product between its stand-ins, entered as Slack and AWS enter it."""

import base64
import contextlib
import functools
import hmac
import json
import os
import time
import uuid
from dataclasses import dataclass, field
from urllib.parse import urlencode

from src.runtime import log
from src.runtime.deadline import Deadline
from tests.stack import aws, sandbox
from tests.stack.drawing import Drawing
from tests.stack.models import Models
from tests.stack.slack import APP, BOT, TEAM, Message, Slack
from tests.stack.slack.chat import answer
from tests.stack.slack.message import controls
from tests.stack.speech import Speech
from tests.stack.tavily import Tavily

# A busy machine is not an outage. A test of a timeout shortens the one that it is about.
PATIENT = {
    "fresh_job": 50,
    "table_timeout": 30,
    "slack_timeout": 60,
    "channel_name_wait": 30,
    "open_modal": 30,
    "late_files": 30,
    "quickest_follow_up": 600,
    "checklist_after": 600,
}
IMPATIENT = {
    "fresh_job": 50,
    "slack_patience": 0,
    "slack_rate_window": 0,
    "rights_patience": 0,
    "table_rest": 0,
}  # an outage fails a try
SHORT_LEASE = {"lease": 3, "renew_every": 0.2, "stop_poll": 0.1}  # for a test that kills a process


@dataclass(eq=False)
class Turn:
    """A person's message, the event that tells of it, and what became of it."""

    slack: Slack = field(repr=False)
    message: Message
    event: dict = field(repr=False)
    status: int | None = None  # of the latest delivery
    event_id: str = field(default_factory=lambda: _id("Ev"), repr=False)

    @property
    def replies(self):
        """The bot's undeleted messages in the thread since this one, without its uploads."""
        later = [each for each in self.slack.thread(self.message) if each.ts > self.message.ts]
        return [each for each in later if each.user == BOT and not each.files]

    @property
    def shown(self):
        return "\n".join(each.shown for each in self.replies)


class World:
    """`with World(internet, MAX_LEN_SLACK=500) as world: world.ask("Hello").shown`

    Settings are environment variables; "" unsets one. The handler runs in threads of this process,
    or with `processes` in a `fleet` of real ones (True, or a dict of `Fleet`'s options).
    `timings` are fields of `Timings`, on top of `PATIENT`; `None` leaves the product's own.
    The stand-ins are `slack`, `table`, `ssm`, `functions`, `sandbox`, `models`, `tavily` and
    `drawing`; `aws_calls` lists each `(service, operation)` of the four from AWS.
    """

    def __init__(self, internet, processes=False, timeout=300, timings=PATIENT, **settings):
        self._timings = timings and PATIENT | timings
        self.internet, self.timeout, self.aws_calls, self.fleet = internet, timeout, [], None
        self.slack = Slack(internet)
        self.table = aws.DynamoDB(internet, self.aws_calls)
        self.ssm = aws.Ssm(internet, self.aws_calls)
        self.functions = aws.Lambda(internet, self.run, self.aws_calls)
        self.sandbox = sandbox.Sandbox(internet, self.aws_calls)
        self.models = Models(internet)
        self.tavily, self.drawing = Tavily(internet), Drawing(internet)
        self.speech = Speech(internet)
        self.environment = {
            **internet.environment,
            "AWS_LAMBDA_FUNCTION_NAME": aws.FUNCTION,
            "AWS_REGION": aws.REGION,
            "SANDBOX_FUNCTION_NAME": sandbox.FUNCTION,
            "SLACK_BOT_TOKEN": Slack.TOKEN,
            "SLACK_SIGNING_SECRET": Slack.SECRET,
            "OPENAI_API_KEY": "sk-stand-in-key",
            "TAVILY_API_KEY": Tavily.KEY,
            "RESPONSE_LANGUAGE": "en",
            "WARM_CONTAINERS": "1",
            **{
                k: json.dumps(v) if isinstance(v, dict | bool) else str(v)
                for k, v in settings.items()
            },
        }
        self._deadlines = []
        self._processes, self._exits = processes, contextlib.ExitStack()

    def __enter__(self):
        if self._processes:
            import pytest

            from tests.stack.fleet import Fleet

            pytest.importorskip("awslambdaric", reason="AWS's runtime client is for Linux only")
            options = {} if self._processes is True else self._processes
            variables = {name: value for name, value in self.environment.items() if value}
            if self._timings and not options.keys() & {"code", "handler"}:
                variables["TEST_TIMINGS"] = json.dumps(self._timings)
                options = options | {"handler": "tests.stack.handler.lambda_handler"}
            self.fleet = Fleet(variables, timeout=self.timeout, **options)
        else:
            from tests.stack import handler

            self._exits.callback(_set_variables, {k: os.environ.get(k) for k in self.environment})
            _set_variables(self.environment)
            self._application = functools.cache(lambda: handler.assemble(self._timings or {}))
        return self

    def __exit__(self, *_):
        with self._exits:
            self.functions.close()
            if self.fleet:
                self.fleet.close()
            self.sandbox.close()
            self.models.close()
            self.functions.idle()

    def run(self, event, request_id=None):
        """One invocation, in the caller's thread. Raises `aws.FunctionError` if it fails."""
        request_id = request_id or str(uuid.uuid4())
        if self.fleet:
            return self.fleet.run(event, request_id)
        import app

        log.request_id.set(request_id)
        self._deadlines.append(deadline := Deadline(self.timeout - 1))
        try:
            return json.loads(json.dumps(app.handle(self._application(), event, deadline)))
        except Exception as error:
            raise aws.FunctionError(type(error).__name__, str(error)) from error

    def run_out_of_time(self):
        """End the work of what is running in this process, as the time limit does."""
        for deadline in self._deadlines:
            deadline.stop("timeout")

    def post(self, body, *, retry=0, secret=Slack.SECRET, age=0):
        """Send a signed request through the HTTP API: a dict as JSON, a string as a form."""
        is_form, sent_at = isinstance(body, str), str(int(time.time() - age))
        text = body if is_form else json.dumps(body)
        signature = hmac.new(secret.encode(), f"v0:{sent_at}:{text}".encode(), "sha256")
        headers = {
            "content-type": "application/x-www-form-urlencoded" if is_form else "application/json",
            "user-agent": "Slackbot 1.0 (+https://api.slack.com/robots)",
            "x-slack-request-timestamp": sent_at,
            "x-slack-signature": f"v0={signature.hexdigest()}",
        }
        if retry:
            headers |= {"x-slack-retry-num": str(retry), "x-slack-retry-reason": "http_timeout"}
        body = base64.b64encode(text.encode()).decode() if is_form else text
        fields = {"headers": headers, "body": body, "isBase64Encoded": is_form}
        return self._request("POST /slack/events", "/slack/events", **fields)

    def get(self, path, query="", cookies=()):
        """A browser's request through the HTTP API."""
        given = {"cookies": list(cookies)} if cookies else {}
        fields = {"rawQueryString": query, "headers": {}, "isBase64Encoded": False, **given}
        return self._request("GET /oauth/{page+}", path, **fields)

    def _request(self, route_key, path, **fields):
        route = {"routeKey": route_key}
        http = {"method": route_key.split()[0], "path": path, "protocol": "HTTP/1.1"}
        return self.run(
            {
                "version": "2.0",
                **route,
                "rawPath": http["path"],
                "rawQueryString": "",
                "requestContext": {
                    "http": http,
                    "requestId": _id(""),
                    "stage": "$default",
                    **route,
                },
                **fields,
            }
        )

    def event(self, event, *, event_id=None, **delivery):
        """Deliver an event in its envelope, without waiting. `delivery` is as for `post`."""
        channel = event.get("channel") or event.get("item", {}).get("channel")
        channel = channel["id"] if isinstance(channel, dict) else channel
        installation = {"enterprise_id": None, "team_id": TEAM, "is_enterprise_install": False}
        envelope = {
            "type": "event_callback",
            "team_id": event.get("user_team", TEAM),
            "context_team_id": TEAM,
            "api_app_id": APP,
            "event": event,
            "event_id": event_id or _id("Ev"),
            "event_time": int(time.time()),
            "event_context": _id("4-"),
            "authorizations": [{**installation, "user_id": BOT, "is_bot": True}],
            "is_ext_shared_channel": self.slack.channels.get(channel, {}).get(
                "is_ext_shared", False
            ),
        }
        return self.post(envelope, **delivery)

    def compose(self, text, *, channel=None, user="U01", thread=None, files=(), **extra):
        """Write to the bot in Slack, which has yet to tell it. `extra` joins message and event.

        `thread` is a turn or a message. The channel defaults to the thread's, or else to C01.
        """
        thread = getattr(thread, "message", thread)
        channel = channel or getattr(thread, "channel", "C01")
        direct = channel.startswith("D")
        if (team := self._team(user)) != TEAM:
            extra = {"team": team, "user_team": team, "source_team": team} | extra
        text = text if direct else f"<@{BOT}> {text}".rstrip()
        message = self.slack.add(channel, user, text, thread, files=list(files), **extra)
        event = (self.slack.message_event if direct else self.slack.app_mention)(message)
        return Turn(self.slack, message, event)

    def compose_plain(self, text, *, thread=None, user="U01", **extra):
        """The same in a channel without a mention, for which only `message` comes."""
        thread = getattr(thread, "message", thread)
        message = self.slack.add(getattr(thread, "channel", "C01"), user, text, thread, **extra)
        return Turn(self.slack, message, self.slack.message_event(message))

    def send(self, turn, retry=0):
        """Deliver the turn's event, without waiting for the answer."""
        turn.status = self.event(turn.event, event_id=turn.event_id, retry=retry)["statusCode"]
        return turn

    def ask(self, text, **where):
        """`compose`, `send` and `settle`."""
        turn = self.send(self.compose(text, **where))
        self.settle()
        return turn

    def settle(self, timeout=120):
        self.functions.idle(timeout)

    def command(self, text, user="U01", channel="D01"):
        """Run `/ai text`, settle, and return the private messages that it brought."""
        before = len(self.slack.private)
        form = {
            "command": "/ai",
            "text": text,
            "team_id": TEAM,
            "api_app_id": APP,
            "user_id": user,
            "channel_id": channel,
            "channel_name": self.slack.channels.get(channel, {}).get("name", "directmessage"),
            "is_enterprise_install": "false",
            "response_url": self.slack.response_url(channel, user),
            "trigger_id": self.slack.trigger(user),
        }
        response = self.post(urlencode(form))
        assert response["statusCode"] == 200, response
        if body := response.get("body"):
            reply = json.loads(body) if body.startswith("{") else {"text": body}
            if reply.get("text") or reply.get("blocks"):
                answer(self.slack, channel, user, reply)
        self.settle()
        return self.slack.private[before:]

    def click(self, message, action_id, user="U01", value=None, wait=True):
        """Press a button, and return the HTTP response.

        Of feedback buttons, `value` picks one by its value; by default the positive one.
        Of a text field, it is what was typed before Enter.
        """
        control = button = message.buttons[action_id]
        if control["type"] == "feedback_buttons":
            negative = value == control["negative_button"]["value"]
            button = control["negative_button" if negative else "positive_button"]
        block = next(each for each in message.blocks if control in controls(each))
        action = {
            "type": control["type"],
            "action_id": action_id,
            "block_id": block.get("block_id", _id("")[:5]),
            **({"text": button["text"]} if "text" in button else {}),
            "action_ts": self.slack.next_ts(),
        }
        if value := value or button.get("value"):
            action["value"] = value
        container = {"type": "message", "message_ts": message.ts, "channel_id": message.channel}
        if message.thread_ts:
            container["thread_ts"] = message.thread_ts
        name = self.slack.channels.get(message.channel, {}).get("name", "directmessage")
        payload = {
            "type": "block_actions",
            "api_app_id": APP,
            "team": {"id": TEAM, "domain": "example"},
            "enterprise": None,
            "is_enterprise_install": False,
            "user": {"id": user, "team_id": self._team(user)},
            "channel": {"id": message.channel, "name": name},
            "container": container | {"is_ephemeral": message.private},
            "trigger_id": self.slack.trigger(user),
            "response_url": self.slack.response_url(message.channel, user, message),
            "actions": [action],
        }
        if not message.private:  # Slack does not keep ephemeral messages
            payload["message"] = message.wire(metadata=True)
        response = self.post(urlencode({"payload": json.dumps(payload)}))
        if wait:
            self.settle()
        return response

    def react(self, message, emoji, user="U01"):
        """Add a reaction, settle, and return the HTTP response."""
        message = getattr(message, "message", message)
        message.reactions.setdefault(emoji, []).append(user)
        item = {"type": "message", "channel": message.channel, "ts": message.ts}
        event = {"type": "reaction_added", "user": user, "reaction": emoji, "item": item}
        response = self.event(event | {"item_user": message.user, "event_ts": self.slack.next_ts()})
        self.settle()
        return response

    def revise(self, message, text=None):
        """Edit a message or, with no text, delete it. Slack tells the bot."""
        message = getattr(message, "message", message)
        if text is None:
            self.slack.delete(message)
        else:
            self.slack.edit(message, text)
        tell = self.slack.message_deleted if text is None else self.slack.message_changed
        assert self.event(tell(message))["statusCode"] == 200

    def tick(self):
        self.functions.invoke({"tick": True})
        self.settle()

    def until(self, condition, timeout=60):
        """Wait until `condition()` gives something true, and return that."""
        end = time.monotonic() + timeout
        while not (found := condition()):
            assert time.monotonic() < end, "the condition never held"
            time.sleep(0.005)
        return found

    def _team(self, user):
        return self.slack.users.get(user, {}).get("team_id", TEAM)


def _id(prefix):
    return prefix + uuid.uuid4().hex[:12].upper()


def _set_variables(variables):
    for name, value in variables.items():
        os.environ.pop(name, None)
        if value:
            os.environ[name] = value
