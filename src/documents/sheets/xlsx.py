"""What calamine does not report of an xlsx sheet. Cells are matched, since parsing them is slow."""

import functools
import html
import re
import zipfile
from collections.abc import Iterator
from typing import Any

from src.documents import marks
from src.documents.package import attribute, paragraphs, parse, related
from src.documents.sheets.sheet import Place, Sheet, column_of

_BOOK = "xl/workbook.xml"
_column = functools.cache(column_of)
# The formats that a file names only by number. The others are dates, or follow the locale.
_BUILT_IN = {"1": "0", "2": "0.00", "3": "#,##0", "4": "#,##0.00", "9": "0%", "10": "0.00%"}
_BUILT_IN |= {"11": "0.00E+00", "12": "# ?/?", "13": "# ??/??", "17": "mmm-yy", "20": "h:mm"}
_BUILT_IN |= {"21": "h:mm:ss", "45": "mm:ss"}
_BUILT_IN |= dict.fromkeys(("5", "6", "37", "38", "41", "42"), "#,##0;(#,##0)")
_BUILT_IN |= dict.fromkeys(("7", "8", "39", "40", "43", "44"), "#,##0.00;(#,##0.00)")
_UNSAVED_FORMULA = re.compile(
    rb"<f\b[^<>]*?(?:/>|>([^<]*)</f>)\s*(?:<v\s*/>|<v>(0)?</v>)?\s*</c>", re.ASCII
)
_RICH = re.compile(rb"[<:](strike|vertAlign)\b")
_SHARED_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*\bt="s")[^>]*?\br="(\w+)"[^>]*><(?:\w+:)?v>(\d+)')
_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) ([^>]*\bhidden="[1t][^>]*)>')


class XlsxDetails:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        book, paths = parse(archive, _BOOK), related(archive, _BOOK, "worksheet")
        self._paths = {s.get("name"): paths.get(attribute(s, "id")) for s in book.iter("{*}sheet")}
        self._recalculates = attribute(book.find("{*}calcPr"), "fullCalcOnLoad") in ("1", "true")

    def add(self, name: str, sheet: Sheet) -> None:
        if (path := self._paths.get(name)) not in self._archive.namelist():
            return
        assert path
        xml = self._archive.read(path)
        _add_hidden(sheet, xml)
        if count := _show_unsaved_formulas(sheet, xml, self._recalculates):
            sheet.notes.append(f"Formulas saved without a result are shown as written ({count:,})")
        self._add_styles(sheet, xml)
        self._add_rich_texts(sheet, path, xml)
        sheet.comments += sorted(self._comments(path), key=lambda comment: comment[0])
        for drawing in self._parts(path, "drawing"):
            sheet.notes += [f"Text box: {t}" for s in drawing.iter("{*}sp") if (t := paragraphs(s))]
            if count := len(list(drawing.iter("{*}graphicFrame"))):
                sheet.notes.append(f"Charts are not shown ({count})")
        for drawing in related(self._archive, path, "drawing").values():
            for picture in related(self._archive, drawing, "image").values():
                is_held = picture in self._archive.namelist()
                sheet.pictures.append(self._archive.read(picture) if is_held else b"")
                sheet.notes.append(marks.picture("", len(sheet.pictures)).strip("[]"))

    def _parts(self, path: str, kind: str) -> list[Any]:
        return [parse(self._archive, each) for each in related(self._archive, path, kind).values()]

    @functools.cached_property
    def _styles(self) -> dict[bytes, tuple[str, bool]]:
        """By number, those that have a number format or are struck out."""
        found = {}
        for root in self._parts(_BOOK, "styles"):
            own = root.iterfind("{*}numFmts/{*}numFmt")
            codes = _BUILT_IN | {each.get("numFmtId"): each.get("formatCode") for each in own}
            fonts = root.iterfind("{*}fonts/{*}font")
            struck = {str(number) for number, font in enumerate(fonts) if _is_struck(font)}
            for number, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
                code = codes.get(style.get("numFmtId")) or ""
                code = "" if code.lower() == "general" else code
                if code or style.get("fontId") in struck:
                    found[b"%d" % number] = code, style.get("fontId") in struck
        return found

    def _add_styles(self, sheet: Sheet, xml: bytes) -> None:
        cell = rb'<(?:\w+:)?c (?=[^>]*\bs="(\d+)")[^>]*?\br="([A-Z]+)(\d+)"[^>/]*>'
        for match in re.finditer(cell, xml) if self._styles else ():
            if style := self._styles.get(match[1]):
                place = int(match[3]) - 1, _column(match[2].decode())
                sheet.set_format(*place, style[0])
                if style[1]:
                    sheet.struck.add(place)

    @functools.cached_property
    def _rich_texts(self) -> dict[bytes, str]:
        """By number, the shared texts of which a part is struck out or raised."""
        found: dict[bytes, str] = {}
        for path in related(self._archive, _BOOK, "sharedStrings").values():
            if path in self._archive.namelist() and _RICH.search(self._archive.read(path)):
                texts = enumerate(map(_rich_text, parse(self._archive, path).iter("{*}si")))
                found |= {b"%d" % number: text for number, text in texts if text}
        return found

    def _add_rich_texts(self, sheet: Sheet, path: str, xml: bytes) -> None:
        shared = _SHARED_CELL.findall(xml) if self._rich_texts else []
        texts = [(name.decode(), self._rich_texts.get(number)) for name, number in shared]
        if (b"strike" in xml or b"vertAlign" in xml) and _RICH.search(xml):
            inline = parse(self._archive, path).iter("{*}is")
            texts += [(each.getparent().get("r", ""), _rich_text(each)) for each in inline]
        for name, text in texts:
            if text and (place := _place(name)):
                sheet.displayed[place] = text

    def _comments(self, path: str) -> Iterator[tuple[Place, str]]:
        people = self._parts(_BOOK, "person")
        names = {person.get("id"): person.get("displayName") for root in people for person in root}
        threads = self._parts(path, "threadedComment")
        found = [
            (each.get("ref"), names.get(each.get("personId")), each.findtext("{*}text", ""))
            for root in threads
            for each in root.iter("{*}threadedComment")
        ]
        threaded = {reference for reference, _, _ in found}  # each has a copy for old readers
        for root in self._parts(path, "comments"):
            authors = {str(n): each.text for n, each in enumerate(root.iter("{*}author"))}
            found += [
                (each.get("ref"), authors.get(each.get("authorId")), "".join(each.itertext()))
                for each in root.iter("{*}comment")
                if each.get("ref") not in threaded
            ]
        for reference, author, text in found:
            if place := _place(reference or ""):
                yield place, marks.marked(" ".join(text.split()), marks.by("comment", author))


def _place(name: str) -> Place | None:
    match = re.match(r"([A-Z]+)(\d+)", name)
    return (int(match[2]) - 1, _column(match[1])) if match else None


def _is_struck(font: Any) -> bool:
    strike = None if font is None else font.find("{*}strike")
    return strike is not None and strike.get("val") not in ("0", "false")


def _rich_text(item: Any) -> str:
    return marks.joined("".join(map(_rich_run, item.findall("{*}r"))))


def _rich_run(run: Any) -> str:
    text = str(run.findtext("{*}t", ""))
    if attribute(run.find("{*}rPr/{*}vertAlign"), "val") == "superscript":
        text = marks.marked(text, marks.RAISED)
    return marks.marked(text, marks.STRUCK) if _is_struck(run.find("{*}rPr")) else text


def _add_hidden(sheet: Sheet, xml: bytes) -> None:
    for kind, attributes in _HIDDEN.findall(xml) if b"hidden=" in xml else ():
        numbers = {key: int(n) for key, n in re.findall(rb'\b(r|min|max)="(\d{1,7})"', attributes)}
        if kind == b"col":
            sheet.hidden_columns += range(numbers[b"min"] - 1, min(numbers[b"max"], 16_384))
        elif b"r" in numbers:
            sheet.hidden_rows.append(numbers[b"r"] - 1)


def _show_unsaved_formulas(sheet: Sheet, xml: bytes, recalculates: bool) -> int:
    """Scripts write formulas without results, and those cells would pass for empty."""
    count = 0
    # XlsxWriter stores 0 as every result, and asks Excel to calculate on opening.
    only_zeros = recalculates and not re.search(rb"</f><v>(?!0?<)", xml)
    for formula in _UNSAVED_FORMULA.finditer(xml) if b"<f" in xml else ():
        if formula[2] and not only_zeros:
            continue
        tag = xml[xml.rfind(b"<c", 0, formula.start()) : formula.start()]
        place = re.search(rb'\br="([A-Z]{1,3})(\d{1,7})"', tag)
        if not place or b't="str"' in tag:  # the result is there, and is an empty string
            continue
        column = _column(place[1].decode())
        sheet.rows.extend([] for _ in range(int(place[2]) - len(sheet.rows)))
        row = sheet.rows[int(place[2]) - 1]
        row.extend([None] * (column + 1 - len(row)))
        row[column] = "=" + html.unescape((formula[1] or b"(filled formula)").decode())
        count += 1
    return count
