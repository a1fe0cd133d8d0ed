"""Runs the project's own commands in a copy of it. They may reach package indexes, never AWS."""

import os
import shutil
import subprocess

import yaml

from scripts.build import ROOT
from scripts.options import OPTIONS
from src.config import DECLARATIONS

REQUIRED = {
    "SLACK_BOT_TOKEN": "xoxb-kept-secret",
    "SLACK_SIGNING_SECRET": "signing-kept-secret",
    "OPENAI_API_KEY": "sk-kept-secret",
}
_OURS = {each.name.upper() for each in (*DECLARATIONS, *OPTIONS)}
# Taken on import, before a test's fixture has cleaned the environment.
_MACHINE = {
    name: value
    for name, value in os.environ.items()
    if name not in _OURS and not name.startswith(("AWS_", "MAKE", "MFLAGS", "GITHUB_", "GIT_DIR"))
} | {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "SLS_TELEMETRY_DISABLED": "1",
    "SLS_NOTIFICATIONS_MODE": "off",
    "SLS_AWS_MONITORING_FREQUENCY": "50",  # milliseconds between two looks at a stack
}


def run(*command, cwd=ROOT, fails=False, typed="", **variables):
    """All that the command printed."""
    done = subprocess.run(
        command,
        cwd=cwd,
        env=_MACHINE | variables,
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=300,
    )
    assert bool(done.returncode) == fails, done.stdout
    return done.stdout


def copy_checkout(folder):
    local = (".git", ".venv", "node_modules", ".env.local", ".serverless", "dist", "tests")
    caches = ("__pycache__", ".*_cache", ".coverage*", ".hypothesis")
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(*local, *caches))
    for shared in (".venv", "node_modules"):
        (folder / shared).symlink_to(ROOT / shared)
    return folder


def read_yaml(name):
    """With CloudFormation's `!Ref` and the like left out, and every value as text."""
    return yaml.load((ROOT / name).read_text("utf-8"), yaml.BaseLoader)
