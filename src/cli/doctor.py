"""`lambda-slack-bot doctor`: runs every check at once, and prints a line for each."""

import sys
from collections.abc import Sequence

from src.cli import parser_for
from src.cli.checks import Check, Fault, Skipped, checks_for
from src.config import ConfigError, Settings
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.environment import load_settings
from src.runtime.tasks import spawn

_LINE_CHARS = 700


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("doctor")
    parser.epilog = "Exit codes: 0 all is well, 1 a check failed, 2 a setting cannot be read."
    parser.parse_args(arguments)
    log.configure("WARNING", (), sys.stderr)
    settings = load_settings()
    level = "DEBUG" if settings.log_level == "DEBUG" else "CRITICAL"
    log.configure(level, settings.secrets, sys.stderr)
    return report(settings)


def report(settings: Settings) -> int:
    checks, seconds = checks_for(settings), settings.timings.doctor_check
    running = {name: spawn(_run, check, seconds) for name, check in checks.items()}
    for name, outcome in running.items():
        verdict, words = outcome.result()
        # A service's own words may hold a key, line breaks or terminal escapes.
        words = " ".join("".join(c if c.isprintable() else " " for c in log.scrub(words)).split())
        print(f"{verdict:<4}  {name:<{max(map(len, checks))}}  {words[:_LINE_CHARS]}", flush=True)
    return int(any(outcome.result()[0] == "FAIL" for outcome in running.values()))


def _run(check: Check, seconds: float) -> tuple[str, str]:
    deadline = Deadline(seconds)
    try:
        return "ok", deadline.wait(spawn(check, deadline))
    except Skipped as reason:
        return "skip", str(reason)
    except (Fault, ConfigError) as error:
        return "FAIL", str(error)
    except Interrupted:
        return "FAIL", f"No answer in {seconds:g} seconds. Check the network and any proxy."
    except Exception as error:
        return "FAIL", f"{type(error).__name__}: {error}. LOG_LEVEL=DEBUG tells more."
