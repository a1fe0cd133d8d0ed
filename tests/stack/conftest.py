import pytest
from slack_sdk import WebClient

from src.runtime import net
from tests.stack.slack import Slack


@pytest.fixture
def slack(internet):
    return Slack(internet)


@pytest.fixture
def client(slack):
    return WebClient(slack.TOKEN, ssl=net.tls(), retry_handlers=[])
