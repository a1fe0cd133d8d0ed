"""Text as people save and type it, and long text made short."""

import re

_DOUBLE, _SINGLE = '"“”', "'‘’"  # noqa: RUF001
QUOTES = _DOUBLE + _SINGLE
QUOTED = rf"[{_DOUBLE}][^{_DOUBLE}]*[{_DOUBLE}]|[{_SINGLE}][^{_SINGLE}]*[{_SINGLE}]"
SWITCHES = {
    **dict.fromkeys(("on", "true", "yes", "1"), True),
    **dict.fromkeys(("off", "false", "no", "0"), False),
}
# Tried in order, after any BOM and before a guess, which misreads short or repetitive Korean.
# EUC-KR is the strict core of CP949, in which a Windows apostrophe and an s would pass for Hangul.
_LIKELY = ["utf-8", "euc_kr"]
_COMMON = re.compile(r"utf|cp(932|949|125[12])|shift_jis|euc_|gb|big5")
_TWO_BYTE = ["cp949", "gb18030", "euc_jis_2004", "big5hkscs"]
_KOREAN_ODDS = 3  # most users write Korean, so another language must be this much more likely
_TOO_FEW_BYTES = 10  # to tell languages apart


def decode(data: bytes) -> str:
    """Raises `ValueError` for what is not whole text in a common encoding."""
    return decode_with_encoding(data)[0]


def decode_with_encoding(data: bytes) -> tuple[str, str]:
    """The text, and the encoding under a name that `open` takes."""
    from bs4.dammit import UnicodeDammit
    from chardet.registry import REGISTRY

    rare = [each for each in REGISTRY.values() if not _COMMON.match(each.name)]
    excluded = [name for each in rare for name in (each.name, *each.aliases)]
    found = UnicodeDammit(data, user_encodings=_LIKELY, exclude_encodings=excluded)
    text, encoding = found.unicode_markup or "", found.original_encoding or "utf-8"
    marked = found.detector.sniffed_encoding
    is_damaged = found.contains_replacement_characters or text.count("\0") * 50 > len(text)
    if text and (is_damaged or marked not in (None, encoding)):
        raise ValueError("not intact text in a common encoding")
    if encoding == "euc_kr":
        encoding = _likeliest_two_byte(data)
        text = data.decode(encoding)
    return text, encoding


def _likeliest_two_byte(data: bytes) -> str:
    """Chinese and Japanese text is often valid as EUC-KR too."""
    import chardet

    # Each word once: a table's digits and repeated labels would drown the evidence.
    words = dict.fromkeys(re.findall(rb"(?:[\x80-\xff].)+", data))
    if sum(map(len, words)) < _TOO_FEW_BYTES:
        return "cp949"
    guesses = chardet.detect_all(
        b" ".join(words),
        ignore_threshold=True,
        compat_names=False,
        include_encodings=_TWO_BYTE,
        no_match_encoding="cp949",
    )
    odds = {"cp949": 0.0} | {str(each["encoding"]): each["confidence"] for each in guesses}
    odds["cp949"] *= _KOREAN_ODDS
    return max(odds, key=odds.__getitem__)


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
