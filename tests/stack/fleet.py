"""Lambda's containers: real processes under AWS's own runtime client, `awslambdaric`."""

import contextlib
import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.stack.aws import FUNCTION, FUNCTION_ARN, FunctionError

ROOT = Path(__file__).parents[2]
START_SECONDS = 60  # Lambda gives ten, but not to thirty containers on two cores


class Fleet:
    """Containers start on demand, run one invocation at a time and are frozen between them.

    They see only `environment` and `extra`. `code` is the function's folder, such as an unzipped
    bundle; by default this checkout is imported from an empty one, away from any `.env.local`.
    `python` is an interpreter that has awslambdaric, or a list of it and its options.
    """

    def __init__(
        self,
        environment,
        *,
        timeout=300,
        code=None,
        python=sys.executable,
        extra={},
        handler="app.lambda_handler",
    ):
        self.timeout, self.containers = timeout, []  # every one that was started
        self._idle, self._lock, self._closed = [], threading.Lock(), False
        self._scratch = tempfile.TemporaryDirectory(prefix="fleet-")
        self._folder = str(code or self._scratch.name)
        self._command = [*(python if isinstance(python, list) else [python])]
        self._command += ["-m", "awslambdaric", handler]
        self._environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "TZ": ":UTC",
            "TMPDIR": self._scratch.name,
            "LAMBDA_TASK_ROOT": self._folder,
            "AWS_LAMBDA_FUNCTION_NAME": FUNCTION,
            "AWS_LAMBDA_FUNCTION_VERSION": "$LATEST",
            "AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "1024",
            "AWS_LAMBDA_INITIALIZATION_TYPE": "on-demand",
            **({} if code else {"PYTHONPATH": str(ROOT)}),
            **environment,
            **extra,
        }

    def run(self, event, request_id=None, timeout=None):
        """The handler's result. Raises `FunctionError` if it raises, times out or dies."""
        with self._lock:
            if self._closed:
                raise FunctionError("Runtime.ExitError", "the fleet is closed")
            if not self._idle:
                self.containers.append(Container(self._command, self._folder, self._environment))
            container = self._idle.pop() if self._idle else self.containers[-1]
            container.busy, container.event = True, event
        try:
            return container.run(event, request_id or str(uuid.uuid4()), timeout or self.timeout)
        finally:
            with self._lock:
                container.busy = False
                if container.alive:
                    self._idle.append(container)

    def warm_up(self, count, event):
        """Start containers two at a time. Many at once would starve each other, unlike Lambda's."""

        def start(_):
            container = Container(self._command, self._folder, self._environment)
            self.containers.append(container)
            container.run(event, str(uuid.uuid4()), self.timeout)
            self._idle.append(container)

        with ThreadPoolExecutor(2) as starting:
            list(starting.map(start, range(count)))

    def kill_busy(self, choose=lambda container: True):
        """Kill the containers that are running something, and return how many."""
        with self._lock:
            victims = [
                each for each in self.containers if each.busy and each.alive and choose(each)
            ]
            for each in victims:
                each.kill()
        return len(victims)

    def retire_idle(self):
        """Make the next invocation a cold one."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    @property
    def peak_rss(self):
        """Bytes: the most that any container held. Known on Linux only."""
        return max((each.peak_rss for each in self.containers), default=0)

    @property
    def logs(self):
        """Every line printed, container by container."""
        return [line for each in self.containers for line in each.logs]

    def close(self):
        with self._lock:
            self._closed = True
        self.kill_busy()
        self.retire_idle()
        self._scratch.cleanup()


class Container:
    """One process and its Runtime API, served by the thread that invokes it."""

    def __init__(self, command, folder, environment):
        self.busy, self.alive, self.event, self.peak_rss, self.logs = False, True, None, 0, []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.02)
        self._waiting = None  # the connection on which it asked for its next invocation
        self._lock = threading.Lock()
        address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment | {"AWS_LAMBDA_RUNTIME_API": address},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,  # its children freeze and die with it, and it hangs up if orphaned
        )
        self._reader = threading.Thread(target=self._collect_logs, daemon=True)
        self._reader.start()

    def run(self, event, request_id, timeout):
        try:
            path, result = self._invoke(event, request_id, timeout)
        except BaseException as error:
            self.close()
            if isinstance(error, OSError | http.client.HTTPException):
                raise FunctionError("Runtime.ExitError", repr(error)) from error
            raise
        if path.endswith("/error"):
            raise _reported(result)
        return result

    def kill(self):
        self._measure()
        self._signal(signal.SIGKILL)

    def close(self):
        self.kill()
        self._process.wait()
        self._reader.join(5)
        for each in filter(None, [self._listener, self._waiting]):
            each.close()

    def _invoke(self, event, request_id, timeout):
        self._signal(signal.SIGCONT)
        if not self._waiting and (failure := self._serve(time.monotonic() + START_SECONDS)):
            raise _reported(failure[1])
        headers = {
            "Lambda-Runtime-Aws-Request-Id": request_id,
            "Lambda-Runtime-Deadline-Ms": int((time.time() + timeout) * 1000),
            "Lambda-Runtime-Invoked-Function-Arn": FUNCTION_ARN,
        }
        end = time.monotonic() + timeout
        _respond(self._waiting, "200 OK", json.dumps(event).encode(), headers)
        outcome = self._serve(end)
        self._serve(end)
        self._measure()
        self._signal(signal.SIGSTOP)
        return outcome

    def _serve(self, end):
        """Take one request: the path and body of a report, or None once it asks for more work."""
        while True:
            if not self.alive or not self._reader.is_alive():
                raise FunctionError("Runtime.ExitError", "\n".join(["exited", *self.logs[-20:]]))
            if time.monotonic() > end:
                raise FunctionError("Sandbox.Timedout", "Task timed out")
            with contextlib.suppress(TimeoutError):
                connection, _ = self._listener.accept()
                break
        connection.settimeout(START_SECONDS)
        with connection.makefile("rb") as request:
            line = request.readline().decode()
            length = int(http.client.parse_headers(request).get("Content-Length", 0))
            body = request.read(length)
        self._waiting = connection
        if not line or len(body) < length:
            raise ConnectionResetError
        if line.startswith("GET"):
            return None
        _respond(connection, "202 Accepted", b'{"status": "OK"}')
        return line.split()[1], json.loads(body)

    def _signal(self, number):
        with self._lock, contextlib.suppress(ProcessLookupError):
            if self.alive:  # once it is reaped, the id may be another's
                self.alive = number != signal.SIGKILL
                os.killpg(self._process.pid, number)

    def _measure(self):
        with contextlib.suppress(OSError):
            status = Path(f"/proc/{self._process.pid}/status").read_text() if self.alive else ""
            if found := re.search(r"VmHWM:\s*(\d+) kB", status):
                self.peak_rss = int(found[1]) * 1024

    def _collect_logs(self):
        with self._process.stdout as lines:
            for line in lines:
                self.logs.append(line.rstrip("\n"))


def _respond(connection, status, body, headers={}):
    fields = {"Content-Type": "application/json", "Content-Length": len(body), **headers}
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    with connection:
        connection.sendall(f"HTTP/1.1 {status}\r\n{head}Connection: close\r\n\r\n".encode() + body)


def _reported(error):
    trace = "".join(error.get("stackTrace", []))
    return FunctionError(error["errorType"], f"{error['errorMessage']}\n{trace}".rstrip())
