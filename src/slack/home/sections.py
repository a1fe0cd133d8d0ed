"""What the Home tab shows. Most of its buttons carry an `/ai` command, and run as one."""

from collections.abc import Callable, Sequence

from src import commands
from src.commands import Call
from src.commands.memos import own_memos
from src.commands.preferences import model_in_use
from src.core.text import one_line, shorten
from src.notices import EXAMPLES, notice
from src.slack.api.client import Json
from src.slack.home import connections
from src.slack.inbound.views import OPENS_FORM
from src.slack.reply import blocks
from src.store.tasks import Tasks
from src.tools.schedule import describe

RUN, DELETE_MEMO = "bot:home.run", "bot:home.delete_memo"
SET_MODEL, SET_LANGUAGE = "bot:home.model", "bot:home.language"
EDIT_INSTRUCTIONS = f"{OPENS_FORM}instructions"
_MOST_MEMOS = 20  # a view holds 100 blocks
_MOST_OPTIONS, _OPTION_CHARS = 100, 150
_LISTING_CHARS = 2500


def heading(title: str) -> list[Json]:
    return [{"type": "divider"}, {"type": "header", "text": blocks.plain_text(title)}]


def _things_to_try(call: Call) -> list[Json]:
    examples = (notice(f"suggest.{name}", call.language) for name in EXAMPLES)
    return [
        {"type": "header", "text": blocks.plain_text(_say(call, "try"))},
        blocks.section(_say(call, "intro")),
        *(blocks.section(each, _runs(call, "ask", f"chat {each}")) for each in examples),
    ]


def _settings(call: Call) -> list[Json]:
    chosen = call.preferences()
    edit = blocks.button(EDIT_INSTRUCTIONS, _say(call, "button.edit"), "edit")
    clear = [_runs(call, "clear", "system clear", confirm=True)] if chosen.system else []
    models = {str(each): str(each) for each in call.settings.model_choices}
    model = model_in_use(call, chosen)
    languages = {each: _say(call, each) for each in ("auto", "ko", "en")}
    language = chosen.language or call.settings.response_language
    return [
        *heading(_say(call, "instructions")),
        blocks.section(shorten(chosen.system, _LISTING_CHARS) or _say(call, "no_instructions")),
        blocks.actions(edit, *clear),
        *heading(_say(call, "settings")),
        blocks.section(_say(call, "model", model=model), _menu(SET_MODEL, models, str(model))),
        blocks.section(_say(call, "language"), _menu(SET_LANGUAGE, languages, language)),
        blocks.small_print(_say(call, "settings.scope")),
    ]


def _memos(call: Call) -> list[Json]:
    memos = own_memos(call)
    rows = [
        blocks.section(
            f"{memo.key}: {one_line(memo.content, 300)}",
            _confirmed(call, _button(call, DELETE_MEMO, "delete", f"{memo.scope} {memo.key}")),
        )
        for memo in memos[-_MOST_MEMOS:]
    ]
    if len(memos) > _MOST_MEMOS:
        rows.append(blocks.small_print(_say(call, "more_memos", count=len(memos) - _MOST_MEMOS)))
    return [*heading(_say(call, "memos")), *(rows or [blocks.section(call.say("memos.none"))])]


def _tasks(call: Call) -> list[Json]:
    rows = []
    for task in Tasks(call.table).of(call.person.id):
        cancel = _runs(call, "cancel", f"tasks cancel {task.id}", confirm=True)
        rows.append(blocks.section(shorten(describe(task, call.language), _LISTING_CHARS), cancel))
        if task.next_run is None:
            rows.append(blocks.actions(_runs(call, "resume", f"tasks resume {task.id}")))
    return [*heading(_say(call, "tasks")), *(rows or [blocks.section(_say(call, "no_tasks"))])]


def _connections(call: Call) -> list[Json]:
    rows = connections.rows(call)
    return [*heading(_say(call, "connections")), *rows] if rows else []


def _usage(call: Call) -> list[Json]:
    return _reply_to(call, "usage", _say(call, "usage"))


def _failures(call: Call) -> list[Json]:
    return _reply_to(call, "logs failed", _say(call, "failures")) if call.front.is_admin() else []


def _footer(call: Call) -> list[Json]:
    return [{"type": "divider"}, blocks.small_print(_say(call, "footer"))]


def _reply_to(call: Call, command: str, title: str) -> list[Json]:
    reply = commands.run(call, command)
    listing = blocks.verbatim(shorten(reply.listing, _LISTING_CHARS))
    return [*heading(title), blocks.section(reply.text), *listing]


def _say(call: Call, key: str, /, **fields: object) -> str:
    return notice(f"home.{key}", call.language, **fields)


def _button(call: Call, action: str, label: str, value: str) -> Json:
    return blocks.button(action, _say(call, f"button.{label}"), value)


def _runs(call: Call, label: str, command: str, *, confirm: bool = False) -> Json:
    button = _button(call, RUN, label, command)
    return _confirmed(call, button) if confirm else button


def _confirmed(call: Call, button: Json) -> Json:
    words = {"title": "sure", "text": "no_undo", "deny": "button.keep"}
    dialog = {name: blocks.plain_text(_say(call, key)) for name, key in words.items()}
    return button | {"confirm": dialog | {"confirm": button["text"], "style": "danger"}}


def _menu(action: str, labels: dict[str, str], current: str) -> Json | None:
    """`labels` is by value. None if there is nothing to choose."""
    fitting = [value for value in labels if len(value) <= _OPTION_CHARS][:_MOST_OPTIONS]
    options = {v: {"text": blocks.plain_text(one_line(labels[v], 75)), "value": v} for v in fitting}
    if len(options) < 2:
        return None
    menu = {"type": "static_select", "action_id": action, "options": list(options.values())}
    return menu | ({"initial_option": options[current]} if current in options else {})


SECTIONS: Sequence[Callable[[Call], list[Json]]] = (
    _things_to_try,
    _settings,
    _memos,
    _tasks,
    _connections,
    _usage,
    _failures,
    _footer,
)
