"""Finds what would make a file reach the network, or run a program, as soon as it is opened.

The model's files can hold anything that it has read, and an address can carry that away. A link
that has to be clicked is left alone.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from src.documents.document import Unreadable
from src.sandbox import spreadsheet_text
from src.sandbox.page_callouts import REMOTE, SCRIPT, in_page

MAX_UNPACKED = 400 << 20
_MAX_DEPTH = 3
# Formats that can call out, and that are not looked into.
_UNCHECKED = re.compile(
    r"\.(doc|dot|xl[st]|xlsb|xlam?|xll|ppt|pps|rtf|f?od[tspg]|hwp|slk|dif|iqy|dqy|odc|mht(ml)?|eml"
    r"|msg|url|lnk|scf|webloc|library-ms|hta|chm|svgz|tar|t?gz|bz2|xz)$"
)
_OFFICE = re.compile(r"\.(xl[st][xm]|do[ct][xm]|p(pt|ot|ps)[xm])$")
_MARKUP = re.compile(r"\.([xs]?html?|svg|xml|md|markdown)$")

_ACTIVE_PART = re.compile(r"vbaproject|activex|macrosheet|connections\.xml|querytable|webextension")
# Strings, and the names of sheets and columns. The group keeps the start of an address.
_QUOTED = re.compile(rf"""(?i)"[^"]*"|'({REMOTE})?[^']*'|\[({REMOTE})?(?:'.|[^\]['])*\]""")
_CALLING_FORMULA = re.compile(
    r"(?i)(?<![a-z0-9])(WEBSERVICE|IMAGE|RTD|DDE|CALL|EXEC|EVALUATE|REGISTER(\.ID)?"
    r"|IMPORT(XML|HTML|DATA|FEED|RANGE|TEXT|CSV))\s*\(|\||" + REMOTE
)
_FORMULA_TAGS = (
    *("f", "formula", "formula1", "formula2", "definedName"),
    *("calculatedColumnFormula", "totalsRowFormula"),
)
_PICTURE_TAGS = ("imagedata", "fill", "stroke", "image")
_OTHER_TAGS = (
    *("Relationship", "ddeLink", "oleLink", "altChunk", "fldChar", "instrText", "fldSimple"),
    *_PICTURE_TAGS,
    *("row", "si", "p"),  # only to be cleared, which bounds the memory
)
_CALLING_FIELD = re.compile(
    r"(?i)^\s*(DDE(AUTO)?|INCLUDE(PICTURE|TEXT)?|IMPORT|LINK|DATABASE|RD)\b"
)
_CALLING_ACTIONS = {"/JavaScript", "/Launch", "/SubmitForm", "/ImportData", "/GoToR", "/GoToE"}


def find(name: str, data: bytes) -> str:
    """What the file has that calls out, in a few words. Empty if nothing.

    `SCRIPT` is the answer only if there is nothing worse.
    """
    found = ""
    for found in _Search().within(name, data, 0):
        if found != SCRIPT:
            break
    return found


class _Search:
    def __init__(self) -> None:
        self._room = MAX_UNPACKED

    def within(self, name: str, data: bytes, depth: int) -> Iterator[str]:
        name = name.lower().rstrip(". ")
        if _UNCHECKED.search(name):
            yield f"a format that cannot be checked ({name.rpartition('.')[2]})"
        elif data.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(data)):
            yield from self._in_archive(data, depth)
        elif _OFFICE.search(name):
            raise Unreadable("is not the Office file that its name says. Was it saved and closed?")
        elif name.endswith(".pdf") or data.startswith(b"%PDF-"):
            yield from _in_pdf(data)
        elif _MARKUP.search(name):
            yield from in_page(name, data)
        elif spreadsheet_text.is_table(name) and spreadsheet_text.disarm_file(data)[1]:
            yield f"cells that would run as formulas, in {name}"

    def _in_archive(self, data: bytes, depth: int) -> Iterator[str]:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            self._room -= sum(entry.file_size for entry in archive.infolist())
            if self._room < 0 or depth >= _MAX_DEPTH:
                raise Unreadable("unpacks to more than can be checked.")
            is_office = "[content_types].xml" in map(str.lower, archive.namelist())
            for entry in archive.infolist():
                name, part = entry.filename.lower(), archive.read(entry)
                # Office finds a part through its relationships, whatever its name.
                is_xml = part[:200].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith(b"<")
                if is_office and _ACTIVE_PART.search(name):
                    yield "a macro or a data connection"
                elif is_office and is_xml and not name.endswith((".svg", ".htm", ".html")):
                    yield from _in_office_part(part)
                elif part:
                    yield from self.within(name, part, depth + 1)


def _in_office_part(part: bytes) -> Iterator[str]:
    from lxml import etree  # type: ignore[import-untyped]

    fields: list[str] = []  # Word's, each written in as many runs as it likes, and nested
    tags = [f"{{*}}{tag}" for tag in (*_FORMULA_TAGS, *_OTHER_TAGS)]
    for _, element in etree.iterparse(io.BytesIO(part), tag=tags, resolve_entities="internal"):
        tag = element.tag.rpartition("}")[2]
        attributes = {key.rpartition("}")[2]: value for key, value in element.attrib.items()}
        if tag == "Relationship":
            yield from _in_relationship(attributes)
        elif tag in ("ddeLink", "oleLink", "altChunk"):
            yield "a link to another program or document"
        elif tag in _FORMULA_TAGS:
            if found := _CALLING_FORMULA.search(_QUOTED.sub(r"\1\2", element.text or "")):
                yield "a DDE link" if found[0] == "|" else f"a formula with {found[0][:40]}"
        elif tag == "fldChar" and attributes.get("fldCharType") == "begin":
            if fields and not fields[-1].strip():
                yield "a field whose kind another field decides"
            fields.append("")
        elif tag == "fldChar" and attributes.get("fldCharType") == "end":
            yield from _in_field(fields.pop() if fields else "")
        elif tag == "instrText":
            fields[-1:] = ["".join(fields[-1:]) + (element.text or "")]
        elif tag == "fldSimple":
            yield from _in_field(attributes.get("instr", ""))
        elif tag in _PICTURE_TAGS and any(
            re.match(REMOTE, attributes.get(key, "").strip().lower()) for key in ("src", "href")
        ):
            yield "a remote picture"
        element.clear()
    for unclosed in fields:
        yield from _in_field(unclosed)


def _in_relationship(attributes: dict[str, str]) -> Iterator[str]:
    kind, target = attributes.get("Type", "").rpartition("/")[2], attributes.get("Target", "")
    is_external = attributes.get("TargetMode", "").lower() == "external"
    if kind != "hyperlink" and (is_external or re.match(REMOTE, target.lower())):
        yield f"a link to an outside {'picture' if kind == 'image' else 'file'}"
    elif re.search("(?i)^(connections|queryTable|vbaProject|control$)|macrosheet", kind):
        yield "a macro or a data connection"


def _in_field(instruction: str) -> Iterator[str]:
    if found := _CALLING_FIELD.match(instruction):
        yield f"a {found[1].upper()} field"


def _in_pdf(data: bytes) -> Iterator[str]:
    from pypdf import PdfReader
    from pypdf.generic import IndirectObject

    seen = set()
    pending: list[tuple[Any, bool]] = [(PdfReader(io.BytesIO(data)).trailer, False)]
    while pending:
        node, is_automatic = pending.pop()
        if isinstance(node, IndirectObject):
            if (node.idnum, is_automatic) not in seen:
                seen.add((node.idnum, is_automatic))
                pending.append((node.get_object(), is_automatic))
        elif isinstance(node, list):
            pending += [(each, is_automatic) for each in node]
        elif isinstance(node, dict):
            action = str(node["/S"]) if "/S" in node else ""
            if action in _CALLING_ACTIONS or (action == "/URI" and is_automatic):
                yield f"a {action[1:]} action"
            if "/XFA" in node or ("/FS" in node and node["/FS"] == "/URL"):
                yield "content that is loaded from elsewhere"
            # An action's destination leads to a page, whose own links still need a click.
            is_automatic = is_automatic and node.get("/Type") != "/Page"
            pending += [(v, is_automatic or k in ("/OpenAction", "/AA")) for k, v in node.items()]
