"""Slack's Socket Mode, and the product under `serve` in a process of its own."""

import base64
import contextlib
import hashlib
import json
import queue
import signal
import subprocess
import sys
import uuid
from pathlib import Path
from urllib.parse import parse_qsl

from websockets.frames import Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol

from src.store.dynamodb import DynamoTable
from src.store.sqlite import SqliteTable
from tests.stack import aws
from tests.stack.fleet import ROOT
from tests.stack.world import World

HOST = "wss-primary.slack.com"
_HANDSHAKE = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


class SocketMode:
    """`apps.connections.open` and the WebSocket. Make it after the `Slack` that it extends."""

    TOKEN = "xapp-1-A01-0000-loopback"

    def __init__(self, internet):
        self.acknowledged = {}  # envelope id -> payload
        self.connections = []  # the open ones' outboxes, oldest first
        self.opened = 0
        self._tickets, self._web_api = set(), internet.hosts["slack.com"]
        internet.hosts["slack.com"] = self._serve_api
        internet.hosts[HOST] = self._serve_socket

    def send(self, kind, payload, retry=0):
        """Send an envelope down the newest connection, and return its id."""
        id = str(uuid.uuid4())
        envelope = {"envelope_id": id, "type": kind, "payload": payload, "retry_attempt": retry}
        self.connections[-1].put(envelope | {"accepts_response_payload": kind != "events_api"})
        return id

    def ask_to_reconnect(self):
        """As Slack does every few hours."""
        self.connections[-1].put({"type": "disconnect", "reason": "refresh_requested"})

    def _serve_api(self, exchange):
        if exchange.route != "/api/apps.connections.open":
            return self._web_api(exchange)
        if exchange.headers["Authorization"] != f"Bearer {self.TOKEN}" or b"token" in exchange.body:
            return exchange.respond({"ok": False, "error": "invalid_auth"})
        self._tickets.add(ticket := uuid.uuid4().hex)
        return exchange.respond({"ok": True, "url": f"wss://{HOST}/link/?ticket={ticket}"})

    def _serve_socket(self, exchange):
        self._tickets.remove(exchange.query["ticket"])
        digest = hashlib.sha1((exchange.headers["Sec-WebSocket-Key"] + _HANDSHAKE).encode())
        exchange.send_response(101)
        exchange.send_header("Upgrade", "websocket")
        exchange.send_header("Connection", "Upgrade")
        exchange.send_header("Sec-WebSocket-Accept", base64.b64encode(digest.digest()).decode())
        exchange.end_headers()
        outbox = queue.SimpleQueue()
        outbox.put({"type": "hello", "num_connections": len(self.connections) + 1})
        self.connections.append(outbox)
        self.opened += 1
        try:
            self._relay(exchange.connection, outbox)
        finally:
            self.connections.remove(outbox)
            exchange.cut()

    def _relay(self, connection, outbox):
        protocol = ServerProtocol(state=State.OPEN)
        while protocol.state is State.OPEN:
            while not outbox.empty():
                protocol.send_text(json.dumps(outbox.get(), ensure_ascii=False).encode())
            connection.settimeout(10)
            for data in protocol.data_to_send():
                connection.sendall(data)
            connection.settimeout(0.005)
            with contextlib.suppress(TimeoutError):
                if not (data := connection.recv(65536)):
                    return
                protocol.receive_data(data)
            for frame in protocol.events_received():
                if frame.opcode is Opcode.TEXT:
                    answer = json.loads(bytes(frame.data))
                    self.acknowledged[answer["envelope_id"]] = answer.get("payload")


class Served(World):
    """A `World` whose requests go down the socket to `serve`. `start` and `stop` the process.

    `stored` is its table: SQLite, unless `DYNAMODB_TABLE_NAME` is given.
    """

    def __init__(self, internet, folder, **settings):
        own = {
            "AWS_LAMBDA_FUNCTION_NAME": "",
            "SLACK_SIGNING_SECRET": "",
            "SLACK_APP_TOKEN": SocketMode.TOKEN,
            "XDG_DATA_HOME": folder,
            "PYTHONPATH": ROOT,
        }
        super().__init__(internet, **own | settings)
        self.socket, self.process = SocketMode(internet), None
        self.stored = SqliteTable(Path(folder, "lambda-slack-bot", "bot.sqlite3"))
        if name := settings.get("DYNAMODB_TABLE_NAME"):
            self.stored = DynamoTable(name, aws.REGION)
        self._folder, self._log = folder, Path(folder, "serve.log")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop(signal.SIGKILL)
        self.models.close()

    @property
    def logs(self):
        return self._log.read_text()

    @property
    def jobs(self):
        return [item for item in self.stored.due(2**40) if item.id.startswith("job#")]

    def start(self, *arguments):
        opened = self.socket.opened
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-c", "import app; app.main()", "serve", *arguments],
                cwd=self._folder,
                env={name: value for name, value in self.environment.items() if value},
                stdout=log,
                stderr=log,
            )
        self.until(lambda: self.socket.opened > opened or self.process.poll() is not None, 60)
        assert self.process.poll() is None, self.logs

    def stop(self, how=signal.SIGTERM):
        """The exit code."""
        self.process.send_signal(how)
        return self.process.wait(40)

    def post(self, body, *, retry=0):
        """Waits for the acknowledgement."""
        kind = "events_api"
        if isinstance(body, str):
            form = dict(parse_qsl(body, keep_blank_values=True))
            is_click = "payload" in form
            kind = "interactive" if is_click else "slash_commands"
            body = json.loads(form["payload"]) if is_click else form
        id = self.socket.send(kind, body, retry)
        self.until(lambda: id in self.socket.acknowledged)
        payload = self.socket.acknowledged[id]
        return {"statusCode": 200, "body": json.dumps(payload) if payload else ""}

    def settle(self, timeout=60):
        self.until(lambda: not self.jobs, timeout)
