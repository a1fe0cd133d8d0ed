"""Run many turns through faults, on loopback, and check that each ends as promised."""

import argparse
import contextlib
import sys
import time

from benchmarks import digests
from src.runtime.timings import Timings
from tests.stack import chaos
from tests.stack.internet import Internet

# Lambda's first retry comes after the lease has lapsed. The second is hurried, to meet a live one.
USUAL = {"retry_delays": (Timings().lease + 1, 0.1), "MAX_LEN_SLACK": 1500}
USUAL |= {"timings": None, "tick_pause": 15}
# Where a budget can be spent for a minute, the retry and the deadline need their real distance.
REAL_LIMITS = {"every_limit": True, "retry_delays": (60, 0.1), "hang_timeout": 211}
# Each round is a new world: its share of the turns, and its options.
ROUNDS = {
    "edits": (0.3, {}),
    "streams": (0.2, {"SLACK_NATIVE_STREAMING": True}),
    "agent": (0.2, {"SLACK_AGENT_VIEW": True, "SLACK_NATIVE_STREAMING": True}),
    "table": (0.2, {"SLACK_NATIVE_STREAMING": True}),
    "limits": (0.1, {"SLACK_AGENT_VIEW": True, **REAL_LIMITS}),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--turns", type=int, default=1000, help="at least this many")
    parser.add_argument("--at-once", type=int, default=30, help="conversations")
    parser.add_argument("--minutes", type=float, default=30, help="after which none begins")
    parser.add_argument("--round", choices=[*ROUNDS, "digests"], help="play only this one")
    parser.add_argument("--digests", type=int, default=500, help="due at once, in the last round")
    options = parser.parse_args()
    if not (0 < options.turns <= 50_000 and 0 < options.at_once <= 100):
        parser.error("--turns takes 1 to 50000, and --at-once 1 to 100")

    report, began, played = chaos.Report(), time.monotonic(), 0
    chosen = {name: (1, each) for name, (_, each) in ROUNDS.items() if name == options.round}
    rounds = chosen if options.round else ROUNDS
    for name, (share, settings) in rounds.items():
        stories = chaos.stories(
            options.seed, share * options.turns, played, sick_table=name == "table"
        )
        played += len(stories)
        with contextlib.closing(Internet()) as internet:
            chaos.run(
                internet,
                stories,
                report,
                at_once=options.at_once,
                fleet={"python": ["nice", sys.executable]},  # or they starve the stand-ins
                warm=options.at_once * 3 // 2,
                seconds=options.minutes * 60 - (time.monotonic() - began),
                **USUAL | settings,
            )
        took = time.monotonic() - began
        print(f"{name}: {report.turns} turns so far, in {took:.0f} s", file=sys.stderr)

    if options.digests > 0 and options.round in (None, "digests"):
        report.broken += digests.report(options.digests)

    print(*report.broken, sep="\n\n", file=sys.stderr)
    totals = {"turns": report.turns, "broken promises": len(report.broken)}
    for title, counts in [("Fault", report.faults), ("Ending", report.endings), ("Total", totals)]:
        print(f"\n| {title} | Count |\n|---|---:|")
        print(*(f"| {name} | {count:,} |" for name, count in sorted(counts.items())), sep="\n")
    return bool(report.broken)


if __name__ == "__main__":
    sys.exit(main())
