"""The workspace's state, and what every call passes: faults, token, scope, rate and arguments."""

import collections
import contextlib
import json
import math
import mimetypes
import threading
import time
from dataclasses import dataclass
from urllib.parse import parse_qsl

from markdown_it import MarkdownIt

from tests.stack.slack import workspace
from tests.stack.slack.events import Events
from tests.stack.slack.interactions import Interactions
from tests.stack.slack.limits import Refusal, require
from tests.stack.slack.message import Message
from tests.stack.slack.workspace import BOT, DOMAIN, TEAM, THROUGH_APP

FIRST_SCOPES = {  # of an app that was installed from the first release's manifest
    *("app_mentions:read", "assistant:write", "chat:write", "commands", "im:write", "users:read"),
    *("files:read", "files:write", "reactions:read", "reactions:write"),
    *(f"{a}:{b}" for a in ("channels", "groups", "im", "mpim") for b in ("read", "history")),
}
SCOPES = FIRST_SCOPES | {
    *("search:read.public", "search:read.files", "search:read.users", "usergroups:read"),
    *("canvases:read", "canvases:write", "lists:read", "lists:write"),
}
TIER_2, TIER_3, TIER_4 = 20, 50, 100  # calls a minute, the least that Slack promises
_FINER_LIMITS = {"chat.postMessage per channel": 60, "assistant.search.context per person": 10}
Method = collections.namedtuple("Method", "run scope required per_minute needs_token")
METHODS = {}
PAGES = {}  # (host, first part of the path) -> (its name in `calls`, function)
_JSON = {
    *("blocks", "attachments", "metadata", "chunks", "files", "prompts", "loading_messages"),
    *("view", "message", "term_clauses", "document_content", "changes", "schema", "initial_fields"),
}


@dataclass
class Canvas:
    title: str
    markdown: str
    access: dict  # user or channel id -> "read", "write" or "owner"
    tab: str | None = None  # the channel that it was created in

    @property
    def html(self):
        return MarkdownIt().enable("table").render(self.markdown)


class _RateLimited(Exception):
    """Its argument is the seconds to wait."""


def method(name, scope, required="", per_minute=TIER_4, needs_token=True):
    """Declare a Web API method: a function of the workspace and the call's arguments."""

    def declare(run):
        METHODS[name] = Method(run, scope, required.split(), per_minute, needs_token)
        return run

    return declare


def page(name, host, folder):
    """Declare another address: a function of the workspace, the request and its arguments."""
    return lambda run: PAGES.setdefault((host, folder), (name, run))[1]


class Slack(Events, Interactions):
    """slack.com and its other hosts, for the bot of one workspace (see `workspace`).

    Arrange with `add`, `add_file`, `add_canvas`, `add_list`, `edit`, `delete`, `fail`, `fill`
    (a large workspace), and by changing:
      users, channels   id -> the API's shape; a channel also has `members`
      usergroups        the same, with `users`; S01 is @oncall
      scopes            the token's: `SCOPES` by default; `set(FIRST_SCOPES)` for an old install.
                        Add "chat:write.public" to post where the bot is no member
      limits            method -> calls a minute, by Slack's tiers, and also "chat.postMessage per
                        channel" and "assistant.search.context per person". `limits.clear()` lifts
                        them all, and `skip(seconds)` moves their clock on
      free_plan         no lists or groups, and one canvas in each channel and none elsewhere
      has_home_tab      whether the manifest has turned it on
      page_size         the most that one page holds, whatever `limit` asks for
      is_agent          whether the app is declared an agent
      latency           seconds per call, half each way
      trouble           `lambda method, arguments: how or None`, asked at each call; see `fail`

    What Slack does only sometimes is off until a test asks for it:
      mentions_lack_files         `app_mention(message)` comes without the message's files
      holds_shares                an upload's message appears only at `share_uploads()`
      rate_limit_error            set it to "rate_limited" for the other spelling in each 429;
                                  `fail(method, "rate_limited")` sends that with status 200
      action_token_at             "assistant_thread" nests an event's action token; None omits it
      add_file(ready=False)       the file has no address until `finish_file(file)`
      add(through_app=True)       a person's message also has a `bot_id` and an `app_id`

    What it always does: a reply to a deleted message that has no replies lands in the channel
    itself, and a `markdown` block reads back as `rich_text` (`Message.shown` stays as sent).

    Events for `World.event`. Of a message: `message_event`, `app_mention`, `message_changed` and
    `message_deleted`. Then `app_home_opened`, and those that also make their change: `team_join`,
    `user_change`, `channel_created`, `channel_rename`, `channel_archive`, `channel_deleted`,
    `channel_shared`, `member_joined_channel` and `member_left_channel`.

    Search takes the action token of such an event, until `action_tokens.clear()`. It finds whole
    words in every public channel, and understands `OR`, `in:<#C01>` and `from:<@U01>`.

    Interactions, to post as a form's `payload`: `message_action`, `view_action` and
    `view_submission`. A modal needs a `trigger(user)`, which works once, until `expire_triggers()`.

    A stream keeps to `markdown_text` or to `chunks`. Its tasks show in `Message.blocks` as
    `task_card` blocks or as one `plan`. `blocks.validate` makes the checks of a post or a view.

    Look at `thread`, and at:
      messages          every `Message`, oldest first, the deleted too
      private           ephemeral messages and posts to a `response_url`
      notifications     (user, text, why, message) for each person whom a post of the bot's alerts
      statuses, titles  thread ts -> what shows now
      homes, modals     user -> `View`; each `View` that was opened, with `shown` and `buttons`
      canvases, lists   file id -> `Canvas`, with its `markdown` and `access`; file id -> items
      prompts           channel -> suggested prompts
      uploads           (name, data, alt text) of each completed upload
      calls, refused    (method, arguments) of each call; (method, code) of each real refusal
      scopes_used       the scopes that calls have needed

    Outside the Web API, calls are named "download", "upload" and "response_url".
    """

    TOKEN, SECRET = "xoxb-0000-0000-loopback", "loopback-signing-secret"

    def __init__(self, internet):
        self.users, self.channels = workspace.users(), workspace.channels()
        self.scopes, self.scopes_used = set(SCOPES), set()
        self.limits = {name: each.per_minute for name, each in METHODS.items()} | _FINER_LIMITS
        self.page_size, self.is_agent, self.latency = 100, False, 0.0
        self.trouble = lambda method, arguments: None
        self.messages, self.private, self.uploads, self.calls, self.refused = [], [], [], [], []
        self.statuses, self.titles, self.prompts = {}, {}, {}
        self.files, self.contents, self.redirects, self.unfinished_uploads = {}, {}, {}, {}
        self.mentions_lack_files, self.rate_limit_error = False, "ratelimited"
        self.holds_shares, self.held_shares, self.unready_files = False, [], {}
        self.notifications, self.usergroups = [], workspace.usergroups()
        self.free_plan, self.canvases, self.lists = False, {}, {}
        self.has_home_tab, self.homes, self.modals, self.triggers = True, {}, [], {}
        self.action_token_at, self.action_tokens = "event", {}
        self.sessions, self.response_urls = set(), {}
        self.lock = threading.RLock()
        self._by_ts, self._replies = {}, collections.defaultdict(list)
        self._faults = collections.defaultdict(collections.deque)
        self._recent = collections.defaultdict(collections.deque)
        self._clock = self._skipped = 0
        for host in ("slack.com", "www.slack.com", "files.slack.com", "hooks.slack.com"):
            internet.hosts[host] = self._serve
        internet.hosts[DOMAIN] = lambda exchange: exchange.respond(
            "<!DOCTYPE html><html><head><title>Slack</title></head><body>Sign in</body></html>",
            headers={"Content-Type": "text/html; charset=utf-8"},
        )

    def add(self, channel, user, text, thread=None, *, through_app=False, **extra):
        """Put a message there. `thread` is a message or a ts; `extra` any field of the API's."""
        own = {name: extra.pop(name) for name in ("blocks", "metadata", "files") if name in extra}
        extra = THROUGH_APP | extra if through_app else extra
        with self.lock:
            thread_ts = getattr(thread, "ts", thread)
            if parent := self._by_ts.get((channel, thread_ts)):
                thread_ts = parent.thread_ts or parent.ts
            ts = extra.pop("ts", None) or self.next_ts()
            message = Message(channel, ts, user, text, thread_ts, extra=extra, **own)
            self.messages.append(message)
            self._by_ts[channel, ts] = message
            if thread_ts:
                self._replies[channel, thread_ts].append(message)
            return message

    def add_file(self, name, data, mimetype=None, *, redirect=None, ready=True, **extra):
        """A file object, for a message's `files`.

        Its download first redirects if `redirect` is set: True within Slack, or to that URL.
        """
        with self.lock:
            id = f"F{len(self.contents) + 1:04}"
            data = data.encode() if isinstance(data, str) else data
            folder = f"https://files.slack.com/files-pri/{TEAM}-{id}"
            suffix = name.rpartition(".")[2].lower()
            slug = "".join(c if c.isascii() and (c.isalnum() or c == ".") else "_" for c in name)
            self.contents[id], self.redirects[id] = data, redirect
            self.files[id] = {
                "id": id,
                "created": int(time.time()),
                "name": name,
                "title": name,
                "mimetype": mimetype or mimetypes.guess_type(name)[0] or "application/octet-stream",
                "filetype": suffix,
                "user": "U01",
                "size": len(data),
                "mode": "hosted",
                "is_external": False,
                "file_access": "visible",
                "url_private": f"{folder}/{slug}",
                "url_private_download": f"{folder}/download/{slug}",
                "permalink": f"https://{DOMAIN}/files/U01/{id}/{slug}",
                **extra,
            }
            if not ready:
                addresses = ("url_private", "url_private_download")
                self.unready_files[id] = {key: self.files[id].pop(key) for key in addresses}
            return self.files[id]

    def add_canvas(self, title, markdown, channel=None, user="U01"):
        """Its file object. With a `channel`, the people there may edit it."""
        canvas = Canvas(title, markdown, {user: "owner"} | ({channel: "write"} if channel else {}))
        kind = {"filetype": "quip", "mode": "quip", "pretty_type": "Canvas", "user": user}
        file = self.add_file(title, canvas.html, "application/vnd.slack-docs", **kind)
        file["permalink"] = f"https://{DOMAIN}/docs/{TEAM}/{file['id']}"
        self.canvases[file["id"]] = canvas
        return file

    def add_list(self, title, columns, rows=(), user="U01"):
        """Its file object. `columns` are names, and each row has a text for each."""
        schema = [
            {"id": f"Col{n:04}", "key": f"column_{n}", "name": name, "type": "text"}
            for n, name in enumerate(columns, 1)
        ]
        kind = {"filetype": "list", "mode": "list", "list_metadata": {"schema": schema}}
        file = self.add_file(title, b"", "application/vnd.slack-list", user=user, **kind)
        file["permalink"] = f"https://{DOMAIN}/lists/{TEAM}/{file['id']}"
        items = self.lists[file["id"]] = []
        for n, row in enumerate(rows, 1):
            fields = [
                {"column_id": column["id"], "key": column["key"], "value": text, "text": text}
                for column, text in zip(schema, row, strict=True)
            ]
            items.append({"id": f"Rec{n:04}", "list_id": file["id"], "fields": fields})
        return file

    def fill(self, people=30_000, channels=5_000, guests=300, room=40):
        """Add people UP00000…, guests UG00000…, and public channels CP00000… named team-0….

        Everybody but the guests joins #general. Each new channel has U01 and `room` others, and
        every tenth has the bot. Pages become as large as Slack's.
        """
        staff = [f"UP{n:05}" for n in range(people)]
        self.users |= {id: workspace.user(id, f"Person{n}") for n, id in enumerate(staff)}
        for n in range(guests):
            self.users[f"UG{n:05}"] = workspace.user(f"UG{n:05}", f"Guest{n}", is_restricted=True)
        self.channels["C01"]["members"] += staff
        for n in range(channels):
            others = [staff[(n * room + k) % people] for k in range(min(room, people))]
            members = ["U01", *others, *([] if n % 10 else [BOT])]
            self.channels[f"CP{n:05}"] = workspace.channel(f"CP{n:05}", f"team-{n}", members)
        self.page_size = 1000

    def direct_with(self, user):
        """The id of the bot's direct messages with that person, which are opened if need be."""
        with self.lock:
            found = (each["id"] for each in self.channels.values() if each.get("user") == user)
            id = next(found, f"D{user[1:]}")
            self.channels.setdefault(id, workspace.direct(id, user))
            return id

    def finish_file(self, file):
        """Give a file that was added with `ready=False` its addresses."""
        with self.lock:
            self.files[file["id"]].update(self.unready_files.pop(file["id"], {}))

    def share_uploads(self):
        """Post the messages of the uploads that `holds_shares` has kept back."""
        with self.lock:
            while self.held_shares:
                self.held_shares.pop(0)()

    def edit(self, message, text, blocks=()):
        """Change a message as its author does. Its old blocks go, since they held the old text."""
        with self.lock:
            message.previous = message.wire()
            message.text, message.blocks = text, list(blocks)
            message.extra["edited"] = {"user": message.user, "ts": self.next_ts()}

    def delete(self, message):
        message.deleted = True

    def find(self, channel, ts):
        return self._by_ts.get((channel, ts))

    def thread(self, message):
        """The undeleted messages of the thread that `message` starts or is in."""
        key = message.channel, message.thread_ts or message.ts
        with self.lock:
            found = [self._by_ts.get(key), *self._replies.get(key, [])]
        return [each for each in found if each and not each.deleted]

    def add_private(self, channel, user, text, blocks=(), thread_ts=None):
        with self.lock:
            ts = self.next_ts()
            message = Message(channel, ts, user, text, thread_ts, list(blocks), private=True)
            self.private.append(message)
            return message

    def response_url(self, channel, user, source=None):
        """A fresh address for answering a command, or a click on the message `source`."""
        with self.lock:
            key = str(len(self.response_urls) + 1)
            self.response_urls[key] = {
                "channel": channel,
                "user": user,
                "source": source,
                "uses": 0,
            }
        return f"https://hooks.slack.com/{'actions' if source else 'commands'}/{TEAM}/{key}"

    def expire_streams(self):
        """Close every open stream, as Slack does some five minutes after its start."""
        with self.lock:
            for message in self.messages:
                if message.streaming:
                    message.streaming, message.blocks = False, message.stream.blocks(stopped=True)

    def skip(self, seconds):
        """Let that much time pass for the rate limits."""
        self._skipped += seconds

    def fail(self, method, how, times=1, after=0, retry_after=1):
        """Let `after` calls of `method` through, then spoil `times` calls (`math.inf`: all).

        `how` is an error code, an HTTP status, "hang" (no answer until the client gives up),
        "cut" (the connection drops first) or "lost" (it drops after the call took effect).
        """
        with self.lock:
            self._faults[method] += [[None, after, 0], [how, times, retry_after]]

    def next_ts(self):
        with self.lock:
            self._clock = max(self._clock + 1, time.time_ns() // 1000)
            return f"{self._clock // 10**6}.{self._clock % 10**6:06}"

    def need(self, scope):
        self.scopes_used.add(scope)
        if scope not in self.scopes:
            raise Refusal("missing_scope", needed=scope, provided=",".join(sorted(self.scopes)))

    def spend(self, limit, of=None):
        """Count a call against one of `limits`; a finer one is counted apart for each `of`."""
        recent, now = self._recent[limit, of], time.monotonic() + self._skipped
        while recent and recent[0] <= now - 60:
            recent.popleft()
        if len(recent) >= self.limits.get(limit, math.inf):
            raise _RateLimited(math.ceil(recent[0] + 60 - now) if recent else 60)
        recent.append(now)

    def conversation(self, id, scope=None, joined=False):
        """A conversation that the bot can see. `scope` is "read" or "history"."""
        channel = self.channels.get(id)
        require(channel, "channel_not_found")
        kind, member = workspace.kind(channel), BOT in channel["members"]
        require(member or kind == "channels", "channel_not_found")
        if scope:
            self.need(f"{kind}:{scope}")
        require(member or not joined, "not_in_channel")
        return channel

    def _serve(self, exchange):
        folder, _, name = exchange.route[1:].partition("/")
        arguments, run = dict(exchange.query), None
        if (exchange.host, folder) in PAGES:
            name, run = PAGES[exchange.host, folder]
            arguments["path"] = exchange.route
        elif folder != "api" or exchange.host not in ("slack.com", "www.slack.com"):
            return exchange.respond("Not found", 404)
        if name != "upload":
            arguments |= _arguments(exchange)
        time.sleep(self.latency / 2)
        how, retry_after = self._fault(name, arguments)
        if how == "hang":
            exchange.connection.settimeout(120)
            with contextlib.suppress(OSError):
                exchange.connection.recv(1)
        if how in ("hang", "cut"):
            return exchange.cut()
        if how == 429:
            answer = self._rate_limited(retry_after)
        elif isinstance(how, int):
            answer = "<html>Server error</html>", how, {"Content-Type": "text/html"}
        elif how not in (None, "lost"):
            answer = {"ok": False, "error": how}, 400 if run else 200
        else:
            with self.lock:
                answer = (
                    run(self, exchange, arguments) if run else self._call(name, exchange, arguments)
                )
        time.sleep(self.latency / 2)
        return exchange.cut() if how == "lost" else exchange.respond(*answer)

    def _fault(self, name, arguments):
        with self.lock:
            self.calls.append((name, arguments))
            planned = self._faults[name]
            while planned and planned[0][1] <= 0:
                planned.popleft()
            if planned:
                planned[0][1] -= 1
                return planned[0][0], planned[0][2]
        return self.trouble(name, arguments), 1

    def _call(self, name, exchange, arguments):
        token = exchange.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            require(name in METHODS, "unknown_method")
            declared = METHODS[name]
            require(token or not declared.needs_token, "not_authed")
            require(token in (self.TOKEN, ""), "invalid_auth")
            if declared.scope:
                self.need(declared.scope)
            self.spend(name)
            for each in declared.required:
                require(each in arguments, "invalid_arguments", f"missing required field: {each}")
            body = {"ok": True, **(declared.run(self, arguments) or {})}
        except _RateLimited as limited:
            self.refused.append((name, self.rate_limit_error))
            return self._rate_limited(*limited.args)
        except Refusal as refusal:
            body = refusal.body
            self.refused.append((name, body["error"]))
        return json.dumps(body), 200, {"x-oauth-scopes": ",".join(sorted(self.scopes))}

    def _rate_limited(self, seconds):
        return {"ok": False, "error": self.rate_limit_error}, 429, {"Retry-After": seconds}


def _arguments(exchange):
    if "json" in exchange.headers.get("Content-Type", ""):
        found = exchange.json() if exchange.body else {}
    else:
        found = dict(parse_qsl(exchange.body.decode(), keep_blank_values=True))
    return {
        name: json.loads(value) if name in _JSON and isinstance(value, str) else value
        for name, value in found.items()
        if value is not None
    }
