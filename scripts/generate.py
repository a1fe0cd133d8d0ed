"""`make generate`: every list of the settings, from their one declaration in src/config.py."""

import json
import re
import textwrap
from collections.abc import Iterable

from scripts.allowlists import ALL_VARIABLES, WITHHELD
from scripts.build import ROOT
from scripts.options import OPTIONS
from src.config import DECLARATIONS, MODEL_LIMITS, SECRETS, Declaration
from src.runtime.environment import accepts

_SET_BY_THE_DEPLOY = ("secrets_path", "sandbox_function_name")
SETTINGS = tuple(each for each in DECLARATIONS if each.name not in _SET_BY_THE_DEPLOY)
_FIRST = ("openai_api_key", "slack_bot_token", "slack_signing_secret")
# What the table need not say, since the name, the default or the description shows it.
_EVIDENT = re.compile(
    "text|true or false|at least [01]|a list with commas|(an http|Slack ids|provider:model).*"
)
_MISSPELT = tuple(
    form.format(kind)
    for kind in ("CHANNEL", "USER")
    for form in ("ALLOWED_{}_ID", "ALLOWED_{}S", "ALLOWED_{}S_IDS", "ALLOW_{}_IDS")
)


def generated() -> dict[str, str]:
    """Each file as it should be: its own text up to the line that says so, and then the list."""
    lists = {
        ".env.example": _example(),
        "docs/configuration.md": _tables(),
        ".github/workflows/push-main.yml": _workflow_variables(),
    }
    files = {}
    for name, text in lists.items():
        head, mark, rest = (ROOT / name).read_text("utf-8").partition("`make generate` writes")
        files[name] = head + mark + rest.partition("\n")[0] + "\n" + text
    return files


def _example() -> str:
    first = [each for name in _FIRST for each in SETTINGS if each.name == name]
    rest = [each for each in SETTINGS if each not in first]
    return "".join(
        [
            *map(_entry, [*first, *rest]),
            "\n# ---- Read by `make build` and `make deploy` only ----\n",
            *map(_entry, OPTIONS),
        ]
    )


def _entry(setting: Declaration) -> str:
    said = f"{setting.description}. {_takes(setting)}".strip()
    comment = textwrap.fill(said, 100, initial_indent="# ", subsequent_indent="# ")
    off = "" if setting.extra.get("secret") else "# "
    return f"\n{comment}\n{off}{setting.name.upper()}={_default(setting)}\n"


def _tables() -> str:
    return f"\n## Settings\n\n{_table(DECLARATIONS)}\n## Deploy options\n\n{_table(OPTIONS)}"


def _table(settings: Iterable[Declaration]) -> str:
    lines = ["| Name | Default | Meaning |", "|---|---|---|"]
    for each in settings:
        default = f"`{text}`" if (text := _default(each)) else ""
        secret = "**Secret.** " if each.extra.get("secret") else ""
        meaning = f"{secret}{each.description}. {_takes_briefly(each)}".strip()
        lines.append(f"| `{each.name.upper()}` | {default} | {meaning} |")
    return "\n".join(lines) + "\n"


def _workflow_variables() -> str:
    lines = []
    for each in (*SETTINGS, *OPTIONS):
        name = each.name.upper()
        # GitHub prints a variable's value in the log.
        source = f"secrets.{name}" + ("" if each.extra.get("secret") else f" || vars.{name}")
        lines.append(f"{name}: ${{{{ {source} }}}}")
    by_name = [f"vars.{name.upper()}" for name in SECRETS]
    by_value = [f"contains(toJSON(vars), '\"{start}')" for start in ("xoxb-", "xapp-", "sk-")]
    misplaced = " || ".join(by_name + by_value)
    lines += [
        "# For the deploy to refuse a mistyped name. A key among them stays out of the log.",
        f"{ALL_VARIABLES}: ${{{{ ({misplaced}) && '{WITHHELD}' || toJSON(vars) }}}}",
        "# GitHub holds back a workflow that lists its secrets, so these are the likely slips.",
        *(f"{name}: ${{{{ secrets.{name} && 'set' }}}}" for name in _MISSPELT),
    ]
    return "".join(f"          {line}\n" for line in lines)


def _default(setting: Declaration) -> str:
    if setting.name in MODEL_LIMITS:
        return ""
    if isinstance(setting.default, bool):
        return json.dumps(setting.default)
    return str(setting.default or "")


def _takes(setting: Declaration) -> str:
    return "" if (words := accepts(setting)) == "text" else f"Takes {words}."


def _takes_briefly(setting: Declaration) -> str:
    words = accepts(setting).removeprefix("a whole number, ")
    return "" if _EVIDENT.fullmatch(words) else f"{words[0].upper()}{words[1:]}."


if __name__ == "__main__":
    for name, text in generated().items():
        (ROOT / name).write_text(text, encoding="utf-8")
