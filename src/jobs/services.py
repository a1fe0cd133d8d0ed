"""What every job needs, made once per process."""

from collections.abc import Callable

from msgspec import Struct

from src.config import Settings
from src.jobs.types import Job
from src.store.table import Table


class Services(Struct, frozen=True):
    settings: Settings
    table: Table
    submit: Callable[[Job], None]  # hands a job to a worker, which retries it; raises if it cannot
