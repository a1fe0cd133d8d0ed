import pytest

from tests.providers.asking import CHOICES
from tests.stack.models import Models


@pytest.fixture
def models(internet):
    models = Models(internet)
    yield models
    models.close()


@pytest.fixture(params=CHOICES)
def choice(request):
    """Each adapter, and each family of models for which one behaves differently."""
    return CHOICES[request.param]
