"""Turns a typed function with a docstring into a tool."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Struct

from src.core.forms import Preview
from src.core.messages import Image, ToolSpec
from src.core.schemas import portable
from src.tools.context import ToolContext

Effect = Literal[
    "none",  # it only reads, so a turn that resumes may make the call again
    "repeatable",  # made again with the same `context.call`, it has its effect once
    "once",  # after a crash during the call, its outcome is reported as unknown
]


class ToolError(Exception):
    """A failure that the model is told about in these very words."""


class OutcomeUnknown(ToolError):
    """The request went out and no answer came back."""


class SignInNeeded(ToolError):
    """Nothing was done. The turn pauses, and the call is made again once the asker is signed in."""

    def __init__(self, system: str) -> None:
        super().__init__(f"Not run: the person has not signed in to {system}.")
        self.system = system


class Output(Struct, frozen=True):
    """A result with pictures, which the model sees for itself."""

    text: str
    images: tuple[Image, ...] = ()
    left_files: bool = False  # in the turn's folder; a turn that resumes makes the call again


def _always(_: ToolContext) -> bool:
    return True


class Tool(Struct, frozen=True, kw_only=True):
    spec: ToolSpec
    run: Callable[[ToolContext, dict[str, Any]], str | Output]
    timeout: float = 20
    effect: Effect = "once"
    transient: bool = False  # its result is never stored
    in_order: bool = False  # each call waits for the one before, whose files it may need
    members_only: Callable[[ToolContext], bool] = lambda _: False  # not where guests read
    max_chars: Callable[[ToolContext], int] = lambda _: 20_000
    offered: Callable[[ToolContext], bool] = _always
    # Appended to the description, for what depends on the settings.
    hint: Callable[[ToolContext], str] = lambda _: ""
    # What to show a person who has to approve this call; none if it needs no approval.
    preview: Callable[[ToolContext, dict[str, Any]], Preview | None] = lambda *_: None
    may_be_allowed: bool = False  # the person may approve all its calls in a conversation at once
    former_names: tuple[str, ...] = ()  # which still mean it
    # For a tool that loads others: all that it can, and those that one call makes known.
    hidden: Callable[[], Sequence["Tool"]] = tuple
    loads: Callable[[dict[str, Any]], Sequence["Tool"]] | None = None

    def is_among(self, names: Iterable[str]) -> bool:
        """In any letter case."""
        own = {name.lower() for name in (self.spec.name, *self.former_names)}
        return any(name.lower() in own for name in names)


def tool(
    *, preview: Callable[..., Preview | None] | None = None, **options: Any
) -> Callable[[Callable[..., str | Output]], Tool]:
    """The function takes a `ToolContext` and then the model's arguments; so does `preview`.

    Its docstring is the description, and `Annotated[int, "How many"]` describes an argument.
    `options` are fields of `Tool`.
    """

    def declare(function: Callable[..., str | Output]) -> Tool:
        shape = _arguments(function)

        def checked(target: Callable[..., Any]) -> Callable[[ToolContext, dict[str, Any]], Any]:
            def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
                # Models write null for an argument that they mean to leave out.
                given = {name: value for name, value in arguments.items() if value is not None}
                try:
                    valid = msgspec.convert(given, shape, strict=False)
                except msgspec.ValidationError as error:
                    raise ToolError(f"Bad arguments: {error}") from None
                return target(context, **msgspec.structs.asdict(valid))

            return call

        spec = ToolSpec(function.__name__, inspect.getdoc(function) or "", _schema(shape))
        gate: dict[str, Any] = {"preview": checked(preview)} if preview else {}
        return Tool(spec=spec, run=checked(function), **gate, **options)

    return declare


def _arguments(function: Callable[..., object]) -> type[Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        hint = hints[parameter.name]
        if get_origin(hint) is Annotated:
            base, *notes = get_args(hint)
            metas = [msgspec.Meta(description=n) if isinstance(n, str) else n for n in notes]
            hint = Annotated[base, *metas]
        default = msgspec.NODEFAULT if parameter.default is parameter.empty else parameter.default
        fields.append((parameter.name, hint, default))
    return msgspec.defstruct("Arguments", fields, kw_only=True, forbid_unknown_fields=True)


def _schema(shape: type[Struct]) -> dict[str, Any]:
    return portable(msgspec.json.schema(shape))
