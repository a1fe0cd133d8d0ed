"""Saved reference pictures, which every drawing borrows from."""

from collections.abc import Callable
from typing import get_args

from msgspec.structs import replace

from src.commands import words
from src.commands.call import Call, CommandReply, Misuse, Refusal
from src.core.files import FileError
from src.core.text import unquoted
from src.documents.pictures import load_picture
from src.store.preferences import MAX_REFERENCES, ReferenceType, SavedReference

MAX_LABEL_CHARS = 80
_TYPES: dict[str, ReferenceType] = {name: name for name in get_args(ReferenceType)}
_NUMBERS = ("fidelity", "strength")
_Saved = tuple[SavedReference, ...]


def ref(call: Call, rest: str) -> CommandReply:
    match words.first_word(rest):
        case ("" | "list", ""):
            pass
        case ("add", given):
            call.require_right_to_change()  # before anything is downloaded
            new = _new(call, given)
            _edit(call, lambda saved: _with(call, saved, new))
        case ("remove" | "delete", which) if which:
            call.require_right_to_change()
            file = call.once("pick", str, lambda: _named(call, unquoted(which)).file)
            _edit(call, lambda saved: tuple(each for each in saved if each.file != file))
        case ("clear", ""):
            _edit(call, lambda _: ())
        case _:
            raise Misuse
    lines = [
        f"{n}. {each.label} ({each.type}, fidelity={each.fidelity:g}, strength={each.strength:g})"
        for n, each in enumerate(call.preferences().references, 1)
    ]
    return CommandReply(
        call.say("ref" if lines else "ref.none", scope=call.scope), "\n".join(lines)
    )


def _edit(call: Call, edit: Callable[[_Saved], _Saved]) -> None:
    call.change(lambda old: replace(old, references=edit(old.references)))


def _with(call: Call, saved: _Saved, new: list[SavedReference]) -> _Saved:
    """Adding a picture again changes its options."""
    merged = {each.file: each for each in [*saved, *new]}
    if len(merged) > MAX_REFERENCES:
        raise Refusal(call.say("ref.full", limit=MAX_REFERENCES))
    return tuple(merged.values())


def _named(call: Call, which: str) -> SavedReference:
    saved = call.preferences().references
    by_label = {each.label.casefold(): each for each in saved}
    by_number = {str(number): each for number, each in enumerate(saved, 1)}
    if not (found := (by_label | by_number).get(which.casefold())):
        raise Misuse(call.say("ref.unknown"))
    return found


def _new(call: Call, given: str) -> list[SavedReference]:
    """Each picture is opened now, so that a bad one does not spoil every later drawing."""
    options = words.options(given)
    files, loose = call.front.pictures([word for name, word in options if not name])
    if not (pictures := files.asked_about()):
        raise Misuse(call.say(f"ref.no_picture.{call.front.name}"))
    if len(pictures) > MAX_REFERENCES:
        raise Refusal(call.say("ref.full", limit=MAX_REFERENCES))
    chosen = _chosen(call, {name: word for name, word in options if name}, loose)
    for picture in pictures:
        try:
            load_picture(
                files, picture.id, picture.name, call.settings.max_doc_bytes, call.deadline
            )
        except FileError as error:
            raise Refusal(call.say("ref.unreadable", cause=error)) from None
    return [
        replace(chosen, file=each.id, label=chosen.label or each.name[:MAX_LABEL_CHARS])
        for each in pictures
    ]


def _chosen(call: Call, named: dict[str, str], loose: list[str]) -> SavedReference:
    """Options without a name come in order: type, fidelity, strength, and then the label."""
    if loose and loose[0].casefold() in _TYPES:
        named.setdefault("type", loose.pop(0))
    for name in _NUMBERS:
        if loose and loose[0].replace(".", "", 1).isdigit() and name not in named:
            named[name] = loose.pop(0)
    label = " ".join([named.pop("label", ""), *loose])
    try:
        kind = _TYPES[named.pop("type", "character&style").casefold()]
        fidelity, strength = (words.fraction(named.pop(name, "1")) for name in _NUMBERS)
    except (KeyError, ValueError):
        raise Misuse(call.say("ref.options")) from None
    if named:
        raise Misuse(call.say("ref.options"))
    return SavedReference("", call.free_text(label, MAX_LABEL_CHARS), kind, fidelity, strength)
