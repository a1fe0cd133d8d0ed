"""Running text through anydoc, which works out list numbers, equations and merged cells.

Only `to_document` is called. Unlike the library's other functions, it has no hosted option.
"""

from collections.abc import Iterable, Iterator

import anydoc

from src.documents import marks, numbering
from src.documents.document import PROTECTED, Section, Unreadable, row_text


def read(data: bytes, format: anydoc.Format) -> Section:
    try:
        document = anydoc.to_document(data, format)
    except anydoc.EncryptedError:
        raise Unreadable(PROTECTED) from None
    except anydoc.ResourceLimitError:
        raise Unreadable("is too large or too deeply nested. Ask for a part of it.") from None
    notes = [f"[^{note.id}]: {_text(note.blocks)}" for note in document.notes]
    text = marks.joined("\n".join([_text(document.blocks), *notes]))
    return Section(numbering.untagged(text), pictures=[asset.data for asset in document.assets])


def _text(blocks: Iterable[anydoc.Block] | None) -> str:
    return "\n".join(filter(str.strip, map(_block, blocks or ()))).strip("\n")


def _block(block: anydoc.Block) -> str:
    if found := block.table:
        rows = (
            [_text(slot.cell.blocks) if slot.cell else "" for slot in row] for row in found.grid
        )
        return "\n" + "\n".join(map(row_text, rows)) + "\n"
    if items := block.list:
        return "\n".join(_items(items))
    if block.kind == "math":
        return f"${block.text}$"
    text = block.text or _text(block.blocks) or _inlines(block.content)
    return f"{'#' * block.level} {text}" if block.level and text else text


def _items(items: anydoc.List) -> Iterator[str]:
    for number, item in enumerate(items.items, items.start):
        text = _text(item.blocks).replace("\n", "\n  ")
        yield f"{item.marker_label or _marker(items.marker, number)} {text}"


def _marker(family: str, number: int) -> str:
    return "-" if family == "bullet" else f"{numbering.written(family, number)}."


def _inlines(inlines: Iterable[anydoc.Inline] | None) -> str:
    return "".join(map(_inline, inlines or ()))


def _inline(inline: anydoc.Inline) -> str:
    match inline.kind:
        case "text" if inline.style and inline.style.strike:
            return marks.marked(inline.text or "", marks.STRUCK)
        case "link":
            text, target = _inlines(inline.content), inline.target
            if target and target.kind == "external" and target.value != text.strip():
                return f"{text} ({target.value})"
            return text
        case "image":
            index = inline.source.asset_id if inline.source else None
            return marks.picture(inline.alt, None if index is None else index + 1)
        case "note_ref":
            return f"[^{inline.note_id}]"
        case "line_break":
            return "\n"
        case "math":
            return f"${inline.text}$"
        case "checkbox":
            return marks.checkbox(inline.checked)
    return inline.text or ""
