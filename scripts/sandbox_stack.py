"""The sandbox's own stack. The bot is deployed whatever becomes of it."""

import os
import re
import subprocess
import sys

from scripts.announcing import warn
from scripts.build import ROOT, build_sandbox
from scripts.options import Arch
from scripts.plan import sandbox_name
from src.cli.deployment import find_stack
from src.config import ConfigError

OSLS = ROOT / "node_modules" / ".bin" / "osls"
OSLS_QUIET = {
    "SLS_TELEMETRY_DISABLED": "1",
    "SLS_NOTIFICATIONS_MODE": "off",
    "AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED": "true",  # about releases after the pinned
}
# By what AWS said. The first that matches is given.
_REMEDIES = {
    r"service control policy|explicit deny|permissions boundary": (
        "A policy of your organisation forbids it. Ask for an exception for this stack."
    ),
    r"not authorized|AccessDenied|Unauthorized": (
        "The deploy lacks a right. For GitHub's role, run `make role REPO=owner/name` again."
    ),
    r"LimitExceeded|maximum number|quota": (
        "A quota is used up, most often the five VPCs of a region. Raise it in Service Quotas."
    ),
    r"": "Remove that cause.",
}


def deploy(stage: str, region: str, arch: Arch) -> str:
    """The function's name. If it cannot be had, this says why and returns nothing."""
    name = sandbox_name(stage)
    print(f"Deploying {name}. The first time takes several minutes.", file=sys.stderr)
    try:
        build_sandbox(arch)
        _osls("deploy", stage, region, f"--param=arch={arch}")
    except ConfigError as error:
        remedy = next(v for k, v in _REMEDIES.items() if re.search(k, str(error), re.IGNORECASE))
        warn(
            f"The bot is deployed without python_exec, because {name} failed: {error} "
            f"{remedy} Then deploy again, or set DISABLED_TOOLS=python_exec to do without it."
        )
        return ""
    return name


def remove(stage: str, region: str) -> None:
    name = sandbox_name(stage)
    if not find_stack(name, region):
        return
    print(f"Removing {name}. AWS can take over 20 minutes for that.", file=sys.stderr)
    _osls("remove", stage, region)


def _osls(command: str, stage: str, region: str, *options: str) -> None:
    # The plugin has passed on the keys of the bot's deploy, and a profile would win over them.
    variables = {k: v for k, v in os.environ.items() if not re.fullmatch(r"AWS_\w*PROFILE", k)}
    # But the keys of `aws login` last only minutes, so osls must be able to renew them.
    if profile := os.environ.get("DEPLOY_LOGIN_PROFILE"):
        variables["AWS_PROFILE"] = profile
    done = subprocess.run(
        [OSLS, command, "--stage", stage, "--region", region, *options],
        cwd=ROOT / "sandbox-stack",
        env=variables | OSLS_QUIET | {"NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        said = done.stdout.partition("\nError:")[2] or done.stdout
        raise ConfigError(" ".join(said.split())[:1500].rstrip(".") + ".")
