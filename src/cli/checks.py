"""What `doctor` checks. Each returns what it found, or raises what is wrong and how to fix it."""

import contextlib
import io
import os
import time
import wave
from collections.abc import Callable
from functools import partial

from src import images, mcp, speech
from src.cli import PROGRAM
from src.cli.files import LocalFiles
from src.cli.slack_tokens import check_app_token, check_bot_token, missing_scopes
from src.config import REQUIRED_SETTING, ConfigError, ModelChoice, Settings
from src.core.files import FileError
from src.core.messages import HopEnded, Message, ToolSpec
from src.core.model import ModelError, Request
from src.core.people import Person, Place
from src.images.request import DrawingError, Retiring
from src.providers.session import Session
from src.runtime.deadline import Deadline
from src.sandbox import service
from src.sandbox.protocol import Job, SandboxError
from src.slack.api.client import Slack, SlackError
from src.store import open_table
from src.store.preferences import Preferences
from src.store.spending import Spending
from src.store.table import Item, TableError
from src.tools import built_in
from src.tools.context import ToolContext
from src.tools.knowledge import search_knowledge
from src.tools.registry import Tool, ToolError
from src.tools.search import search_web

Check = Callable[[Deadline], str]
_PING = ToolSpec("ping", "Shows that tools work.", {"type": "object", "properties": {}})
_MODEL_FIXES = {
    "auth": "Check {key}.",
    "quota": "Add credit to the account.",
    "rate_limit": "Try again in a minute, or raise the account's limits.",
    "outage": "Check the network and the provider's status.",
    "unknown_model": "Set {setting} to a model that the account can use.",
    "wrong_path": "Check its base URL, which usually ends in /v1.",
    "not_enabled": (
        "The account may not use it yet. For Claude on Bedrock, send Anthropic's use-case form "
        "from the console's model catalog, and try again in 15 minutes."
    ),
    "output_limit": "Raise MAX_OUTPUT_TOKENS, or lower REASONING_EFFORT.",
}
_TABLE_FIXES = {
    "ResourceNotFoundException": "Deploy first, or correct DYNAMODB_TABLE_NAME and AWS_REGION.",
    "ValidationException": "It needs the key and both indexes that serverless.yml gives it.",
}


class Fault(Exception):
    pass


class Caution(Exception):
    """The bot works, but someone should act."""


class Skipped(Exception):
    pass


def checks_for(settings: Settings) -> dict[str, Check]:
    checks: dict[str, Callable[[Settings, Deadline], str]] = {
        "settings": _settings,
        "slack": check_slack,
        "socket mode": check_socket_mode,
        "model": partial(check_model, "LLM_MODEL", settings.model),
        "fallback": partial(check_model, "LLM_FALLBACK", settings.fallback),
        "pictures": _pictures,
        "speech": _speech,
        "python": check_python,
        "search": _search,
        "knowledge": _knowledge,
        "table": check_table,
    }
    servers = {f"mcp {name}": partial(_mcp, name) for name in settings.mcp_servers}
    checks |= servers or {"mcp": partial(_mcp, None)}
    return {name: partial(check, settings) for name, check in checks.items()}


def _settings(settings: Settings, _: Deadline) -> str:
    require_known_tools(settings)
    settings.require_models()
    return "Every value is valid."


def require_known_tools(settings: Settings) -> None:
    """A mistyped name would leave its tool on."""
    names = [tool.spec.name for tool in built_in()]
    if unknown := sorted(
        name for name in _disabled(settings) - {*names} if mcp.SEPARATOR not in name
    ):
        raise ConfigError(
            f"DISABLED_TOOLS names no tool: {', '.join(unknown)}. Use: {', '.join(names)}."
        )


def check_slack(settings: Settings, deadline: Deadline) -> str:
    if not settings.slack_bot_token:
        raise Skipped("SLACK_BOT_TOKEN is not set; only `ask` works without it.")
    identity = check_bot_token(settings, deadline)
    missing = missing_scopes(settings, identity)
    if _lacks_home_tab(settings, deadline, identity["user_id"]):
        missing.append("the Home tab, and so probably the shortcut and the newer events")
    if missing:
        fix = f"Update the app with `make setup` or `{PROGRAM} setup`, and reinstall it."
        raise Fault(f"The app lacks {', '.join(missing)}. {fix}")
    if not (settings.slack_signing_secret or settings.slack_app_token):
        raise Fault("Set SLACK_SIGNING_SECRET for Lambda, or SLACK_APP_TOKEN for `serve`.")
    return f"@{identity['user']} in {identity['team']}, with every scope."


def _lacks_home_tab(settings: Settings, deadline: Deadline, bot_user: str) -> bool:
    """A bot cannot read its manifest, so it tries to publish a tab that only it could see."""
    try:
        slack = Slack(settings.slack_bot_token, deadline, settings.timings)
        slack.views_publish(user_id=bot_user, view={"type": "home", "blocks": []})
    except SlackError as error:
        return error.code == "not_enabled"
    return False


def check_socket_mode(settings: Settings, deadline: Deadline) -> str:
    if not settings.slack_app_token:
        raise Skipped("SLACK_APP_TOKEN is not set; only `serve` needs it.")
    check_app_token(settings, deadline)
    return "The app token may connect."


def check_model(
    setting: str, choice: ModelChoice | None, settings: Settings, deadline: Deadline
) -> str:
    if choice is None:
        raise Skipped(f"{setting} is not set.")
    key = REQUIRED_SETTING.get(choice.provider)
    if key:
        settings.require(key)
    request = Request(
        system="You are being tested.",
        messages=(Message.of("user", "Call the tool `ping` now. Write nothing."),),
        max_tokens=settings.max_output_tokens,
        tools=(_PING,),
        temperature=settings.default_temperature,
        top_p=settings.default_top_p,
    )
    try:
        # A session of its own: the fallback must not hide a fault.
        events = list(Session(settings, choice, setting).stream(request, deadline))
    except ModelError as error:
        fix = _MODEL_FIXES.get(error.fault, "Check {setting} and the model settings.").format(
            setting=setting,
            key=f"{choice.provider.upper()}_API_KEY" if key else "the AWS credentials and rights",
        )
        raise Fault(f"{choice} failed ({error.fault}). {fix} It said: {error}") from None
    hop = next(event for event in events if isinstance(event, HopEnded))
    if not hop.message.calls:
        raise Fault(f"{hop.model} called no tool. Set {setting} to a model that can.")
    return f"{hop.model} called a tool."


def _pictures(settings: Settings, deadline: Deadline) -> str:
    if settings.image_provider == "none" or "generate_image" in _disabled(settings):
        raise Skipped("Drawing is turned off.")
    if settings.image_provider == Settings().image_provider and not settings.openai_api_key:
        raise Skipped("Nothing draws without OPENAI_API_KEY or another IMAGE_PROVIDER.")
    try:
        return f"{images.check(settings, deadline)}; nothing was drawn."
    except Retiring as error:
        raise Caution(f"{images.describe(settings)}. {error}") from None
    except DrawingError as error:
        fix = "Check its key, IMAGE_PROVIDER and IMAGE_MODEL."
        raise Fault(f"{images.describe(settings)} failed. {fix} {error}") from None


def _speech(settings: Settings, deadline: Deadline) -> str:
    if settings.speech_provider == "none":
        raise Skipped("Transcription is turned off.")
    if (provider := speech.provider(settings)) == "none":
        raise Skipped("Nothing transcribes without a key for OpenAI, xAI or Gemini.")
    silence = io.BytesIO()
    with wave.open(silence, "wb") as recording:
        recording.setparams((1, 2, 16_000, 0, "NONE", ""))
        recording.writeframes(bytes(32_000))
    try:
        speech.transcribe(settings, "A second of silence", silence.getvalue(), deadline)
    except FileError as error:
        raise Fault(f"{error} SPEECH_PROVIDER chooses another than {provider}, or none.") from None
    return f"{provider} took a second of silence."


def check_python(settings: Settings, deadline: Deadline) -> str:
    if service.is_disabled(settings):
        raise Skipped("python_exec is in DISABLED_TOOLS.")
    if obstacle := service.obstacle(settings):
        raise Fault(
            f"python_exec is not offered here, since code cannot be confined: {obstacle}. It needs "
            "macOS, or Linux with Landlock and libseccomp. A deploy to AWS is not affected. "
            "To do without it, add it to DISABLED_TOOLS."
        )
    where = settings.sandbox_function_name or "a process that the operating system confines"
    try:
        outcome, _ = service.open_sandbox(settings, "doctor").run(Job("6 * 7"), {}, deadline)
    except SandboxError as error:
        is_remote = settings.sandbox_function_name
        fix = "Check the AWS rights, or deploy again." if is_remote else "Install the requirements."
        raise Fault(f"Python failed in {where}: {error}. {fix}") from None
    if outcome.printed != "42\n":
        raise Fault(f"Python failed in {where} ({outcome.ending}): {outcome.printed}")
    return f"Code runs in {where}."


def _search(settings: Settings, deadline: Deadline) -> str:
    if settings.tavily_api_key:
        _try_search(search_web, settings, deadline, "Check TAVILY_API_KEY and its plan.")
        return "Tavily answers."
    _try_search(search_web, settings, deadline, "Set TAVILY_API_KEY for a reliable search.")
    return "DuckDuckGo answers. It throttles; TAVILY_API_KEY is more reliable."


def _knowledge(settings: Settings, deadline: Deadline) -> str:
    if not settings.knowledge_base_id:
        raise Skipped("KNOWLEDGE_BASE_ID is not set.")
    _try_search(search_knowledge, settings, deadline, "Check it, BEDROCK_REGION and the rights.")
    return f"{settings.knowledge_base_id} answers."


def _try_search(tool: Tool, settings: Settings, deadline: Deadline, fix: str) -> None:
    if tool.spec.name in _disabled(settings):
        raise Skipped(f"{tool.spec.name} is in DISABLED_TOOLS.")
    table = open_table(settings)
    context = ToolContext(
        settings=settings,
        preferences=Preferences(),
        asker=Person("doctor", "Doctor", settings.default_timezone),
        place=Place("doctor", "doctor", direct=True),
        language="en",
        turn="doctor",
        deadline=deadline,
        table=table,
        spending=Spending(table, settings, "doctor"),
        files=LocalFiles(),
    )
    try:
        tool.run(context, {"query": "Slack"})
    except ToolError as error:  # after its first sentence, it speaks to the model
        raise Fault(f"{str(error).partition('. ')[0]}. {fix}") from None


def check_table(settings: Settings, deadline: Deadline) -> str:
    name = settings.dynamodb_table_name
    where = f"DynamoDB {name} in {settings.aws_region}" if name else "SQLite in the data folder"
    table, id, now = open_table(settings), f"doctor#{os.urandom(6).hex()}", int(time.time())
    item = Item(id=id, expire_at=now + 300, data="{}", revision="1", user=id, due_at=1)
    try:
        table.write(item, None)
        try:
            if table.read(id) != item:
                raise Fault(f"{where} does not return what was written. Deploy it again.")
            patience = deadline.within(10)  # the indexes lag
            while item not in table.listed_under(id) or item not in table.due(1):
                if patience.reason:
                    raise Fault(f"An index of {where} misses items. It must project ALL.")
                time.sleep(0.2)
        except BaseException:
            with contextlib.suppress(TableError):
                table.delete(id)
            raise
        table.delete(id)
    except TableError as error:
        usual = "Check the AWS credentials and rights." if name else "Make that folder writable."
        raise Fault(f"{where} failed ({error}). {_TABLE_FIXES.get(str(error), usual)}") from None
    return f"{where}: write, read, both indexes and delete."


def _mcp(name: str | None, settings: Settings, deadline: Deadline) -> str:
    if name is None:
        raise Skipped("MCP_SERVERS is not set.")
    try:
        return mcp.check(settings, open_table(settings), name, deadline)
    except ToolError as error:
        raise Fault(f"{error} Check its entry in MCP_SERVERS.") from None


def _disabled(settings: Settings) -> set[str]:
    return {name.lower() for name in settings.disabled_tools}
