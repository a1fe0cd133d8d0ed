"""A PDF page's text, with what only its geometry tells: struck-out words and raised digits."""

import ctypes
import re
from collections.abc import Iterator
from typing import Any

from pypdfium2 import raw  # type: ignore[import-untyped]

from src.documents import marks

Box = tuple[float, float, float, float]  # left, bottom, right, top
_MAX_LINE_WIDTH = 3  # points
_SURROGATES = re.compile(r"[\ud800-\udbff][\udc00-\udfff]|[\ud800-\udfff]")


def page_text(page: Any, paths: list[Any]) -> tuple[str, bool]:
    """The text, and whether each of a reviewer's strike-outs found its place in it."""
    letters = page.get_textpage()
    text = _aligned_text(letters)
    spans = [(span, marks.RAISED) for span in _raised(letters, text)]
    lines = [box for box in map(page_bounds, paths) if _is_line(box)]
    strike_outs = list(_strike_outs(page))
    spans += [(span, marks.STRUCK) for span in _struck(letters, [*lines, *strike_outs])]
    if spans:
        pieces = list(text)
        for span, (opening, closing) in spans:
            pieces[span[0]] = opening + pieces[span[0]]
            pieces[span[-1]] += closing
        text = marks.joined("".join(pieces))
    # PDFium marks the hyphen at the end of a line with \x02 or \ufffe.
    text = re.sub("[\x02\ufffe]", "-", text.replace("\0", "").replace("\r\n", "\n"))
    return text, all(_struck(letters, [line]) for line in strike_outs)


def _aligned_text(letters: Any) -> str:
    """One character for each of PDFium's positions, with NUL where the text has none.

    PDFium counts an emoji or a mathematical letter twice, and also counts the control codes and
    unmapped shapes that it leaves out of the text.
    """
    text, count = str(letters.get_text_range()), letters.count_chars()
    if len(text) == count:
        return text
    text = "".join(
        chr(raw.FPDFText_GetUnicode(letters, index) or 0xFFFE)
        if raw.FPDFText_GetTextIndexFromCharIndex(letters, index) >= 0
        else "\0"
        for index in range(count)
    )

    def paired(halves: re.Match[str]) -> str:
        whole = halves[0].encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
        return whole.ljust(len(halves[0]), "\0")

    return _SURROGATES.sub(paired, text)


def page_bounds(item: Any) -> Box:
    """An object inside a form has its bounds in that form's own coordinates."""
    box: Box = item.get_bounds()
    while item := item.container:
        box = item.get_matrix().on_rect(*box)
    return box


def _is_line(box: Box) -> bool:
    return box[3] - box[1] <= _MAX_LINE_WIDTH < box[2] - box[0]


def _strike_outs(page: Any) -> Iterator[Box]:
    """The lines that a reviewer's tool draws."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation, quad = raw.FPDFPage_GetAnnot(page, index), raw.FS_QUADPOINTSF()
        if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_STRIKEOUT:
            for number in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
                raw.FPDFAnnot_GetAttachmentPoints(annotation, number, quad)
                middle = (quad.y1 + quad.y3) / 2
                yield min(quad.x1, quad.x2), middle, max(quad.x1, quad.x2), middle
        raw.FPDFPage_CloseAnnot(annotation)


def _struck(letters: Any, lines: list[Box]) -> list[range]:
    """A line strikes out the letters whose middle it crosses, if it begins and ends with them."""
    found: dict[int, range] = {}
    for left, bottom, right, top in lines:
        height = (bottom + top) / 2
        first = letters.get_index(left + 2, height, 8, 0.1)
        last = letters.get_index(right - 2, height, 8, 0.1)
        if first is None or last is None or not 0 <= last - first < 500:
            continue
        span = range(first, last + 1)
        while len(span) > 1 and _middle(letters, span[0]) < left:
            span = span[1:]
        while len(span) > 1 and _middle(letters, span[-1]) > right:
            span = span[:-1]
        _, low, _, high = letters.get_charbox(span[0], loose=True)
        if 0.25 < (height - _baseline(letters, span[0])) / max(high - low, 0.1) + 0.1 < 0.6:
            found[span[0]] = span  # once, also under a double line
    return list(found.values())


def _raised(letters: Any, text: str) -> Iterator[range]:
    """The digits after a word or a number that are a footnote's mark or a power."""
    for number in re.finditer(r"[\w%)\0][\d,.]*\d", text):
        first, last = number.start(), number.end() - 1
        baseline = _baseline(letters, first)
        if _baseline(letters, last) - baseline > 1.5 and not raw.FPDFText_GetCharAngle(
            letters, first
        ):
            start = next(
                i for i in range(first, last + 1) if _baseline(letters, i) - baseline > 1.5
            )
            yield range(start, last + 1)


def _middle(letters: Any, index: int) -> float:
    left, _, right, _ = letters.get_charbox(index)
    return float(left + right) / 2


def _baseline(letters: Any, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetCharOrigin(letters, index, x, y)
    return y.value
