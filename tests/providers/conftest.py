import pytest

from src.providers import session
from tests.providers.asking import CHOICES
from tests.stack.models import Models


@pytest.fixture
def models(internet, monkeypatch):
    monkeypatch.setattr(session, "RETRY_PAUSE_SECONDS", 0.001)
    models = Models(internet)
    yield models
    models.close()


@pytest.fixture(params=CHOICES)
def choice(request):
    """Each adapter, and each family of models for which one behaves differently."""
    return CHOICES[request.param]
