import pytest

from tests.stack.mcp_server import Wiki


@pytest.fixture(scope="module")
def _wiki():
    with Wiki() as wiki:
        yield wiki


@pytest.fixture
def wiki(_wiki):
    _wiki.reset()
    return _wiki
