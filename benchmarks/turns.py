"""Whole turns under modelled network delays: what the bot adds to what nobody can avoid."""

import math
import time

from benchmarks.measure import median_ms, peak_mb, prose, real_processes
from tests.stack import samples
from tests.stack.models import Say

# Seconds. Assumed, typical values.
SLACK, CONNECT, TABLE, INVOKE, QUEUE = 0.12, 0.04, 0.006, 0.025, 0.06
FIRST_TOKEN, PER_TOKEN, SEARCH = 0.4, 0.01, 1.0
ANSWER = prose(600)
RUNS = 5


def answers(world, text=ANSWER, per_token=PER_TOKEN, after=()):
    def script(prompt):
        if after and not prompt.fresh_results:
            return Say(calls=after, first_token=FIRST_TOKEN)
        return Say(text, first_token=FIRST_TOKEN, per_token=per_token)

    world.models.script = script


def thread_with(world, count):
    root = world.slack.add("C01", "U01", "The deploy failed.")
    for n in range(count - 1):
        world.slack.add("C01", f"U0{n % 4 + 1}", f"Remark {n}, on the *deploy* of <@U02>.", root)
    return root


# A scene returns the question and its floor: the seconds to the first word, less one hop and
# half a Slack call, that any bot would need.
def plain(world):
    answers(world)
    return world.compose("How do we release?"), 0


def direct(world):
    answers(world)
    return world.compose("How do we release?", channel="D01"), 0


def second_asker(world):
    """Only the tick has used the containers, and one of them is answering somebody else."""
    world.fleet.retire_idle()
    world.tick()
    answers(world)
    asked = len(world.models.prompts)
    world.send(world.compose("How do we deploy?", user="U02"))
    world.until(lambda: world.models.prompts[asked:])
    return plain(world)


def thread_of(count):
    def scene(world):
        answers(world)
        root = thread_with(world, count)
        pages = math.ceil(count / 1000)
        return world.compose("Summarise this.", thread=root), pages * SLACK

    return scene


def searches(world):
    answers(world, after=[("search_web", {"query": f"topic {n}"}) for n in range(3)])
    return world.compose("Compare three topics."), FIRST_TOKEN + SEARCH


def pdf(world):
    answers(world, after=[("read_attached_document", {})])
    pages = [f"Clause {n}: payment is due within thirty days.\n" * 8 for n in range(40)]
    file = world.slack.add_file("terms.pdf", samples.pdf(pages))
    return world.compose("Summarise the terms.", files=[file]), FIRST_TOKEN + SLACK


def answer_of(size):
    def scene(world):
        answers(world, prose(size), per_token=0.0005)  # twenty times the usual pace
        return world.compose("Explain it all."), 0

    return scene


SCENES = {
    "Plain question": plain,
    "Plain question, cold": plain,
    "Direct message": direct,
    "Second asker, after a tick": second_asker,
    "Thread of 30": thread_of(30),
    "Thread of 200": thread_of(200),
    "Thread of 2,000": thread_of(2000),
    "Three searches": searches,
    "40-page PDF": pdf,
    "10 KB answer": answer_of(10_000),
    "100 KB answer": answer_of(100_000),
}


def slow_down(world):
    world.internet.connect_delay, world.slack.latency = CONNECT, SLACK
    world.table.latency, world.functions.latency, world.tavily.delay = TABLE, INVOKE, SEARCH
    run = world.fleet.run

    def after_the_queue(event, request_id):
        time.sleep(QUEUE * ("job" in event))
        return run(event, request_id)

    world.fleet.run = after_the_queue


def sample(world, scene, cold):
    turn, floor = scene(world)
    if cold:
        world.fleet.retire_idle()
    began = time.monotonic()
    world.send(turn)
    acknowledged = time.monotonic()
    world.settle()
    assert "END" in turn.shown, turn.shown[-300:]
    first, last = turn.replies[0].versions[0].time, turn.replies[-1].versions[-1].time
    added = first - began - floor - FIRST_TOKEN - SLACK / 2
    return acknowledged - began, added, last - world.models.prompts[-1].last_token_at


def rows(internet):
    for name, scene in SCENES.items():
        settings = {"WARM_CONTAINERS": ""} if scene is second_asker else {}  # the default
        with real_processes(internet, **settings) as world:
            slow_down(world)
            cold, runs = "cold" in name, 2 if "100 KB" in name else RUNS
            taken = [sample(world, scene, cold) for _ in range(runs + 1)][1:]
            acknowledged, added, last = map(median_ms, zip(*taken, strict=True))
            yield {
                "Scene": name,
                "Acknowledged": acknowledged,
                "Added": added,
                "Last word": last,
                "Peak MB": peak_mb(),
            }
