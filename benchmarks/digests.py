"""Many people's daily digests fall due in one minute, under Slack's rate tiers and in real time.

The handler runs in threads of this process over SQLite, so that two cores are enough.
"""

import argparse
import contextlib
import json
import re
import statistics
import sys
import tempfile
import threading
import time
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

import app
from src.jobs.lambda_queue import MAX_DEPTH
from src.jobs.lanes import MOST
from src.store.sqlite import SqliteTable
from src.store.table import DAY
from src.store.tasks import Task, Tasks
from tests.stack.internet import Internet
from tests.stack.models import Say
from tests.stack.slack import BOT, workspace
from tests.stack.world import World

CHANNELS, MESSAGES, THREADS, REMINDERS = 20, 30, 3, 10
PROMISED_SECONDS = 15 * 60  # for 500
_FACT = r"fact-\d+-\w+"


class _Office(World):
    """It counts the invocations that do scheduled work at the same time."""

    def __init__(self, internet, table):
        super().__init__(internet, timeout=600, LOG_LEVEL="ERROR")
        self.stored, self.at_once, self.most_at_once = table, 0, 0
        self._counting = threading.Lock()

    def __enter__(self):
        super().__enter__()
        services = replace(self._application().services, table=self.stored)
        application = app.Application(services, app.listen(services))
        self._application = lambda: application
        return self

    def run(self, event, request_id=None):
        is_run = event.get("job", {}).get("key", "").startswith("task:")
        with self._counting:
            self.at_once += is_run
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            return super().run(event, request_id)
        finally:
            with self._counting:
                self.at_once -= is_run


def play(tasks: int, concurrency: int = 1000) -> tuple[dict[str, str], list[str]]:
    """The figures, and a description of each broken promise."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Internet()) as internet,
        _Office(internet, SqliteTable(Path(folder) / "bot.sqlite3")) as world,
        contextlib.redirect_stdout(sys.stderr),
    ):
        world.functions.concurrency, world.functions.retry_delays = concurrency, (60, 120)
        world.models.script, world.slack.latency = _model, 0.1
        slot = int(time.time()) // 60 * 60
        facts = [_fill_channel(world.slack, number, slot) for number in range(CHANNELS)]
        digests = {_plant(world, n, slot, n % CHANNELS): facts[n % CHANNELS] for n in range(tasks)}
        reminders = [_plant(world, tasks + n, slot, None) for n in range(REMINDERS)]
        began, asked = time.time(), []
        allowed = PROMISED_SECONDS * max(1, tasks / 500)
        while Tasks(world.stored).due(int(time.time())) and time.time() - began < allowed:
            if len(asked) % 2 == 0:
                world.functions.invoke({"tick": True})
            time.sleep(10)
            asked.append(world.send(world.compose("What is new in CT00?", channel="D01")))
            time.sleep(max(0, began + 30 * len(asked) - time.time()))
            print(f"{len(Tasks(world.stored).listed_as_due(slot))} still due", file=sys.stderr)
        world.settle(700)
        return _judge(world, digests, reminders, asked, began, allowed)


def _fill_channel(slack, number, slot):
    """Returns what a right digest holds: the last day's facts, and none from before or after."""
    id, facts = f"CT{number:02}", set()
    slack.channels[id] = workspace.channel(id, f"team-{number}", ["U01", "U02", BOT])
    slack.add(id, "U02", f"fact-{number}-old", ts=f"{slot - DAY - 5}.000000")
    for n in range(MESSAGES):
        at = slot - DAY + 60 * (n + 1)
        root = slack.add(id, "U02", f"fact-{number}-{n}", ts=f"{at}.000000")
        facts.add(root.text)
        if n < THREADS:
            reply = slack.add(id, "U01", f"fact-{number}-reply{n}", root, ts=f"{at + 1}.000000")
            facts.add(reply.text)
    slack.add(id, "U02", f"fact-{number}-new", ts=f"{slot}.500000")
    return facts


def _plant(world, number, slot, channel):
    """A new person's digest of that channel, or else their reminder. Returns where it goes."""
    user = f"UT{number:05}"
    world.slack.users[user] = workspace.user(user, user)
    direct = world.slack.direct_with(user)
    task = Task(id="t", owner=user, channel=direct, thread=None, prompt="Stretch", timezone="UTC")
    if channel is not None:
        cron = f"{datetime.fromtimestamp(slot, UTC):%M %H} * * *"
        about = {"prompt": f"Summarise #team-{channel}", "reads": (f"CT{channel:02}",)}
        task = replace(task, cron=cron, **about)
    Tasks(world.stored).add(replace(task, next_run=slot))
    return direct


def _model(prompt):
    """It takes a second to call a tool and three to answer, and repeats the facts that it read."""
    channel = re.search(r"CT\d\d", prompt.last_user)
    if channel and not prompt.fresh_results:
        span = dict(re.findall(r"(since|until)=(\S+\d)", prompt.last_user))
        return Say(calls=[("read_history", {"channel": channel[0], **span})], first_token=1)
    facts = re.findall(_FACT, "".join(prompt.fresh_results))
    return Say([" ".join(["Here:", *facts])], first_token=3)


def _judge(world, digests, reminders, asked, began, allowed):
    posts = {}
    for message in world.slack.messages:
        if message.user == BOT and not message.deleted:
            posts.setdefault(message.channel, []).append(message)
    broken, late = [], {}
    for channel, facts in (digests | dict.fromkeys(reminders, frozenset())).items():
        shown = [message.shown for message in posts.get(channel, ())]
        if len(shown) == 1 and "Here:" in shown[0] and set(re.findall(_FACT, shown[0])) == facts:
            late[channel] = float(posts[channel][0].ts) - began
        else:
            broken.append(f"{channel} shows {json.dumps(shown)[:300]}")
    right = sorted(late[channel] for channel in digests if channel in late)
    answered = [turn for turn in asked if "fact-0-new" in turn.shown]
    waits = [float(turn.replies[0].ts) - float(turn.message.ts) for turn in answered]
    refused = sum(code == "ratelimited" for _, code in world.slack.refused)
    lanes = min(MOST, world.functions.concurrency // 3)
    promises = {
        "a digest came too late": max(right, default=0) <= allowed,
        "a question was not answered": len(answered) == len(asked),
        "Slack's rate tiers were exceeded": not refused,
        "an invocation failed": not world.functions.errors,
        # One that hands its lane over overlaps with the next for a moment.
        "too many ran at once": world.most_at_once <= lanes + 1,
        "a chain was too long": all(
            event["job"].get("depth", 0) <= MAX_DEPTH for event in world.functions.events
        ),
    }
    steps = sorted({len(right) * fifth // 5 for fifth in range(1, 6)} - {0})
    figures = {
        "digests right": f"{len(right)} of {len(digests)}",
        **{f"first {count} arrived in": f"{right[count - 1]:.0f} s" for count in steps},
        "last reminder": f"{max((late.get(each, 0) for each in reminders), default=0):.0f} s",
        "questions answered": f"{len(answered)} of {len(asked)}",
        "their median": f"{statistics.median(waits or [0]):.1f} s",
        "their slowest": f"{max(waits or [0]):.1f} s",
        "most at once": str(world.most_at_once),
        "reads of messages": str(
            sum(name.endswith((".history", ".replies")) for name, _ in world.slack.calls)
        ),
        "calls that Slack limited": str(refused),
    }
    return figures, broken + [words for words, holds in promises.items() if not holds]


def report(tasks: int, concurrency: int = 1000) -> list[str]:
    """Play it and print the figures. Returns the broken promises."""
    figures, broken = play(tasks, concurrency)
    print("\n| Digests | |\n|---|---:|")
    print(*(f"| {name} | {value} |" for name, value in figures.items()), sep="\n")
    return broken


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.digests", description=__doc__)
    parser.add_argument("--tasks", type=int, default=500)
    parser.add_argument("--concurrency", type=int, default=1000, help="of the AWS account")
    options = parser.parse_args()
    if not (0 < options.tasks <= 10_000 and options.concurrency >= 3):
        parser.error("--tasks takes 1 to 10000, and --concurrency 3 or more")
    broken = report(options.tasks, options.concurrency)
    print(*broken, sep="\n", file=sys.stderr)
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
