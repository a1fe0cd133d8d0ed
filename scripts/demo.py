"""Plays a short conversation through the real Lambda handler, on the loopback stack."""

import contextlib
import importlib.util
import io
import os
import re
import sys
import tempfile
import time

from rich.console import Console, Group
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.panel import Panel
from rich.text import Text

from scripts.build import ROOT
from tests.stack.internet import Internet
from tests.stack.models import Say
from tests.stack.slack import BOT
from tests.stack.world import World

CURSOR = "▌"
CHART_FILE = ROOT / "dist" / "demo-chart.png"
OPS = [
    "Checkout has been slow since 09:40.",
    "The cause is a missing index. Decision: we roll back release 4.2.",
    "The rollback is done. 4.2.1 ships on Thursday.",
]
SALES = "지점,매출\n" + "강남,120\n부산,80\n대전,45\n" * 400
CHART = """import pandas as pd
totals = pd.read_csv("매출.csv").groupby("지점")["매출"].sum().sort_values(ascending=False)
totals.plot.bar(title="지점별 매출").figure.savefig("out/지점별 매출.png")
print(totals.to_json(force_ascii=False))"""
PACE = {"first_token": 0.8, "per_token": 0.05}


def script(prompt):
    """Stands in for the model. The links and figures that it quotes come from the real tools."""
    result = "".join(prompt.fresh_results)
    if "Catch me up" in prompt.last_user:
        if not result:
            since = time.strftime("%Y-%m-%d", time.gmtime(time.time() - 2 * 86_400))
            return Say(calls=[("read_history", {"channel": "C02", "since": since})], **PACE)
        slow, decision, done = re.findall(r"\[(m\d+)\]", result)[-3:]
        return Say(
            f"- Checkout [was slow]({slow}) because of a missing index.\n"
            f"- The team [decided to roll back]({decision}); [4.2.1 ships on Thursday]({done}).",
            **PACE,
        )
    if "차트" not in prompt.last_user:
        return Say("The fix ships on **Thursday**, as release 4.2.1.", **PACE)
    if not result:
        return Say(calls=[("python_exec", {"code": CHART})], **PACE)
    if not (totals := re.findall(r'"(\w+)":(\d+)', result)):
        return Say(f"Python did not run here: {result[:200]}", **PACE)
    rows = "".join(f"| {branch} | {int(total):,} |\n" for branch, total in totals)
    return Say(
        f"**{totals[0][0]}**의 매출이 가장 높습니다.\n\n| 지점 | 매출 |\n|---|---:|\n{rows}", **PACE
    )


def drawn(world, since):
    parts = []
    for message in world.slack.thread(since):
        if message.ts < since.ts:
            continue
        author, colour = ("Assistant", "green") if message.user == BOT else ("You", "cyan")
        text = message.shown.replace(f"<@{BOT}>", "**@Assistant**").replace("<#C02>", "#ops")
        text += "".join(f" 📎 {file['name']}" for file in message.files)
        parts += [
            Text(author, f"bold {colour}"),
            Padding(Markdown(text, hyperlinks=False), (0, 0, 1, 2)),
        ]
    if status := world.slack.statuses.get(since.thread_ts or since.ts):
        parts.append(Text(status, "dim italic"))
    return Panel(Group(*parts), title="#general, in a thread", width=88)


def play(world, console):
    world.models.script, world.slack.latency = script, 0.12
    for remark in OPS:
        world.slack.add("C02", "U02", remark)
    first = world.compose("Catch me up on <#C02>")
    watch(world, console, first)
    watch(world, console, world.compose_plain("And when does the fix ship?", thread=first))
    if not importlib.util.find_spec("awslambdaric"):
        console.print("The chart is left out: AWS's runtime client, which runs it, needs Linux.")
        return
    sheet = world.slack.add_file("매출.csv", SALES)
    chart = world.compose("지점별 매출을 차트로 그려 줘", files=[sheet])
    watch(world, console, chart)
    for upload in world.slack.uploads:
        CHART_FILE.parent.mkdir(exist_ok=True)
        CHART_FILE.write_bytes(upload.data)
        console.print(f"The chart is in {CHART_FILE.relative_to(ROOT)}.")


def watch(world, console, turn):
    since = world.send(turn).message
    end = time.monotonic() + 90
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        while not any("feedback" in reply.buttons for reply in turn.replies):
            if time.monotonic() > end:
                raise SystemExit("\n".join(["No answer came.", *world.functions.errors]))
            live.update(drawn(world, since), refresh=True)
            time.sleep(0.05)
        world.settle()
        live.update(drawn(world, since), refresh=True)
    console.print()


def main():
    console, internet = Console(file=sys.stdout), Internet()
    console.print(
        "The model is [bold]scripted[/]; Slack and AWS are stand-ins on this machine.\n"
        "The handler, the agent, the tools, the sandbox and the SDKs are the real ones."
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
    console.print(f"{len(world.models.prompts)} model hops.", end=" ")
    console.print("For a real model: [bold]make chat[/]")


if __name__ == "__main__":
    main()
