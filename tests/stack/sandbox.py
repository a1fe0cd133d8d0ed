"""The sandbox function: real containers for each tenant, behind Lambda's Invoke."""

import importlib.util
import json
import re
import threading

from src.sandbox import runner
from tests.stack.aws import NAME, FunctionError
from tests.stack.fleet import Fleet

FUNCTION = f"{NAME}-sandbox"


class Sandbox:
    """Create it after `aws.Lambda`, to which it passes the calls that are for other functions.

    As on Lambda, the code is not confined. `options` are those of `Fleet`.

      containers    how many a tenant has; they take its invocations in turn
      refusals      the error codes that the next invocations get
      before        called with each event before it runs
      invocations   each one's tenant, type and event
    """

    PAYLOAD_BYTES = 6 * 2**20

    def __init__(self, internet, calls=None, **options):
        self.calls = [] if calls is None else calls
        self.containers, self.refusals, self.before = 1, [], lambda event: None
        self.invocations, self.options = [], options
        self._fleets, self._lock = {}, threading.Lock()
        self._others = internet.hosts.get("lambda.*.amazonaws.com")
        internet.hosts["lambda.*.amazonaws.com"] = self._serve

    @property
    def logs(self):
        return [line for fleet in self._fleets.values() for line in fleet.logs]

    @property
    def started(self):
        """How many containers there have been."""
        return sum(len(fleet.containers) for fleet in self._fleets.values())

    def retire(self):
        """Make each tenant's next invocation meet a new container."""
        for fleet in self._fleets.values():
            fleet.retire_idle()

    def close(self):
        for fleet in self._fleets.values():
            fleet.close()

    def _serve(self, exchange):
        if not exchange.route.endswith(f"/{FUNCTION}/invocations") and self._others:
            return self._others(exchange)
        self.calls.append(("lambda", "Invoke"))
        tenant = exchange.headers.get("X-Amz-Tenant-Id", "")
        kind = exchange.headers.get("X-Amz-Invocation-Type", "RequestResponse")
        if not exchange.route.endswith(f"/{FUNCTION}/invocations"):
            return _refuse(exchange, "ResourceNotFoundException", 404)
        if not re.fullmatch(r"[a-zA-Z0-9 ._:/=+@-]{1,256}", tenant):
            return _refuse(exchange, "InvalidParameterValueException", 400)
        if len(exchange.body) > self.PAYLOAD_BYTES:
            return _refuse(exchange, "RequestTooLargeException", 413)
        if self.refusals:
            return _refuse(exchange, self.refusals.pop(0), 429)
        event = exchange.json()
        self.invocations.append((tenant, kind, event))
        if kind == "Event":  # nobody could see its result, so it is only recorded
            return exchange.respond(b"", 202)
        self.before(event)
        try:
            reply = json.dumps(self._run(tenant, event)).encode()
            if len(reply) > self.PAYLOAD_BYTES:
                raise FunctionError("Function.ResponseSizeTooLarge", "too large")
        except FunctionError as error:
            return exchange.respond(error.payload, 200, {"X-Amz-Function-Error": "Unhandled"})
        return exchange.respond(reply)

    def _run(self, tenant, event):
        if importlib.util.find_spec("awslambdaric"):
            return self._fleet(tenant).run(event)
        with self._lock:  # off Linux, this process is the one container
            return runner.handler(event, None)

    def _fleet(self, tenant):
        with self._lock:
            key = tenant, sum(each == tenant for each, *_ in self.invocations) % self.containers
            if key not in self._fleets:
                self._fleets[key] = Fleet(
                    {"AWS_LAMBDA_FUNCTION_NAME": FUNCTION, "AWS_SESSION_TOKEN": "of-the-sandbox"},
                    timeout=90,
                    handler="src.sandbox.runner.handler",
                    **self.options,
                )
            return self._fleets[key]


def _refuse(exchange, code, status):
    exchange.respond({"message": code}, status, {"x-amzn-ErrorType": code})
