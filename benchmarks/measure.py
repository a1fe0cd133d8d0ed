"""What every section shares."""

import contextlib
import os
import re
import statistics
from pathlib import Path

from tests.stack.world import World


@contextlib.contextmanager
def real_processes(internet, **settings):
    """A fresh world without Slack's rate limits, which a run of samples would soon use up."""
    internet.reset()
    with World(internet, processes=True, DAILY_TOKEN_LIMIT=0, **settings) as world:
        world.slack.limits.clear()
        world.slack.page_size = 1000
        yield world
        assert not world.functions.errors, world.functions.errors


def median_ms(samples):
    return round(statistics.median(samples) * 1000)


def peak_mb():
    """The most that one container has held, with its document reader. Known on Linux only."""

    def family(pid):
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        return [child for each in lists for child in each.read_text().split()]

    def held(pid):
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        return (int(found[1]) if found else 0) + sum(map(held, family(pid)))

    return round(max(map(held, family(os.getpid())), default=0) / 1024) or "?"


def prose(size):
    """Markdown of about `size` bytes, half of it Korean, that ends in the word END."""
    section = (
        "## Step {n}\n\nThe **release** goes out once the checks pass, and `main` is tagged. "
        "배포는 **검사(전체)**가 끝난 뒤에 진행합니다. 자세한 내용은 아래를 참고하세요.\n\n"
        "- one item\n- 다른 항목\n\n```sh\nmake deploy STAGE=s{n}\n```\n\n"
    )
    count = max(1, size // len(section.encode()))
    return "Overview. " + "\n\n" + "".join(section.format(n=n) for n in range(count)) + "END"
