"""Text as people save and type it, and long text made short."""

import re

_DOUBLE, _SINGLE = '"“”', "'‘’"  # noqa: RUF001
QUOTES = _DOUBLE + _SINGLE
QUOTED = rf"[{_DOUBLE}][^{_DOUBLE}]*[{_DOUBLE}]|[{_SINGLE}][^{_SINGLE}]*[{_SINGLE}]"
SWITCHES = {
    **dict.fromkeys(("on", "true", "yes", "1"), True),
    **dict.fromkeys(("off", "false", "no", "0"), False),
}
# In order, after any BOM. Unguided, a short CP949 line such as "회의는 3시" is misread.
# Nearly any bytes are valid Windows-1252, so with that here, damaged Korean would pass for it.
_ENCODINGS = ["utf-8", "cp949"]


def decode(data: bytes) -> str:
    """Raises `ValueError` for what is not whole text in an encoding that people use here."""
    from bs4.dammit import UnicodeDammit

    found = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text, marked = found.unicode_markup or "", found.detector.sniffed_encoding
    is_expected = found.original_encoding in ([marked] if marked else _ENCODINGS)
    is_damaged = found.contains_replacement_characters or text.count("\0") * 50 > len(text)
    if text and (is_damaged or not is_expected):
        raise ValueError("not intact text in UTF-8, CP949 or UTF-16 with a byte order mark")
    return text


def unquoted(text: str) -> str:
    """Without quotes that enclose the whole text."""
    text = text.strip()
    return text[1:-1].strip() if re.fullmatch(QUOTED, text) else text


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, and how much is missing between them."""
    if len(text) <= limit:
        return text
    keep = max(0, limit - 40)
    tail = keep // 4
    gap = f"\n[... {len(text) - keep} characters cut ...]\n"
    return text[: keep - tail] + gap + text[len(text) - tail :]
