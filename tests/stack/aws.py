"""DynamoDB, Parameter Store and Lambda's asynchronous invocations.

Give each the same `calls` list to collect every `(service, operation)` that the product uses.
"""

import hashlib
import json
import threading
import time
import traceback
import uuid
from datetime import UTC, datetime

REGION, ACCOUNT, NAME = "us-east-1", "123456789012", "lambda-slack-bot-dev"
FUNCTION = f"{NAME}-bot"
FUNCTION_ARN = f"arn:aws:lambda:{REGION}:{ACCOUNT}:function:{FUNCTION}"
_JSON = {"Content-Type": "application/x-amz-json-1.0"}


class DynamoDB:
    """moto, one request at a time since it is not atomic, with the product's empty table.

    Set `down` (500s), `throttled` or `latency` (seconds per call, half each way). The next
    `lost_replies` writes take effect and then lose their connection.
    """

    NAME = NAME
    _lock = threading.Lock()  # moto's state belongs to the process

    def __init__(self, internet, calls=None):
        from moto.dynamodb.models import dynamodb_backends
        from moto.dynamodb.responses import DynamoHandler

        self.calls = [] if calls is None else calls
        self.down, self.throttled, self.latency, self.lost_replies = False, False, 0.0, 0
        self._handler = DynamoHandler
        with self._lock:
            dynamodb_backends[ACCOUNT][REGION].tables.clear()
        types = {"id": "S", "user": "S", "expire_at": "N", "due": "S", "due_at": "N"}
        indexes = {"user-index": ("user", "expire_at"), "due-index": ("due", "due_at")}
        self.call(
            "CreateTable",
            BillingMode="PAY_PER_REQUEST",
            KeySchema=_keys("id"),
            AttributeDefinitions=[
                {"AttributeName": k, "AttributeType": v} for k, v in types.items()
            ],
            GlobalSecondaryIndexes=[
                {"IndexName": k, "KeySchema": _keys(*v), "Projection": {"ProjectionType": "ALL"}}
                for k, v in indexes.items()
            ],
        )
        internet.hosts["dynamodb.*.amazonaws.com"] = self._serve
        internet.hosts["*.ddb.*.amazonaws.com"] = self._serve

    def items(self):
        """Everything stored, the expired too, as plain dicts of strings and integers."""
        found, more = [], {}
        while True:
            page = self.call("Scan", **more)
            found += [
                {k: int(v["N"]) if "N" in v else v.get("S", v) for k, v in item.items()}
                for item in page["Items"]
            ]
            if "LastEvaluatedKey" not in page:
                return found
            more = {"ExclusiveStartKey": page["LastEvaluatedKey"]}

    def due_items(self, prefix):
        """The data of the items that `due-index` lists, now or later."""
        query = {"KeyConditionExpression": "due = :due", "IndexName": "due-index"}
        found = self.call("Query", ExpressionAttributeValues={":due": {"S": "due"}}, **query)
        return [each["data"]["S"] for each in found["Items"] if each["id"]["S"].startswith(prefix)]

    def call(self, operation, **arguments):
        """Work on the table directly, past faults and records."""
        body, status = self._moto(operation, json.dumps({"TableName": NAME, **arguments}).encode())
        assert status == 200, body
        return json.loads(body)

    @staticmethod
    def refusal(down):
        """The response of a table that is down, or else throttled."""
        code = "InternalServerError" if down else "ProvisionedThroughputExceededException"
        return _error(code), 500 if down else 400, _JSON

    def _serve(self, exchange):
        operation = _operation(exchange)
        self.calls.append(("dynamodb", operation))
        time.sleep(self.latency / 2)
        if self.down or self.throttled:
            answer = self.refusal(self.down)
        else:
            answer = *self._moto(operation, exchange.body), _JSON
        time.sleep(self.latency / 2)
        if self.lost_replies and operation in ("PutItem", "UpdateItem", "DeleteItem"):
            self.lost_replies -= 1
            return exchange.cut()
        return exchange.respond(*answer)

    def _moto(self, operation, body):
        from moto.core.request import Request

        url = f"https://dynamodb.{REGION}.amazonaws.com/"
        headers = {"X-Amz-Target": f"DynamoDB_20120810.{operation}", **_JSON}
        request = Request.from_primitives("POST", url, headers, body)
        with self._lock:
            status, _, answer = self._handler.dispatch(request, url, request.headers)
        return answer, status


class Ssm:
    """Parameter Store's reads. Put SecureStrings in `parameters`, by their full names."""

    def __init__(self, internet, calls=None):
        self.calls = [] if calls is None else calls
        self.parameters, self.down = {}, False
        internet.hosts["ssm.*.amazonaws.com"] = self._serve

    def _serve(self, exchange):
        operation, asked = _operation(exchange), exchange.json()
        self.calls.append(("ssm", operation))
        if self.down:
            return exchange.respond(_error("InternalServerError"), 500, _JSON)
        count = asked.get("MaxResults", 10)
        if operation != "GetParametersByPath" or not asked["Path"].startswith("/") or count > 10:
            return exchange.respond(_error("ValidationException"), 400, _JSON)
        folder = asked["Path"].rstrip("/") + "/"
        found = [
            {"Name": name, "Type": "SecureString", "Value": value, "Version": 1}
            | ({} if asked.get("WithDecryption") else {"Value": "AQICAHencrypted"})
            for name, value in sorted(self.parameters.items())
            if name.startswith(folder)
            and (asked.get("Recursive") or "/" not in name[len(folder) :])
        ]
        start = int(asked.get("NextToken", 0))
        more = {"NextToken": str(start + count)} if found[start + count :] else {}
        return exchange.respond({"Parameters": found[start : start + count], **more}, 200, _JSON)


class FunctionError(Exception):
    """An invocation raised, timed out or died. `payload` is what Lambda reports of it."""

    def __init__(self, kind, message):
        super().__init__(f"{kind}: {message}")
        self.payload = {"errorType": kind, "errorMessage": message}


class Lambda:
    """Asynchronous invocations of `run(event, request_id)`, which may raise `FunctionError`.

    A failed one is retried after each of `retry_delays`, under the same request id. After that
    its on-failure record reaches the same function through a queue.

      refusals      how many of the next Invoke calls get a 429 (`math.inf`: all)
      deliveries    how often each accepted event runs: 2 duplicates it, 0 only keeps it;
                    or a function of the event that says so
      latency       seconds per Invoke call, half each way
      concurrency   what the account's settings say; it is not enforced
      events        the accepted events
      errors        a traceback for each failed attempt
      given_up      the on-failure records
    """

    PAYLOAD_BYTES = 1024 * 1024

    def __init__(self, internet, run, calls=None):
        self.calls = [] if calls is None else calls
        self.refusals, self.deliveries, self.latency, self.retry_delays = 0, 1, 0.0, (0.05, 0.1)
        self.events, self.errors, self.given_up, self.concurrency = [], [], [], 1000
        self._run, self._running, self._changed = run, [], threading.Condition()
        self._closed = threading.Event()
        internet.hosts["lambda.*.amazonaws.com"] = self._serve

    def invoke(self, event):
        """Start an invocation, as a schedule or an accepted Invoke call does."""
        self._start(self._deliver, event, str(uuid.uuid4()))

    def give_up(self, event, condition="EventAgeExceeded"):
        """Send `event` to the failure queue without running it."""
        self._start(self._fail, event, str(uuid.uuid4()), condition, 0, None)

    def idle(self, timeout=60, about=""):
        """Wait until nothing runs or awaits a retry, of the events whose JSON holds `about`."""

        def is_idle():
            return not any(about in event for event in self._running)

        with self._changed:
            assert self._changed.wait_for(is_idle, timeout), "still running"

    def close(self):
        """Start no further attempt."""
        self._closed.set()

    def _serve(self, exchange):
        if exchange.route.rstrip("/") == "/2016-08-19/account-settings":
            self.calls.append(("lambda", "GetAccountSettings"))
            names = ("ConcurrentExecutions", "UnreservedConcurrentExecutions")
            return exchange.respond({"AccountLimit": dict.fromkeys(names, self.concurrency)})
        return self._accept(exchange)

    def _accept(self, exchange):
        self.calls.append(("lambda", "Invoke"))
        time.sleep(self.latency / 2)
        with self._changed:
            refused, self.refusals = self.refusals > 0, max(self.refusals - 1, 0)
        name = exchange.route.split("/")[3].replace("%3A", ":").removesuffix(":$LATEST")
        status, code, request_id = 202, None, str(uuid.uuid4())
        if name not in (FUNCTION, FUNCTION_ARN) or not exchange.route.endswith("/invocations"):
            status, code = 404, "ResourceNotFoundException"
        elif exchange.headers.get("X-Amz-Invocation-Type") != "Event":
            status, code = 400, "InvalidParameterValueException"
        elif len(exchange.body) > self.PAYLOAD_BYTES:
            status, code = 413, "RequestTooLargeException"
        elif refused:
            status, code = 429, "TooManyRequestsException"
        else:
            self.events.append(exchange.json())
            times = self.deliveries
            for _ in range(times(exchange.json()) if callable(times) else times):
                self._start(self._deliver, exchange.json(), request_id)
        time.sleep(self.latency / 2)
        headers = {"x-amzn-RequestId": request_id} | ({"x-amzn-ErrorType": code} if code else {})
        exchange.respond({"message": code} if code else b"", status, headers)

    def _start(self, work, event, *arguments):
        text = json.dumps(event)

        def run():
            try:
                work(event, *arguments)
            finally:
                with self._changed:
                    self._running.remove(text)
                    self._changed.notify_all()

        with self._changed:
            self._running.append(text)
        threading.Thread(target=run, daemon=True).start()

    def _deliver(self, event, request_id):
        delays = (0, *self.retry_delays)
        if error := self._attempt(event, request_id, delays):
            self._fail(event, request_id, "RetriesExhausted", len(delays), error)

    def _attempt(self, event, request_id, delays):
        """The last attempt's error, if all failed."""
        for delay in delays:
            if self._closed.wait(delay):
                return None
            try:
                self._run(json.loads(json.dumps(event)), request_id)
                return None
            except FunctionError as error:
                self.errors.append(traceback.format_exc())
                last = error
        return last

    def _fail(self, event, request_id, condition, attempts, error):
        record = {
            "version": "1.0",
            "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "requestContext": {
                "requestId": request_id,
                "functionArn": f"{FUNCTION_ARN}:$LATEST",
                "condition": condition,
                "approximateInvokeCount": attempts,
            },
            "requestPayload": event,
        }
        if error:
            context = {
                "statusCode": 200,
                "executedVersion": "$LATEST",
                "functionError": "Unhandled",
            }
            record |= {"responseContext": context, "responsePayload": error.payload}
        self.given_up.append(record)
        self._attempt(_queue_event(json.dumps(record)), str(uuid.uuid4()), (0, *self.retry_delays))


def _queue_event(body):
    now = str(int(time.time() * 1000))
    message = {
        "messageId": str(uuid.uuid4()),
        "receiptHandle": uuid.uuid4().hex,
        "body": body,
        "attributes": {
            "ApproximateReceiveCount": "1",
            "SentTimestamp": now,
            "SenderId": f"AROAEXAMPLE:awslambda_{now}",
            "ApproximateFirstReceiveTimestamp": now,
        },
        "messageAttributes": {},
        "md5OfBody": hashlib.md5(body.encode()).hexdigest(),
        "eventSource": "aws:sqs",
        "eventSourceARN": f"arn:aws:sqs:{REGION}:{ACCOUNT}:{NAME}-failures",
        "awsRegion": REGION,
    }
    return {"Records": [message]}


def _keys(*names):
    return [
        {"AttributeName": n, "KeyType": t} for n, t in zip(names, ["HASH", "RANGE"], strict=False)
    ]


def _operation(exchange):
    return exchange.headers["X-Amz-Target"].rpartition(".")[2]


def _error(code):
    return {"__type": code, "message": code}
