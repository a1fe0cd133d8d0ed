"""Searching and catching up under Slack's rate limits: the calls made and the characters sent."""

import re
import time

from tests.stack.models import Say
from tests.stack.slack import BOT, workspace
from tests.stack.world import World

DAY = 86_400
_READS = ("conversations.", "users.", "assistant.search")
_SENTENCES = (
    "Remark {n}: the release waits for the checks, and I will look again after lunch.",
    "{n}번 건은 배포 전에 한 번 더 확인하고 결과를 이 채널에 공유하겠습니다.",
)


def week(world, channel, count, threads):
    """`count` messages, of which ten are in each thread."""
    began, roots = time.time() - 6 * DAY, count - 10 * threads
    starts = range(0, roots, roots // threads)[:threads]
    for n in range(roots):
        at = began + n * 5 * DAY / roots
        text = _SENTENCES[n % 2].format(n=n)
        root = world.slack.add(channel, f"U0{n % 3 + 1}", text, ts=f"{at:.6f}")
        for k in range(1, 11) if n in starts else ():
            text = _SENTENCES[k % 2].format(n=k)
            world.slack.add(channel, "U02", text, root, ts=f"{at + k:.6f}")


def search(world):
    for n in range(10):
        world.slack.channels[f"C9{n}"] = workspace.channel(f"C9{n}", f"team-{n}", ["U01", BOT])
        week(world, f"C9{n}", 300, threads=2)
    world.slack.add("C97", "U03", "We chose the okapi vendor. FOUND")
    return "C01", "search_slack", {"query": "okapi vendor"}


def search_without_token(world):
    world.slack.action_token_at = None
    return search(world)


def busy_week(world):
    week(world, "C02", 4999, threads=40)
    world.slack.add("C02", "U03", "FOUND")
    since = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 7 * DAY))
    return "C01", "read_history", {"channel": "C02", "since": since}


def large(asked_in, ticks):
    def scene(world):
        world.slack.fill()
        world.slack.add("C02", "U03", "FOUND")
        for _ in range(ticks):
            world.tick()
            world.slack.skip(60)
        return asked_in, "read_history", {"channel": "#ops"}

    return scene


SCENES = {
    "Search of 3,000 messages, by Slack": search,
    "The same, through recent history": search_without_token,
    "A week of 5,000 messages, with 40 threads": busy_week,
    "30,000 people: from a room of 42, before any tick": large("CP04990", 0),
    "30,000 people: from a room of 42": large("CP04990", 2),
    "30,000 people: from the room of everyone": large("C01", 2),
}


def measured(world, scene):
    world.slack.page_size = 1000
    channel, tool, arguments = scene(world)

    def script(prompt):
        """It reads on for as long as a result says where."""
        until = re.findall(
            r'cut off: call again with until="([\d.]+)"', "".join(prompt.fresh_results[-1:])
        )
        if prompt.fresh_results and not until:
            return Say("Done.")
        return Say(calls=[(tool, arguments | ({"until": until[0]} if until else {}))])

    world.models.script = script
    world.fleet.retire_idle()
    world.slack.calls.clear()
    world.ask("Please.", channel=channel)
    results = world.models.prompts[-1].fresh_results
    result = "".join(results)
    assert "FOUND" in result, result[:300]
    return {
        "Tool calls": len(results),
        "Slack reads": sum(method.startswith(_READS) for method, _ in world.slack.calls),
        "Messages": result.count("[m"),
        "Characters in results": len(result),
        "Characters sent": sum(len(prompt.text) for prompt in world.models.prompts),
    }


def rows(internet):
    for name, scene in SCENES.items():
        internet.reset()
        with World(internet, processes=True, DAILY_TOKEN_LIMIT=0) as world:
            yield {"Scene": name, **measured(world, scene)}
