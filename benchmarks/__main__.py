"""`make bench`, or `python -m benchmarks [SECTION]...`."""

import os
import platform
import sys

from benchmarks import charts, features, parts, text, turns, workspace
from tests.stack.internet import Internet

SECTIONS = {
    "turns": turns.rows,
    "features": features.rows,
    "workspace": workspace.rows,
    "tools": parts.tool_rows,
    "charts": charts.rows,
    "providers": parts.provider_rows,
    "terminal": parts.terminal_rows,
    "text": text.rows,
}


def main(names):
    if unknown := set(names) - SECTIONS.keys():
        raise SystemExit(f"No such section: {', '.join(unknown)}. Try {', '.join(SECTIONS)}.")
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    internet = Internet()
    try:
        for name in names or SECTIONS:
            print()
            for number, row in enumerate(SECTIONS[name](internet)):
                if number == 0:
                    print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
                print("|", " | ".join(map(str, row.values())), "|", flush=True)
    finally:
        internet.close()


main(sys.argv[1:])
