"""Word's `.docx`. What anydoc would drop or accept is first written into the XML as plain text."""

import zipfile
from typing import Any

from msgspec.structs import replace

from src.documents import marks, via_anydoc
from src.documents.document import Document, Section
from src.documents.numbering import LETTERS, tags
from src.documents.package import attribute, margins, paragraphs, parse, related, rewritten, tag

_CHANGES = {"ins": "inserted", "moveTo": "moved here", "del": "deleted", "moveFrom": "moved away"}
_POSITIONS = {"superscript": marks.RAISED, "subscript": marks.LOWERED}
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


def open_docx(archive: zipfile.ZipFile) -> Document:
    return Document(kind="Word", section=lambda _: _read(archive))


def _read(archive: zipfile.ZipFile) -> Section:
    main = next(iter(related(archive, "", "officeDocument").values()))

    def parts(kind: str) -> dict[str, Any]:
        return {path: parse(archive, path) for path in related(archive, main, kind).values()}

    comments = {
        attribute(comment, "id"): marks.marked(
            paragraphs(comment), marks.by("comment", attribute(comment, "author"))
        )
        for root in parts("comments").values()
        for comment in root
    }
    styles = {
        attribute(style, "styleId"): _marks(style.find("{*}rPr"))
        for root in parts("styles").values()
        for style in root.iter("{*}style")
    }
    roots = {main: parse(archive, main)} | parts("footnotes") | parts("endnotes")
    for root in roots.values():
        _show_formatting(root, styles)
        _show_check_boxes(root)
        _with_changes_shown(root)
        for reference in list(root.iter("{*}commentReference")):
            run = reference.getparent()
            run.addnext(_run(run, comments.pop(attribute(reference, "id"), "")))
    roots |= {path: _with_numbers_tagged(root) for path, root in parts("numbering").items()}
    body = via_anydoc.read(rewritten(archive, roots), "docx")
    edges = margins(lambda kind: map(_with_changes_shown, parts(kind).values()))
    texts = [body.text, *comments.values(), *edges]
    return replace(body, text="\n".join(filter(None, texts)))


def _with_numbers_tagged(numbering: Any) -> Any:
    for level in numbering.iter("{*}lvl"):
        if (family := attribute(level.find("{*}numFmt"), "val")) in LETTERS:
            number = f"%{int(attribute(level, 'ilvl') or 0) + 1}"
            for label in level.getparent().iter("{*}lvlText"):
                for key, text in label.items():
                    label.set(key, text.replace(number, number.join(tags(family))))
    return numbering


def _marks(properties: Any) -> list[marks.Mark]:
    if properties is None:
        return []
    position = _POSITIONS.get(attribute(properties.find("{*}vertAlign"), "val"))
    is_hidden = _is_on(properties.find("{*}vanish"))
    return [mark for mark in (position, marks.HIDDEN if is_hidden else None) if mark]


def _is_on(switch: Any) -> bool:
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def _show_check_boxes(root: Any) -> None:
    """Those of old forms. The newer kind is a character of the text."""
    for box in root.findall(".//{*}r/{*}fldChar/{*}ffData/{*}checkBox"):
        state = next(iter([*box.findall("{*}checked"), *box.findall("{*}default")]), None)
        run = next(box.iterancestors("{*}r"))
        run.addprevious(_run(run, marks.checkbox(_is_on(state))))


def _show_formatting(root: Any, styles: dict[str, list[marks.Mark]]) -> None:
    for properties in root.iterfind(".//{*}r/{*}rPr"):
        style = attribute(properties.find("{*}rStyle"), "val")
        for mark in _marks(properties) or styles.get(style, []):
            for text in properties.itersiblings("{*}t", "{*}delText"):
                text.text = marks.marked(text.text or "", mark)


def _with_changes_shown(root: Any) -> Any:
    """Each change becomes ordinary text between marks. The innermost go first."""
    for change in reversed(list(root.iter(*(f"{{*}}{name}" for name in _CHANGES)))):
        for text in change.iter("{*}delText"):
            text.tag = text.tag.replace("delText", "t")
        # An empty one marks a paragraph's end or a row, whose text has a change of its own.
        content = list(change)
        if any(text.text for text in change.iter("{*}t")):
            opening, closing = marks.by(_CHANGES[tag(change)], attribute(change, "author"))
            content = [_run(change, opening), *content, _run(change, closing)]
        for node in content:
            change.addprevious(node)
        change.getparent().remove(change)
    return root


def _run(neighbour: Any, text: str) -> Any:
    namespace = neighbour.tag.removesuffix(tag(neighbour))
    run = neighbour.makeelement(f"{namespace}r")
    run.append(neighbour.makeelement(f"{namespace}t", _KEEP_SPACES))
    run[0].text = text
    return run
