"""One contract for both tables, and for the records and budgets built on them."""

import contextlib
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from msgspec import Struct

from src.config import Settings
from src.runtime.timings import Timings
from src.store.dynamodb import DynamoTable
from src.store.records import Records
from src.store.spending import OverBudget, Spending, Spent, everyones, today
from src.store.sqlite import SqliteTable
from src.store.table import FOREVER, FORMAT, Item, TableError
from tests.stack.aws import REGION, DynamoDB

RACERS = 8
SETTINGS = Settings(daily_token_limit=100, daily_image_limit=3)
TODAY = today(SETTINGS)


class Note(Struct, frozen=True):
    words: tuple[str, ...] = ()
    due_at: int | None = None


@pytest.fixture
def service(internet):
    return DynamoDB(internet)


@pytest.fixture(params=["sqlite", "dynamodb"])
def connect(request, tmp_path):
    """Each call opens the same table anew, as another process would."""
    if request.param == "sqlite":
        return lambda: SqliteTable(tmp_path / "table.sqlite3")
    request.getfixturevalue("service")
    return remote


@pytest.fixture
def table(connect):
    return connect()


@pytest.fixture(params=["sqlite", "down", "throttled"])
def broken(request, tmp_path):
    if request.param == "sqlite":
        (tmp_path / "damaged").write_text("This is not a database." * 100)
        return SqliteTable(tmp_path / "damaged")
    setattr(request.getfixturevalue("service"), request.param, True)
    return remote()


def remote(**timings):
    """A busy machine is not an outage."""
    return DynamoTable(DynamoDB.NAME, REGION, Timings(table_timeout=30, **timings))


def item(id="a", revision="r1", lasts=600, **fields):
    return Item(id=id, revision=revision, expire_at=int(time.time()) + lasts, **fields)


def ids(items):
    return [each.id for each in items]


def race(connect, work):
    start = threading.Barrier(RACERS)

    def run(number):
        table = connect()
        start.wait()
        return work(table, number)

    with ThreadPoolExecutor(RACERS) as pool:
        return list(pool.map(run, range(RACERS)))


@pytest.mark.parametrize("fields", [{}, {"data": '회의 "3시"\n\0🙂', "user": "U01", "due_at": 0}])
def test_an_item_is_read_as_it_was_written(table, connect, fields):
    written = item("메모#a", **fields)
    assert table.read(written.id) is None
    assert table.write(written, None)
    assert connect().read(written.id) == written


def test_a_write_needs_the_stored_revision(table):
    assert not table.write(item(), "r0")
    assert table.write(item(), None)
    assert not table.write(item(revision="r2"), None)
    assert not table.write(item(revision="r2"), "r0")
    assert table.write(item(revision="r2"), "r1")
    assert table.read("a").revision == "r2"


def test_a_write_may_be_repeated_until_another_follows(table):
    assert table.write(item(), None) and table.write(item(), None)
    assert table.write(item(revision="r2"), "r1") and table.write(item(revision="r2"), "r1")
    assert not table.write(item(), None)


def test_a_delete_may_name_its_revision(table):
    table.write(item(), None)
    assert not table.delete("a", "r0")
    assert table.read("a")
    assert table.delete("a", "r1") and table.delete("a", "r1")
    table.write(item(), None)
    assert table.delete("a") and table.delete("a")
    assert table.read("a") is None


def test_an_expired_item_is_absent(table):
    table.write(item(lasts=-1, user="U01", due_at=1), None)
    assert (table.read("a"), table.listed_under("U01"), table.due(2)) == (None, [], [])
    assert not table.write(item(revision="r2"), "r1")
    assert table.write(item(revision="r2"), None)


def test_an_expired_item_does_not_refuse_a_delete(table):
    table.write(item(lasts=-1), None)
    assert table.delete("a", "r0")


@pytest.mark.parametrize("replaces", [None, "r1"])
@pytest.mark.parametrize("expired", [False, True])
def test_one_of_many_writers_wins(table, connect, replaces, expired):
    if expired:
        table.write(item(revision="r0", lasts=-1), None)
    if replaces:
        table.write(item(), None)
    won = race(connect, lambda table, n: table.write(item(revision=f"w{n}"), replaces))
    assert won.count(True) == 1
    assert table.read("a").revision == f"w{won.index(True)}"


def test_a_tally_puts_adds_and_drops(table):
    odd = "C01:1.5 #size"
    assert table.tally("t", FOREVER, user="U01", put={odd: 5}, add={"n": 2}) == {odd: 5, "n": 2}
    assert table.tally("t", FOREVER, add={"n": -3}, drop=[odd, "absent"]) == {"n": -1}
    assert table.tally("t", FOREVER) == {"n": -1}
    expected = Item(id="t", expire_at=FOREVER, numbers={"n": -1}, user="U01")
    assert [table.read("t")] == table.listed_under("U01") == [expected]


def test_no_increment_is_lost_or_seen_twice(table, connect):
    def count(table, _):
        return [table.tally("t", FOREVER, add={"n": 1})["n"] for _ in range(3)]

    seen = sorted(number for each in race(connect, count) for number in each)
    assert seen == list(range(1, 3 * RACERS + 1))


def test_a_listing_is_one_users_latest_expiry_first(table):
    for id, lasts, user in [
        ("a", 200, "U01"),
        ("b", 300, "U01"),
        ("c", 100, "U01"),
        ("d", 9, "U02"),
    ]:
        table.write(item(id, lasts=lasts, user=user), None)
    table.write(item("e"), None)
    assert ids(table.listed_under("U01")) == ["b", "a", "c"]
    assert ids(table.listed_under("U01", limit=2)) == ["b", "a"]


def test_due_items_come_earliest_first_until_rewritten(table):
    for id, due_at in [("a", 20), ("b", 3), ("c", 21), ("d", None)]:
        table.write(item(id, due_at=due_at), None)
    assert ids(table.due(20)) == ["b", "a"]
    table.write(item("b", "r2"), "r1")
    assert ids(table.due(20)) == ["a"]


def test_indexes_are_read_past_a_page(table):
    for n in range(5):  # DynamoDB's page is 1 MB
        table.write(
            item(str(n), lasts=900 - 100 * n, data="x" * 300_000, user="U01", due_at=n), None
        )
    assert ids(table.listed_under("U01")) == ids(table.due(9)) == list("01234")
    assert ids(table.listed_under("U01", limit=4)) == list("0123")


def test_a_record_is_created_once_changed_and_deleted(table):
    notes = Records(table, "note", Note)
    assert notes.create("k", Note(("one",)), ttl=60)
    assert not notes.create("k", Note(), ttl=60)
    assert table.read("note#k").expire_at == pytest.approx(time.time() + 60, abs=30)
    changed = notes.update("k", lambda old: Note((*old.words, "둘")), ttl=None)
    assert notes.get("k") == changed == Note(("one", "둘"))
    assert table.read("note#k").expire_at == FOREVER
    assert notes.update("k", lambda _: None, ttl=None) is None
    assert notes.get("k") is None


def test_an_unchanged_record_is_not_written(table):
    notes = Records(table, "note", Note)
    notes.create("k", Note(), ttl=60)
    before = table.read("note#k")
    assert notes.update("k", lambda old: old, ttl=None) == Note()
    assert table.read("note#k") == before


def test_kinds_of_record_stay_apart(table):
    notes, tasks = (Records(table, kind, Note, lambda note: note.due_at) for kind in ("n", "n2"))
    notes.create("k", Note(("note",), 1), ttl=60, user="U01")
    tasks.create("k", Note(("task",), 1), ttl=None, user="U01")
    assert notes.listed_under("U01") == notes.due(1) == [Note(("note",), 1)]
    notes.delete("k")
    assert (notes.get("k"), tasks.get("k")) == (None, Note(("task",), 1))


def test_no_update_is_lost(table, connect):
    def append(table, n):
        notes = Records(table, "note", Note)
        notes.update("k", lambda old: Note((*(old or Note()).words, str(n))), ttl=60)

    race(connect, append)
    assert sorted(Records(table, "note", Note).get("k").words) == list(map(str, range(RACERS)))


def test_a_delete_reconsiders_a_record_that_changed(table):
    notes = Records(table, "note", Note)
    notes.create("k", Note(), ttl=60)

    def drop_if_empty(old):
        if old.words:
            return old
        return notes.update("k", lambda _: Note(("meanwhile",)), ttl=60) and None

    assert notes.update("k", drop_if_empty, ttl=60) == notes.get("k") == Note(("meanwhile",))


def test_tokens_are_refused_from_the_limit_on(table):
    spending = Spending(table, SETTINGS, "U01")
    spending.add_tokens(99)
    spending.check_tokens()
    spending.add_tokens(1)
    for each in (spending, Spending(table, SETTINGS, "U01")):
        with pytest.raises(OverBudget) as refusal:
            each.check_tokens()
        assert (refusal.value.limit, refusal.value.resets.date()) == (100, TODAY + timedelta(1))
    Spending(table, SETTINGS, "U02").check_tokens()


def test_zero_lifts_the_limits(table):
    spending = Spending(table, Settings(daily_token_limit=0, daily_image_limit=0), "U01")
    spending.add_tokens(10**10)
    assert spending.load() == 10**10  # waits for the addition
    spending.check_tokens()
    spending.take_image()
    assert everyones(table, TODAY) == {"U01": Spent(10**10, 1)}


def test_parallel_drawings_stop_at_the_limit(table, connect):
    def draw(table, _):
        with contextlib.suppress(OverBudget):
            Spending(table, SETTINGS, "U01").take_image()
            return True

    assert race(connect, draw).count(True) == 3
    spending = Spending(table, SETTINGS, "U01")
    assert spending.on(TODAY) == Spent(images=3)
    spending.return_image()
    assert draw(table, 0) and not draw(table, 0)


def test_forgetting_keeps_today(table):
    spending, yesterday = Spending(table, SETTINGS, "U01"), TODAY - timedelta(1)
    table.tally(f"usage#{yesterday}#U01", FOREVER, add={"tokens": 7})
    spending.add_tokens(5)
    assert spending.load() == 5
    assert spending.on(yesterday) == Spent(7)
    spending.forget_past_days()
    assert (spending.on(yesterday), spending.on(TODAY)) == (Spent(), Spent(5))


def test_a_broken_table_raises_one_error_and_refuses_no_budget(broken):
    for call in (
        lambda: broken.read("a"),
        lambda: broken.write(item(), None),
        lambda: broken.delete("a"),
        lambda: broken.tally("t", FOREVER),
        lambda: broken.listed_under("U01"),
        lambda: broken.due(1),
    ):
        with pytest.raises(TableError):
            call()
    spending = Spending(broken, SETTINGS, "U01")
    spending.add_tokens(1000)
    spending.check_tokens()
    spending.take_image()


def test_dynamodb_is_left_alone_for_a_while_after_a_failure(service):
    table, brief, service.down = remote(table_rest=600), remote(table_rest=0), True
    with pytest.raises(TableError):
        brief.read("a")
    with pytest.raises(TableError):
        table.read("a")
    service.down, calls = False, len(service.calls)
    with pytest.raises(TableError):
        table.read("a")
    assert len(service.calls) == calls
    assert brief.read("a") is None


def test_connections_that_died_while_idle_cost_nothing(service, internet):
    table, together = remote(), threading.Barrier(RACERS)
    serve = internet.hosts["dynamodb.*.amazonaws.com"]
    dead = set()

    def at_once(exchange):
        if exchange.connection in dead:  # as after a freeze: nothing tells until it is used
            return exchange.cut()
        if len(dead) < RACERS:
            together.wait(30)
            dead.add(exchange.connection)
        return serve(exchange)

    internet.hosts.update({host: at_once for host, each in internet.hosts.items() if each == serve})
    with ThreadPoolExecutor(RACERS) as pool:
        list(pool.map(table.read, "a" * RACERS))
    assert table.tally("t", FOREVER, add={"n": 2}) == {"n": 2}
    assert table.write(item(), None)


def test_an_oversized_item_does_not_take_dynamodb_out(service):
    table = remote()
    with pytest.raises(TableError):
        table.write(item(data="x" * 410_000), None)
    assert table.write(item(), None)
    assert [each["format"] for each in service.items()] == [FORMAT]


def test_a_write_whose_reply_was_lost_still_wins(service):
    service.lost_replies = 1
    assert Records(remote(), "note", Note).create("k", Note(), ttl=60)
    assert service.calls == [("dynamodb", "PutItem")] * 2


def test_an_increment_whose_reply_was_lost_counts_once(service):
    service.lost_replies = 1
    spending = Spending(remote(), SETTINGS, "U01")
    spending.add_tokens(10)
    assert spending.load() == 10
    assert Spending(remote(), SETTINGS, "U01").on(TODAY) == Spent(10)
