"""What every job needs, made once per process."""

import math
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from src.config import Settings
from src.jobs.types import Job
from src.store.table import Table


class Services(Struct, frozen=True):
    settings: Settings
    table: Table
    submit: Callable[[Job], None]  # gives a job to a worker, which retries it; raises if it cannot
    max_depth: float = math.inf  # of jobs that hand over to one another
    concurrency: Callable[[], float] = lambda: math.inf  # how many jobs can run at once

    def may_hand_over(self, depth: int) -> bool:
        return depth < self.max_depth

    def hand_over(self, job: Job, depth: int) -> None:
        """Submit a job from within one of that `depth`."""
        self.submit(replace(job, depth=depth + 1))
