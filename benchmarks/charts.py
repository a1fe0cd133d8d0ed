"""`python_exec` drawing a chart, in the sandbox function's real containers."""

import json

from benchmarks.measure import median_ms, real_processes
from benchmarks.parts import RUNS, sheet
from benchmarks.turns import FIRST_TOKEN, PER_TOKEN
from tests.stack.models import Say

CODE = """
import pandas as pd, matplotlib.pyplot as plt
table = pd.{reader}({name!r})
totals = table.groupby("지점")["매출"].sum()
totals.plot.bar(title="지점별 매출")
plt.savefig("out/chart.png")
print(totals.sum())
"""
HOP = FIRST_TOKEN + 80 * PER_TOKEN  # the model has to write that code


def csv(count):
    return ("지점,매출\n" + "".join(f"지점{n % 20},{n}\n" for n in range(count))).encode()


def rows(internet):
    for name, make, reader in [("a.csv", csv, "read_csv"), ("a.xlsx", sheet, "read_excel")]:
        for count in (10_000, 100_000):
            with real_processes(internet) as world:
                code = CODE.format(reader=reader, name=name)
                times = _timed(world, code, world.slack.add_file(name, make(count)))
                assert str(sum(range(count))) in world.models.prompts[-1].results[-1]
                yield {"Chart from": f"{name[2:].upper()}, {count:,} rows", **times}


def _timed(world, code, file):
    call = Say(calls=[("python_exec", {"code": code})], first_token=HOP)
    world.models.script = lambda prompt: Say("Done.") if prompt.fresh_results else call

    def call_seconds(**where):
        turn = world.ask("Chart it.", **where)
        ends = [json.loads(line) for line in world.fleet.logs if '"tool.end"' in line]
        return turn, ends[-1]["ms"] / 1000

    def posted_earlier():
        return world.slack.add("C01", "U01", "The figures.", files=[file])

    first, _ = call_seconds(files=[file])  # which also warms the bot's own container
    samples = {
        "Cold": [call_seconds(thread=posted_earlier()) for _ in range(RUNS)],
        "Started early": [call_seconds(files=[file]) for _ in range(RUNS)],
        "Warm": [call_seconds(thread=first) for _ in range(RUNS)],
    }
    return {name: median_ms([seconds for _, seconds in each]) for name, each in samples.items()}
