"""Plays a short conversation through the real Lambda handler, on the loopback stack."""

import contextlib
import io
import os
import sys
import tempfile
import time

from rich.console import Console, Group
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from tests.stack.internet import Internet
from tests.stack.models import Say
from tests.stack.slack import BOT
from tests.stack.world import World

QUESTIONS = ["What time is it in Seoul and in London?", "고마워! 한 줄로 요약해 줘."]
ZONES = {"Seoul": "Asia/Seoul", "London": "Europe/London"}
CURSOR = "▌"


def script(prompt):
    """Stands in for the model. The times that it quotes come from the real tool."""
    pace = {"first_token": 0.8, "per_token": 0.05}
    if not prompt.results:
        return Say(calls=[("get_current_time", {"timezone": z}) for z in ZONES.values()], **pace)
    clocks = [result.split(", ") for result in prompt.results]
    seoul, london = (moment[11:16] for moment, _, _ in clocks)
    if not prompt.fresh_results:
        return Say(f"지금 **서울**은 {seoul}, **런던**은 {london}입니다.", **pace)
    rows = "".join(
        f"| {city} | {moment[11:16]} | {day} | {zone} |\n"
        for city, (moment, day, zone) in zip(ZONES, clocks, strict=True)
    )
    table = f"| City | Time | Day | Zone |\n|---|---|---|---|\n{rows}"
    return Say(f"It is **{seoul}** in Seoul and **{london}** in London.\n\n{table}", **pace)


def drawn(world, root):
    parts = []
    for message in world.slack.thread(root):
        author, colour = ("Assistant", "green") if message.user == BOT else ("You", "cyan")
        text = message.shown.replace(f"<@{BOT}>", "**@Assistant**")
        parts += [Text(author, f"bold {colour}"), Padding(Markdown(text), (0, 0, 1, 2))]
    if status := world.slack.statuses.get(root.ts):
        parts.append(Text(status, "dim italic"))
    return Panel(Group(*parts), title="#general, in a thread", width=88)


def play(world, console):
    world.models.script, world.slack.latency = script, 0.12
    root = None
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        for question in QUESTIONS:
            turn = world.send(world.compose(question, thread=root))
            root, end = root or turn.message, time.monotonic() + 30
            while not any("feedback" in reply.buttons for reply in turn.replies):
                if time.monotonic() > end:
                    raise SystemExit("\n".join(["No answer came.", *world.functions.errors]))
                live.update(drawn(world, root), refresh=True)
                time.sleep(0.05)
            world.settle()
            live.update(drawn(world, root), refresh=True)


def main():
    console, internet = Console(file=sys.stdout), Internet()
    console.print(
        "The model is [bold]scripted[/]; Slack and AWS are stand-ins on this machine.\n"
        "The handler, the agent, the tool and the SDKs are the real ones."
    )
    os.environ.clear()  # none of your own settings or keys, from here or from .env.local
    with (
        contextlib.closing(internet),
        tempfile.TemporaryDirectory() as empty,
        contextlib.chdir(empty),
        contextlib.redirect_stdout(io.StringIO()),  # the handler's log
        World(internet, BOT_CURSOR=CURSOR) as world,
    ):
        play(world, console)
    calls = len(world.models.prompts[-1].results)
    console.print(f"\n{len(world.models.prompts)} model hops and {calls} tool calls.", end=" ")
    console.print("For a real model: [bold]make chat[/]")


if __name__ == "__main__":
    main()
