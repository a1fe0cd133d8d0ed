"""Word's `.doc`, with the parts of dochan's reader. Whole, it accepts changes and drops numbers.

The names of the records are those of Microsoft's specification, [MS-DOC].
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from dochan import cfb  # type: ignore[import-untyped]
from dochan.model import document as model  # type: ignore[import-untyped]
from dochan.office_binary import (  # type: ignore[import-untyped]
    doc_binary,
    doc_images,
    doc_stories,
    doc_structure,
    ole_objects,
)

from src.documents import marks, numbering, via_dochan
from src.documents.document import PROTECTED, Document, Section, Unreadable

_IS_ENCRYPTED, _USES_SECOND_TABLE = 0x100, 0x200
_LISTS, _LIST_USES = 73, 74  # places in the file's index: PlfLst and PlfLfo
_FAMILIES = {1: "upper_roman", 2: "lower_roman", 3: "upper_alpha", 4: "lower_alpha"}
_FAMILIES |= {18: "decimalEnclosedCircle", 23: "bullet", 24: "ganada", 25: "chosung"}
# dochan keeps only the properties that these tables name. Only the child process imports this.
doc_binary._VALUE_SPRMS |= {0x460B: "list", 0x260A: "level", 0x4863: "deleted_by"}
doc_binary._BOOL_SPRMS |= {0x083C: "is_hidden", 0x2A53: "is_struck_twice"}


class _MarkedText(doc_binary.DocBinary):  # type: ignore[misc]
    """Keeps deleted text, and writes marks around each run."""

    authors: dict[int, str]

    def char_props(self, cp: int) -> dict[str, Any]:
        found: dict[str, Any] = super().char_props(cp)
        return found | {"deleted": False, "was_deleted": found.get("deleted")}

    def display_text(self, text: str, props: dict[str, Any]) -> str:
        text = super().display_text(text, props)
        for name, mark in {
            "is_struck_twice": marks.STRUCK,
            "is_hidden": marks.HIDDEN,
            "was_deleted": marks.by("deleted", self.authors.get(props.get("deleted_by", 0))),
            "inserted": marks.by("inserted", self.authors.get(props.get("author", 0))),
        }.items():
            if props.get(name):
                text = marks.marked(text, mark)
        return text


class _Level(NamedTuple):
    start: int
    family: str
    label: str  # a character below 9 stands for the number of that level


class _List(NamedTuple):
    levels: dict[int, _Level]
    counts: dict[int, int]  # by level, and shared by all the uses of one list
    restarts: dict[int, int]


def open_doc(data: bytes) -> Document:
    return Document(kind="Word 97-2003", section=lambda _: _read(data))


def _read(data: bytes) -> Section:
    try:
        return via_dochan.running_text(_marked(data))
    except (Unreadable, MemoryError):
        raise
    except Exception:  # dochan can often still recover the words
        words = via_dochan.running_text(via_dochan.load(data)).text
        return Section(f"[Old or damaged: numbering and tracked changes are not shown.]\n{words}")


def _marked(data: bytes) -> Any:
    file = cfb.OleFileIO(data)

    def stream(name: str) -> bytes:
        return file.openstream(name).read() if file.exists(name) else b""

    word = stream("WordDocument")
    flags = int.from_bytes(word[10:12], "little")
    if flags & _IS_ENCRYPTED:
        raise Unreadable(PROTECTED)
    table = stream("1Table" if flags & _USES_SECOND_TABLE else "0Table")
    text = _MarkedText(word, table, stream("Data"))
    if not text.valid:
        raise ValueError("not in the format of Word 97 or later")
    document = model.Document()
    stories = doc_stories.Stories(text, document)
    text.authors = dict(enumerate(stories.revision_authors))
    pictures = doc_images.DocImages(text, document)
    objects = ole_objects.DocObjects(file, text, stories.fields, document.errors)
    render = doc_structure.StructureRenderer(text, document, stories, pictures, objects).render
    body = render(*text.stories["main"])
    headers, notes = stories.extras(render)
    document.sections.append(model.Section([*headers, *body, *notes]))
    labels = dict(_labels(text))
    for paragraph in document.find_all("paragraph"):
        if label := labels.pop(via_dochan.path_of(paragraph), ""):
            paragraph.runs.insert(0, model.TextRun(f"{label} "))
    return document


def _labels(text: Any) -> Iterator[tuple[str, str]]:
    """dochan's path of each paragraph in a list, and its number or bullet."""
    lists = dict(enumerate(_lists(text), 1))
    for paragraph in text.paragraphs(0, len(text.text)):
        used, depth = lists.get(paragraph.props.get("list")), paragraph.props.get("level", 0)
        if not used or depth not in used.levels:
            continue
        levels, counts = used.levels, used.counts
        following = counts[depth] + 1 if depth in counts else levels[depth].start
        counts[depth] = used.restarts.pop(depth, following)
        for deeper in range(depth + 1, 9):
            counts.pop(deeper, None)
        numbers = {
            n: numbering.written(level.family, counts.get(n, level.start))
            for n, level in levels.items()
        }
        label = "-" if levels[depth].family == "bullet" else levels[depth].label.translate(numbers)
        yield f"WordDocument#cp{paragraph.start}", label


def _lists(text: Any) -> Iterator[_List]:
    """Each use of a list (LFO), which may replace or restart some of the list's levels."""
    if not (uses := io.BytesIO(text.blob(_LIST_USES))).getvalue():
        return
    source = io.BytesIO(text.table)
    source.seek(text._pairs[_LISTS][0])  # the levels lie past the end that the index gives
    heads = [_next(source, "<i22xBx") for _ in range(*_next(source, "<H"))]
    defined = {
        id: _List({n: _level(source) for n in range(1 if flags & 1 else 9)}, {}, {})
        for id, flags in heads
    }
    for id, overrides in [_next(uses, "<i8xB3x") for _ in range(*_next(uses, "<I"))]:
        levels, restarts = dict(defined[id].levels), {}
        uses.read(4)
        for _ in range(overrides):
            start, flags = _next(uses, "<iI")
            depth, has_start, has_level = flags & 0xF, flags & 0x10, flags & 0x20
            if has_level:
                levels[depth] = _level(uses)
            if has_start:
                restarts[depth] = levels[depth].start if has_level else start
        yield _List(levels, defined[id].counts, restarts)


def _level(source: io.BytesIO) -> _Level:
    start, family, *style_sizes = _next(source, "<iB19xBB2x")
    source.read(sum(style_sizes))
    label = source.read(2 * _next(source, "<H")[0]).decode("utf-16-le", "replace")
    return _Level(start, _FAMILIES.get(family, ""), label)


def _next(source: io.BytesIO, layout: str) -> tuple[int, ...]:
    return struct.unpack(layout, source.read(struct.calcsize(layout)))
