"""Bytes to text, and long text to short."""

# Unguided, a short CP949 line such as "회의는 3시" is taken for another encoding.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp949", "cp1252"]


def decode(data: bytes) -> str:
    """Raises `ValueError` for what is not text in one of `ENCODINGS`."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS).best()
    if match is None:
        raise ValueError("not text in UTF-8, UTF-16, CP949 or Windows-1252")
    return str(match)


def shorten(text: str, limit: int) -> str:
    """At most `limit` characters: the start and the end, and how much is missing between them."""
    if len(text) <= limit:
        return text
    keep = max(0, limit - 40)
    tail = keep // 4
    gap = f"\n[... {len(text) - keep} characters cut ...]\n"
    return text[: keep - tail] + gap + text[len(text) - tail :]
