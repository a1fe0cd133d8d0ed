import pytest

from tests.deploy.checkout import copy_checkout


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project without anyone's `.env.local`, which shares the installed tools."""
    return copy_checkout(tmp_path / "checkout")
