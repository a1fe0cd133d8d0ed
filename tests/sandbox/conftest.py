import pytest

from src.runtime.deadline import Deadline
from src.sandbox import local
from src.sandbox.protocol import Job, Limits


@pytest.fixture
def confined():
    """`confined(code, files, seconds=1)` gives the outcome and the changed files."""
    if obstacle := local.obstacle():
        pytest.skip(f"code cannot be confined here: {obstacle}")

    def run(code, files={}, deadline=None, **limits):
        job = Job(code, "Asia/Seoul", Limits(**limits))
        given = {f"work/{name}": data for name, data in files.items()}
        outcome, changed = local.shared().run(job, given, deadline or Deadline(100))
        return outcome, {path.removeprefix("work/"): data for path, data in changed.items()}

    return run


@pytest.fixture
def made(confined):
    """The one file that the code writes."""

    def made(code, files={}):
        outcome, changed = confined(code, files)
        assert outcome.ending == "done", outcome.printed
        [data] = changed.values()
        return data

    return made
