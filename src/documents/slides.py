"""PowerPoint's `.pptx` and `.ppt`, with remarks on what dochan leaves out of each slide."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from dochan import cfb  # type: ignore[import-untyped]
from dochan.office_binary import officeart, ppt_structure  # type: ignore[import-untyped]

from src.documents import marks
from src.documents.document import Document, Section
from src.documents.package import paragraphs, parse, related
from src.documents.via_dochan import load, losses, numbered_pictures, path_of, text_of

_SHOW_SETTINGS, _IS_HIDDEN = 1017, 4  # SlideShowSlideInfoAtom in [MS-PPT], and its flag
_LATER_PROPERTIES = 0xF122  # OfficeArtTertiaryFOPT in [MS-ODRAW]


def open_pptx(data: bytes, archive: zipfile.ZipFile) -> Document:
    paths = [path for path in archive.namelist() if re.fullmatch(r"ppt/slides/[^/]+\.xml", path)]
    return _slides(load(data), {path: list(_pptx_remarks(archive, path)) for path in paths})


def open_ppt(data: bytes) -> Document:
    document, file, name = load(data), cfb.OleFileIO(data), "PowerPoint Document"
    user = file.openstream("Current User").read() if file.exists("Current User") else b""
    found = ppt_structure.resolve_presentation(file.openstream(name).read(), user)
    slides = enumerate(found.slides if found else (), 1)
    return _slides(document, {f"{name}#slide{n}": _ppt_remarks(each.record) for n, each in slides})


def _pptx_remarks(archive: zipfile.ZipFile, path: str) -> Iterator[str]:
    if parse(archive, path).get("show") in ("0", "false"):
        yield marks.HIDDEN_SLIDE
    for part in related(archive, path, "comments").values():  # of the threaded kind
        names = {each.get("id"): each.get("name") for each in parse(archive, "ppt/authors.xml")}
        for comment in parse(archive, part).iter("{*}cm", "{*}reply"):
            mark = marks.by("comment", names.get(comment.get("authorId")))
            for body in comment.findall("{*}txBody"):
                yield marks.marked(paragraphs(body), mark)


def _ppt_remarks(slide: Any) -> list[str]:
    remarks = set()
    for record in officeart.walk_records(slide.children):
        kind = record.header.rec_type
        if kind == _SHOW_SETTINGS and int.from_bytes(record.data[10:11]) & _IS_HIDDEN:
            remarks.add(marks.HIDDEN_SLIDE)
        elif kind == _LATER_PROPERTIES and _has_strike_outs(bytes(record.data)):
            remarks.add("[Some words on this slide are struck out. Which ones is not shown.]")
    return sorted(remarks)


def _has_strike_outs(properties: bytes) -> bool:
    """The format has none, but newer PowerPoints add a zip with the shape in their own format."""
    try:
        with zipfile.ZipFile(io.BytesIO(properties)) as shape:
            parts = [shape.read(name) for name in shape.namelist() if name.endswith(".xml")]
    except zipfile.BadZipFile:
        return False
    return any(re.search(rb'strike="(sng|dbl)Strike"', part) for part in parts)


def _slides(document: Any, remarks: dict[str, list[str]]) -> Document:
    pictures = numbered_pictures(document)

    def section(index: int) -> Section:
        slide = document.sections[index]
        lines = list(remarks.get(path_of(slide), ()))
        lines.append(text_of(each for each in slide.elements if "notes" not in path_of(each)))
        if notes := text_of(each for each in slide.elements if "notes" in path_of(each)):
            lines += ["[Notes]", notes]
        text = "\n".join(filter(None, lines)) + (losses(document) if index == 0 else "")
        return Section(text, pictures=pictures)

    return Document(kind="PowerPoint", unit="slide", count=len(document.sections), section=section)
