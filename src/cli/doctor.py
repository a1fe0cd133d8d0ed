"""`lambda-slack-bot doctor`: runs every check at once, and prints a line for each."""

from collections.abc import Mapping, Sequence

from src.cli import checks_deployed, live, parser_for
from src.cli.checks import Caution, Check, Fault, Skipped, checks_for
from src.cli.settings import load_quietly
from src.config import ConfigError, Settings
from src.runtime import log
from src.runtime.deadline import Deadline, Interrupted
from src.runtime.tasks import spawn
from src.slack.api.client import SlackError

_LINE_CHARS = 700


def main(arguments: Sequence[str]) -> int:
    parser = parser_for("doctor")
    parser.epilog = "Exit codes: 0 all is well, 1 a check failed, 2 a setting cannot be read."
    parser.add_argument(
        "--live",
        metavar="CHANNEL",
        help="instead, post samples in that channel, read them back and delete them",
    )
    channel = parser.parse_args(arguments).live
    settings = load_quietly()
    if channel is None:
        return report(settings)
    failed = False
    for verdict, assumption, words in live.trials(settings, channel):
        print(f"{verdict:<4}  {assumption}  {printable(words)}".rstrip(), flush=True)
        failed |= verdict == "FAIL"
    return int(failed)


def report(settings: Settings) -> int:
    return show(checks_for(settings) | checks_deployed.checks_for(settings), settings)


def show(checks: Mapping[str, Check], settings: Settings) -> int:
    """Returns the exit code."""
    seconds, width = settings.timings.doctor_check, max(map(len, checks))
    running = {name: spawn(_run, check, seconds) for name, check in checks.items()}
    skipped = set()
    for name, outcome in running.items():
        verdict, words = outcome.result()
        if words not in skipped:  # one reason can hold for several checks
            print(f"{verdict:<4}  {name:<{width}}  {printable(words)}", flush=True)
        if verdict == "skip":
            skipped.add(words)
    return int(any(outcome.result()[0] == "FAIL" for outcome in running.values()))


def printable(words: str) -> str:
    """A service's own words may hold a key, line breaks or terminal escapes."""
    words = "".join(c if c.isprintable() else " " for c in log.scrub(words))
    return " ".join(words.split())[:_LINE_CHARS]


def _run(check: Check, seconds: float) -> tuple[str, str]:
    deadline = Deadline(seconds)
    try:
        return "ok", deadline.wait(spawn(check, deadline))
    except Skipped as reason:
        return "skip", str(reason)
    except Caution as reason:
        return "warn", str(reason)
    except (Fault, ConfigError) as error:
        return "FAIL", str(error)
    except SlackError as error:
        return "FAIL", f"Slack cannot be reached ({error.code}). Check the network."
    except Interrupted:
        return "FAIL", f"No answer in {seconds:g} seconds. Check the network and any proxy."
    except Exception as error:
        return "FAIL", f"{type(error).__name__}: {error}. LOG_LEVEL=DEBUG tells more."
