"""Bytes to text, and long text to short."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

# Unguided, a short CP949 line such as "회의는 3시" is taken for another encoding. Almost any bytes
# are valid UTF-16, so without a BOM it is a candidate only where zero bytes are common.
_NARROW = ["utf_8", "utf_16", "cp949", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be"]


def decode(data: bytes) -> str:
    """Raises `ValueError` for what is not text in UTF-8, UTF-16, CP949 or Windows-1252."""
    from charset_normalizer import from_bytes

    # Keys, code and coloured logs look like noise to the library, which by default refuses them.
    candidates, noise = (_WIDE, 0.5) if data.count(0) * 50 > len(data) else (_NARROW, 100)
    matches = from_bytes(data, cp_isolation=candidates, threshold=noise, preemptive_behaviour=False)
    if not matches:
        raise ValueError("not text in UTF-8, UTF-16, CP949 or Windows-1252")
    return str(min(matches, key=_rank))


def _rank(match: "CharsetMatch") -> tuple[bool, float, bool]:
    """Valid UTF-8 is no accident. The library judges by samples, which may be ASCII and so tie."""
    return "utf_8" not in match.could_be_from_charset, match.chaos, match.encoding == "cp1252"


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, and how much is missing between them."""
    if len(text) <= limit:
        return text
    keep = max(0, limit - 40)
    tail = keep // 4
    gap = f"\n[... {len(text) - keep} characters cut ...]\n"
    return text[: keep - tail] + gap + text[len(text) - tail :]
