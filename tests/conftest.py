"""Every test runs in an empty folder, with a clean environment and no way to the network."""

import os
import socket
import sys

import pytest
from hypothesis import settings

from src.config import DECLARATIONS
from src.runtime import log
from src.slack.api import directory
from tests.stack.internet import Internet

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

pytest_plugins = ["tests.fixtures"]
_OUTSIDE = ("AWS_", "OPENAI_", "GOOGLE_", "SLACK_", "TAVILY_", "XDG_")


def _refuse_the_network(event, arguments):
    if event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    host = host.decode() if isinstance(host, bytes) else host  # as anyio gives it
    if host not in (None, "localhost", "::1") and not str(host).startswith("127."):
        raise socket.gaierror(f"tests may not reach {host}")


sys.addaudithook(_refuse_the_network)


@pytest.fixture(scope="session")
def _internet():
    internet = Internet()
    yield internet
    internet.close()


@pytest.fixture(autouse=True)
def internet(_internet, monkeypatch, tmp_path):
    before = dict(os.environ)
    ours = {each.name.upper() for each in DECLARATIONS}
    for name in before:
        if name in ours or name.startswith(_OUTSIDE) or name.upper().endswith("_PROXY"):
            del os.environ[name]
    os.environ.update(_internet.environment, HOME=str(tmp_path))
    monkeypatch.chdir(tmp_path)
    _internet.reset()
    directory.known.cache_clear()
    log.verbose.set(lambda: False)  # or it would ask an earlier test's table
    yield _internet
    os.environ.clear()
    os.environ.update(before)
    assert not _internet.faults
