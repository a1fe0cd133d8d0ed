"""Each person's tokens and pictures per day, and the limits on them."""

import contextlib
from concurrent.futures import Future
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from msgspec import Struct, convert

from src.config import Settings
from src.runtime.tasks import spawn
from src.store.table import Table, TableError

KEPT_DAYS = 31


class Spent(Struct, frozen=True):
    tokens: int = 0
    images: int = 0


class OverBudget(Exception):
    def __init__(self, limit: int, resets: datetime) -> None:
        super().__init__(f"the daily limit of {limit} is used up until {resets:%Y-%m-%d %H:%M %Z}")
        self.limit, self.resets = limit, resets


class Spending:
    """One person's budget. While the table is down, nothing is counted and nothing refused.

    Days begin in `DEFAULT_TIMEZONE`, so that moving one's own clock does not buy a new one.
    """

    def __init__(self, table: Table, settings: Settings, user: str) -> None:
        self._table, self._settings, self._user = table, settings, user
        self._tokens: int | None = None
        self._adding: Future[Spent] | None = None

    def load(self) -> int:
        """Today's tokens. Read once; after that, each addition brings the new total."""
        if self._adding:
            return self._adding.result().tokens
        if self._tokens is None:
            self._tokens = 0
            with contextlib.suppress(TableError):
                self._tokens = self.on(today(self._settings)).tokens
        return self._tokens

    def check_tokens(self) -> None:
        if 0 < (limit := self._settings.daily_token_limit) <= self.load():
            raise OverBudget(limit, self.resets)

    def add_tokens(self, count: int) -> None:
        """On the side, so that neither the hop's calls nor its last word wait for the table."""
        self._adding = spawn(self._add, tokens=count)

    def take_image(self) -> None:
        """Count one picture before it is drawn, so that parallel calls cannot pass the limit."""
        limit = self._settings.daily_image_limit
        if self._add(images=1).images > limit > 0:
            self.return_image()
            raise OverBudget(limit, self.resets)

    def return_image(self) -> None:
        """For a picture that the service refused, and so did not charge for."""
        self._add(images=-1)

    def on(self, day: date) -> Spent:
        item = self._table.read(self._id(day))
        return convert(item.numbers, Spent) if item else Spent()

    def forget_past_days(self) -> None:
        """Today stays, or forgetting would lift the limit."""
        for back in range(1, KEPT_DAYS + 1):
            self._table.delete(self._id(today(self._settings) - timedelta(back)))

    @property
    def resets(self) -> datetime:
        tomorrow = today(self._settings) + timedelta(1)
        return datetime.combine(tomorrow, time(), ZoneInfo(self._settings.default_timezone))

    def _add(self, **amounts: int) -> Spent:
        day = today(self._settings)
        expiry = int((self.resets + timedelta(KEPT_DAYS - 1)).timestamp())
        try:
            numbers = self._table.tally(self._id(day), expiry, user=f"usage#{day}", add=amounts)
        except TableError:
            return Spent()
        return convert(numbers, Spent)

    def _id(self, day: date) -> str:
        return f"usage#{day}#{self._user}"


def today(settings: Settings) -> date:
    return datetime.now(ZoneInfo(settings.default_timezone)).date()


def everyones(table: Table, day: date) -> dict[str, Spent]:
    items = table.listed_under(f"usage#{day}")
    return {item.id.rsplit("#", 1)[1]: convert(item.numbers, Spent) for item in items}
