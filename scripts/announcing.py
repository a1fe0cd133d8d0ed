"""Lines that also go on the run's page at GitHub: nobody reads the log of a run that passed."""

import os
import sys
from pathlib import Path


def announce(words: str) -> None:
    print(words)
    _add_to_page(words)


def warn(words: str) -> None:
    _add_to_page(f"> [!WARNING]\n> {words}")
    prefix = "::warning::" if os.environ.get("GITHUB_STEP_SUMMARY") else "Warning: "
    print(f"{prefix}{words}", file=sys.stderr)


def _add_to_page(markdown: str) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as page:
            print(markdown, end="\n\n", file=page)
