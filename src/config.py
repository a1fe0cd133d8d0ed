"""Every setting, declared once. A field's name in capitals is its environment variable."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct, structs

from src.core.quirks import limits_of
from src.runtime.timings import Timings

Provider = Literal["openai", "bedrock", "xai", "gemini", "compatible"]
ImageProvider = Literal["openai", "bedrock", "xai", "gemini", "novelai", "none"]
SpeechProvider = Literal["auto", "openai", "xai", "gemini", "compatible", "none"]
Language = Literal["ko", "en", "auto"]
PROVIDERS: tuple[Provider, ...] = get_args(Provider)

# Empty for `compatible`: that server is asked what it serves.
DEFAULT_MODELS: dict[Provider, str] = {
    "openai": "gpt-6-luna",
    "bedrock": "global.anthropic.claude-haiku-5-5",
    "xai": "grok-4.3",
    "gemini": "gemini-3.5-flash-lite",
    "compatible": "",
}
XAI_BASE_URL = "https://api.x.ai/v1"
# The setting without which a service cannot be called. Bedrock uses the AWS role instead.
REQUIRED_SETTING = {
    "openai": "openai_api_key",
    "xai": "xai_api_key",
    "gemini": "gemini_api_key",
    "compatible": "compatible_base_url",
    "novelai": "novelai_api_key",
}


class ConfigError(Exception):
    """A setting is wrong. The message names it and says what it accepts."""


class ModelChoice(Struct, frozen=True):
    provider: Provider
    model: str

    def __str__(self) -> str:
        return f"{self.provider}:{self.model}"

    @classmethod
    def parse(cls, text: str, default: Provider) -> "ModelChoice":
        """Read `provider:model`, or a bare id, which may hold colons of its own."""
        prefix, _, model = text.partition(":")
        for provider in PROVIDERS:
            if prefix.strip().lower() == provider:
                return cls(provider, model.strip() or DEFAULT_MODELS[provider])
        return cls(default, text)


class OAuthClient(Struct, frozen=True, forbid_unknown_fields=True):
    """What discovery cannot find out, such as an app that the operator has registered."""

    issuer: Annotated[str, Meta(pattern="^(https?://.+)?$")] = ""
    client_id: str = ""
    client_secret: str = ""
    scopes: tuple[Annotated[str, Meta(pattern=r"^[!#-\[\]-~]+$")], ...] | None = None
    parameters: dict[str, str] = {}  # more for the authorization address

    def __post_init__(self) -> None:
        # Else the secret would go to whichever server the MCP server names.
        if (self.client_id or self.client_secret) and not (self.client_id and self.issuer):
            raise ValueError("a client needs `client_id` and `issuer`")


class McpServer(Struct, frozen=True, forbid_unknown_fields=True):
    url: Annotated[str, Meta(pattern="^https?://")]
    type: Literal["http", "streamable-http", "streamableHttp"] = "http"
    headers: dict[str, str] = {}
    tools: tuple[str, ...] | None = None  # which to offer; all by default
    no_approval: tuple[str, ...] = ()
    channels: tuple[str, ...] | None = None  # ids, or `dm`; everywhere by default
    guests: bool = False  # whether it may be used where guests or other organisations read
    oauth: bool | OAuthClient = False  # each person signs in for themselves
    always_ask: bool | tuple[str, ...] = False  # which tools nobody can allow for a conversation
    description: str = ""  # what the model is told of it before it loads the tools


def about(description: str, *, secret: bool = False, accepts: str = "", **limits: Any) -> Meta:
    return Meta(description=description, extra={"secret": secret, "accepts": accepts}, **limits)


def by_model(description: str, least: int) -> Meta:
    return about(f"{description}. Unset, it follows the model", ge=least)


def url(description: str) -> Meta:
    return about(description, accepts="an http:// or https:// address", pattern=r"^(https?://.+)?$")


def ids(description: str, pattern: str, example: str) -> Meta:
    accepts = f"Slack ids with commas between them, such as {example}"
    return Meta(description=description, extra={"accepts": accepts, "ids": pattern})


MODEL_LIMITS = ("max_doc_chars", "max_doc_pages", "max_history_chars", "max_output_tokens")
Names = tuple[str, ...]
_USERS = r"[UW][A-Z0-9]+"


class Settings(Struct, frozen=True, kw_only=True):
    # Slack
    slack_bot_token: Annotated[str, about("The bot token, `xoxb-...`", secret=True)] = ""
    slack_signing_secret: Annotated[str, about("Verifies Slack's requests", secret=True)] = ""
    slack_app_token: Annotated[str, about("Socket Mode only, `xapp-...`", secret=True)] = ""
    slack_agent_view: Annotated[
        bool, about("Slack's own agent status and Stop button; guests cannot use such an app")
    ] = False
    slack_native_streaming: Annotated[
        bool, about("Slack's stream methods instead of edits; some workspaces show two replies")
    ] = False
    follow_threads: Annotated[bool, about("Follow-ups in a channel's thread need no mention")] = (
        True
    )
    max_len_slack: Annotated[int, about("Characters per message", ge=500)] = 3000
    bot_cursor: Annotated[str, about("Ends a reply while it is written", max_length=50)] = (
        ":robot_face:"
    )
    reaction_prompts: Annotated[
        dict[str, str],
        about(
            "Emoji names, each with an instruction to run on the message that gets it",
            accepts='JSON such as {"flag-kr": "Translate this into Korean"}',
        ),
    ] = {}

    # Models
    llm_provider: Annotated[
        Provider, about("Unset and without an OpenAI key: the provider whose key is set")
    ] = "openai"
    llm_model: Annotated[str, about("Any id of that provider; unset, a current small one")] = ""
    llm_fallback: Annotated[
        str,
        about(
            "`provider:model`, tried when the first model fails",
            accepts=f"provider:model, where the provider is one of {', '.join(PROVIDERS)}",
            pattern=rf"(?i)^(({'|'.join(PROVIDERS)})\s*(:.*)?)?$",
        ),
    ] = ""
    allowed_models: Annotated[
        Names, about("More `provider:model` choices for `/ai set model`")
    ] = ()
    reasoning_effort: Annotated[
        Literal["auto", "none", "low", "medium", "high"],
        about("How long models think; `auto` is a quick level that the model accepts"),
    ] = "auto"
    default_temperature: Annotated[
        Annotated[float, Meta(ge=0, le=2)] | None, about("Sent only if set")
    ] = None
    default_top_p: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None, about("Sent only if set")
    ] = None
    max_output_tokens: Annotated[int, by_model("Per hop, reasoning included", 256)] = 4096
    image_provider: Annotated[ImageProvider, about("Who draws")] = "openai"
    image_model: Annotated[str, about("Any id of that service; unset, a current one")] = ""
    speech_provider: Annotated[
        SpeechProvider, about("Who transcribes; `auto` is one with a key, `LLM_PROVIDER` first")
    ] = "auto"
    speech_model: Annotated[
        str, about("Any id of that service; unset, a current one. `compatible` needs it")
    ] = ""
    openai_api_key: Annotated[str, about("For OpenAI", secret=True)] = ""
    openai_base_url: Annotated[str, url("A gateway in front of OpenAI")] = (
        "https://api.openai.com/v1"
    )
    xai_api_key: Annotated[str, about("For xAI", secret=True)] = ""
    gemini_api_key: Annotated[str, about("For Gemini", secret=True)] = ""
    novelai_api_key: Annotated[str, about("For NovelAI's pictures", secret=True)] = ""
    novelai_base_url: Annotated[str, url("A gateway in front of NovelAI")] = (
        "https://image.novelai.net"
    )
    compatible_base_url: Annotated[str, url("Any Chat Completions server, up to `/v1`")] = ""
    compatible_api_key: Annotated[str, about("If that server needs one", secret=True)] = ""
    bedrock_region: Annotated[str, about("For text and knowledge bases; unset, `AWS_REGION`")] = ""
    bedrock_image_region: Annotated[str, about("Where Stability's models run")] = "us-west-2"

    # The assistant
    system_message: Annotated[str, about("Replaces the persona, not the product's rules")] = ""
    system_message_file: Annotated[str, about("A text file that holds a long persona")] = ""
    response_language: Annotated[
        Language, about("`auto` is the question's language; with no words, the Slack locale's")
    ] = "auto"
    default_timezone: Annotated[str, about("Where Slack gives none for a person")] = "Asia/Seoul"
    agent_max_steps: Annotated[
        int, about("Hops of a turn that may call tools; one more then has to answer", ge=1)
    ] = 20
    max_history_chars: Annotated[int, by_model("Size of a remembered conversation", 1000)] = 40000
    history_ttl_seconds: Annotated[int, about("How long an idle thread is stored", ge=1)] = 3600
    dm_history_ttl_seconds: Annotated[
        int, about("The same for an idle run of top-level direct messages", ge=1)
    ] = 86400

    # Tools
    disabled_tools: Annotated[Names, about("Tools that are never offered")] = ()
    tavily_api_key: Annotated[str, about("Search by Tavily, not DuckDuckGo", secret=True)] = ""
    knowledge_base_id: Annotated[str, about("A Bedrock knowledge base to search")] = ""
    knowledge_base_guests: Annotated[
        bool, about("Whether it may be searched where guests or other organisations read")
    ] = False
    mcp_servers: Annotated[
        dict[str, McpServer],
        about(
            "Remote MCP servers",
            secret=True,
            accepts='JSON such as {"wiki": {"url": "https://wiki.example.com/mcp"}}',
        ),
    ] = {}
    public_url: Annotated[
        str, url("Where a browser returns to after signing in; set by the deploy")
    ] = ""
    sign_in_key: Annotated[
        str,
        about(
            "Encrypts people's sign-ins; unset, a key is derived from Slack's signing secret",
            secret=True,
            accepts="32 or more random characters",
            pattern=r"^(.{32,})?$",
        ),
    ] = ""
    max_doc_chars: Annotated[int, by_model("Characters per read of a document", 1000)] = 20000
    max_doc_pages: Annotated[int, by_model("Pages per read of a document", 1)] = 50
    max_doc_bytes: Annotated[int, about("The largest file that is read", ge=65536)] = 26214400

    # Access and limits
    allowed_channel_ids: Annotated[
        Names,
        ids("Unset or `*`, all; direct messages are `dm`", r"dm|[CGD][A-Z0-9]+", "C0123ABC,dm"),
    ] = ()
    allowed_channel_message: Annotated[str, about("The reply elsewhere; unset, silence")] = ""
    allowed_user_ids: Annotated[
        Names, ids("Unset or `*`, the workspace; outsiders only if listed", _USERS, "U0123ABC")
    ] = ()
    allowed_bot_ids: Annotated[
        Names, ids("Workflows and bots that may ask", r"[BUWA][A-Z0-9]+", "B0123ABC")
    ] = ()
    admin_user_ids: Annotated[Names, ids("Unset, the workspace's admins", _USERS, "U0123ABC")] = ()
    max_throttle_count: Annotated[int, about("One person's requests running at once", ge=1)] = 100
    daily_token_limit: Annotated[int, about("Per person; 0 lifts it", ge=0)] = 2_000_000
    daily_image_limit: Annotated[int, about("Per person; 0 lifts it", ge=0)] = 50

    # Where it runs
    dynamodb_table_name: Annotated[
        str, about("Unset: `lambda-slack-bot-dev` on Lambda, elsewhere SQLite in the data folder")
    ] = ""
    warm_containers: Annotated[
        int, about("How many Lambda containers the minute tick keeps warm", ge=1, le=10)
    ] = 3
    aws_region: Annotated[str, about("Set by Lambda itself")] = "us-east-1"
    secrets_path: Annotated[str, about("An SSM path that holds the secrets; set by the deploy")] = (
        ""
    )
    sandbox_function_name: Annotated[
        str, about("Runs Python; set by the deploy. Unset, the operating system confines it")
    ] = ""
    log_level: Annotated[
        Literal["DEBUG", "INFO", "WARNING", "ERROR"], about("`DEBUG` may log message text")
    ] = "INFO"

    timings: Timings = Timings()  # has no variable
    unset_limits: Names = ()  # nor has this: those of MODEL_LIMITS that are left to the model

    def __repr__(self) -> str:
        return "Settings(...)"  # it holds secrets

    @property
    def model(self) -> ModelChoice:
        return ModelChoice(self.llm_provider, self.llm_model or DEFAULT_MODELS[self.llm_provider])

    @property
    def fallback(self) -> ModelChoice | None:
        return (
            ModelChoice.parse(self.llm_fallback, self.llm_provider) if self.llm_fallback else None
        )

    @property
    def model_choices(self) -> list[ModelChoice]:
        """What people may pick from."""
        listed = [ModelChoice.parse(name, self.llm_provider) for name in self.allowed_models]
        return list(dict.fromkeys(filter(None, [self.model, self.fallback, *listed])))

    def for_picked(self, picked: str | None) -> "Settings":
        """The settings for a person's `Preferences.model`, for as long as it is allowed."""
        allowed = (choice for choice in self.model_choices if str(choice) == picked)
        return self.with_limits_of(next(allowed, self.model))

    def with_limits_of(self, choice: ModelChoice) -> "Settings":
        known, unknown = limits_of(choice.model), Settings()
        limits = {name: known.get(name, getattr(unknown, name)) for name in self.unset_limits}
        return structs.replace(self, **limits)

    def can_call(self, service: str) -> bool:
        return service == "bedrock" or bool(getattr(self, REQUIRED_SETTING.get(service, ""), ""))

    def require(self, *names: str) -> None:
        if missing := [name.upper() for name in names if not getattr(self, name)]:
            raise ConfigError(f"Set {' and '.join(missing)}, in the environment or in .env.local.")

    def require_models(self) -> None:
        providers = {choice.provider for choice in self.model_choices}
        self.require(*sorted(REQUIRED_SETTING[name] for name in providers - {"bedrock"}))

    @property
    def secrets(self) -> list[str]:
        """The values that must never be shown."""
        found = [value for name in SECRETS if isinstance(value := getattr(self, name), str)]
        for server in self.mcp_servers.values():
            found += [server.url, *(word for v in server.headers.values() for word in v.split())]
            if isinstance(server.oauth, OAuthClient):
                found.append(server.oauth.client_secret)
        return found


class Declaration(Struct, frozen=True):
    """One setting, for whatever reads, documents or deploys them all."""

    name: str
    type: Any
    default: object
    description: str
    extra: dict[str, Any]


DECLARATIONS = tuple(
    Declaration(field.name, field.type, getattr(defaults, field.name), meta.description, meta.extra)
    for defaults in [Settings()]
    for field in structs.fields(Settings)
    for meta in getattr(field.type, "__metadata__", ())[-1:]
)
SECRETS = tuple(each.name for each in DECLARATIONS if each.extra.get("secret"))
