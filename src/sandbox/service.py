"""Which sandbox these settings mean, if any."""

import time
from typing import Protocol

from src.config import Settings
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.environment import lambda_function
from src.sandbox.protocol import Contents, Job, Outcome, SandboxError
from src.sandbox.remote import RemoteSandbox


class Sandbox(Protocol):
    """It keeps nothing between runs that they depend on. Raises `SandboxError`."""

    def start(self, deadline: Deadline) -> None:
        """Have the libraries loaded, ahead of a run."""
        ...

    def run(self, job: Job, files: Contents, deadline: Deadline) -> tuple[Outcome, Contents]:
        """The outcome, and the files that are new or changed."""
        ...


def is_disabled(settings: Settings) -> bool:
    return "python_exec" in map(str.lower, settings.disabled_tools)


def obstacle(settings: Settings) -> str:
    """Why no code can be run here. Empty if it can."""
    if settings.sandbox_function_name:
        return ""
    if lambda_function():
        return "the deploy did not create the sandbox function"
    from src.sandbox import local

    return local.obstacle()


def open_sandbox(settings: Settings, conversation: str) -> Sandbox:
    if settings.sandbox_function_name:
        return RemoteSandbox(settings.sandbox_function_name, settings.aws_region, conversation)
    from src.sandbox import local

    return local.shared()


def keep_alive(settings: Settings, deadline: Deadline) -> None:
    """For the tick, which comes each minute. One in many invokes the function."""
    is_due = time.time() % settings.timings.sandbox_nudge_every < 60
    if is_due and (function := settings.sandbox_function_name):
        try:
            RemoteSandbox(function, settings.aws_region, "keep-alive").nudge(deadline)
        except SandboxError as error:
            log.failure("sandbox.failed", error, code=error.code)
        except Interrupted as error:
            log.failure("sandbox.failed", error)
