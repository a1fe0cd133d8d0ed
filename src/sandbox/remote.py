"""The sandbox on AWS, as the bot calls it. Code can tamper with it, so replies are checked."""

import random

import msgspec

from src.runtime import net
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.sandbox import protocol
from src.sandbox.protocol import (
    Contents,
    Fetch,
    Job,
    Limits,
    Outcome,
    Reply,
    Request,
    Run,
    SandboxError,
    Start,
)

FUNCTION_SECONDS = 90  # its timeout in sandbox-stack/serverless.yml
_SMALL_BYTES = 1 << 20  # so much is sent along unasked, which saves a trip
_RETRY_PAUSES = (0.2, 1, 3)
_PASSING = (
    *("TooManyRequestsException", "ServiceException", "ResourceNotReadyException"),
    *("ConnectionClosedError", "EndpointConnectionError", "ConnectTimeoutError"),
)
_MAX_EMPTY_FETCHES = 6
_MAX_RUNS = 3


class RemoteSandbox:
    """Lambda gives each `tenant` containers of its own, so no code meets another's files."""

    def __init__(self, function: str, region: str, tenant: str) -> None:
        self._function, self._region = function, region
        self._tenant = protocol.digest(tenant.encode())

    def start(self, deadline: Deadline) -> None:
        self._ask(Start(), deadline)

    def nudge(self, deadline: Deadline) -> None:
        """Invoke it without waiting for it."""
        deadline.wait(spawn(self._invoke, Start(), "Event"))

    def run(self, job: Job, files: Contents, deadline: Deadline) -> tuple[Outcome, Contents]:
        manifest, pieces = protocol.split(files)
        for _ in range(_MAX_RUNS):  # a run has no effect but its reply, so it can be repeated
            reply = self._send(Run(job, manifest, {}), pieces, deadline)
            if reply.outcome is None:
                raise SandboxError("its reply has no result")
            held = pieces | reply.pieces
            if self._fetch(reply.changed, held, job.limits, deadline):
                return reply.outcome, _joined(reply.changed, held, job.limits)
        raise SandboxError("the files that the code made were lost on the way")

    def _send(self, run: Run, pieces: dict[str, bytes], deadline: Deadline) -> Reply:
        load = pieces if sum(map(len, pieces.values())) <= _SMALL_BYTES else {}
        asked: list[list[str]] = []
        while True:
            reply = self._ask(Run(run.job, run.files, load), deadline)
            if not (wanted := reply.missing):
                return reply
            if wanted in asked:  # containers take turns, and each gets what another asked for
                wanted = list({name for each in asked for name in each})
                random.shuffle(wanted)
            asked.append(reply.missing)
            if not (load := protocol.one_load(wanted, pieces)):
                raise SandboxError("it asks for files that do not exist")

    def _fetch(
        self, made: protocol.Manifest, held: dict[str, bytes], limits: Limits, deadline: Deadline
    ) -> bool:
        """Add to `held` what it lacks. False if the container that has it does not come back."""
        empty = fetched = 0
        while missing := protocol.lacking(made, held):
            found = self._ask(Fetch(missing), deadline).pieces
            found = {name: found[name] for name in missing if name in found}
            held.update(found)
            empty = 0 if found else empty + 1
            fetched += sum(map(len, found.values()))
            if empty == _MAX_EMPTY_FETCHES or fetched > limits.kept_bytes:
                return False
        return True

    def _ask(self, request: Request, deadline: Deadline) -> Reply:
        pauses = iter(_RETRY_PAUSES)
        while True:
            deadline.check()
            try:
                body = deadline.wait(spawn(self._invoke, request, "RequestResponse"))
                break
            except SandboxError as error:
                if error.code not in _PASSING or (pause := next(pauses, None)) is None:
                    raise
                deadline.sleep(pause)
        try:
            reply = msgspec.json.decode(body, type=Reply)
        except msgspec.DecodeError:
            raise SandboxError("its reply cannot be read") from None
        if reply.failure:
            raise SandboxError(reply.failure[:300])
        return reply

    def _invoke(self, request: Request, kind: str) -> bytes:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            response = net.aws("lambda", self._region, timeout=FUNCTION_SECONDS + 5).invoke(
                FunctionName=self._function,
                InvocationType=kind,
                TenantId=self._tenant,
                Payload=msgspec.json.encode(request),
            )
            body: bytes = response["Payload"].read()
        except ClientError as error:
            raise SandboxError(code=error.response["Error"]["Code"]) from None
        except BotoCoreError as error:
            raise SandboxError(code=type(error).__name__) from None
        if "FunctionError" in response:
            raise SandboxError("it crashed, perhaps for lack of memory")
        return body


def _joined(made: protocol.Manifest, pieces: dict[str, bytes], limits: Limits) -> Contents:
    size = sum(len(pieces[name]) for names in made.values() for name in names)
    if size > limits.kept_bytes or len(made) > limits.kept_files:
        raise SandboxError("its reply is too large")
    if any(not path.startswith("work/") or ".." in path.split("/") for path in made):
        raise SandboxError("its reply names a file outside the working folder")
    return protocol.join(made, pieces)
