"""The sandbox function on Lambda. What confines it is its stack: see sandbox-stack/serverless.yml.

It prints nothing, since whatever it handles is somebody's code or data.
"""

import functools
from typing import Any

import msgspec

from src.sandbox import protocol
from src.sandbox.executor import Executor
from src.sandbox.protocol import Fetch, Reply, Request, Run, SandboxError, Start


class Container:
    """Holds the pieces of its latest run, which the next one mostly needs again."""

    def __init__(self) -> None:
        self._executor = Executor(confined=False)  # Lambda refuses Landlock and seccomp
        self._pieces: dict[str, bytes] = {}

    def answer(self, request: Request) -> Reply:
        match request:
            case Start():
                self._executor.wait_until_ready()
                return Reply()
            case Fetch(hashes):
                return Reply(pieces=protocol.one_load(hashes, self._pieces))
            case Run():
                return self._run(request)

    def _run(self, run: Run) -> Reply:
        self._executor.start()  # the libraries load while the pieces arrive
        held = self._pieces | run.pieces
        wanted = {name for names in run.files.values() for name in names}
        self._pieces = {name: piece for name, piece in held.items() if name in wanted}
        if missing := protocol.lacking(run.files, self._pieces):
            return Reply(missing=missing)
        outcome, changed = self._executor.run(run.job, protocol.join(run.files, self._pieces))
        manifest, pieces = protocol.split(changed)
        self._pieces |= pieces
        return Reply(outcome=outcome, changed=manifest, pieces=protocol.one_load(pieces, pieces))


_container = functools.cache(Container)


def handler(event: object, context: object) -> Any:
    try:
        reply = _container().answer(msgspec.convert(event, Request))
    except SandboxError as error:
        reply = Reply(failure=str(error))
    except Exception as error:  # Lambda would log its message, which may quote a file's name
        reply = Reply(failure=type(error).__name__)
    return msgspec.to_builtins(reply)
