"""RTF. anydoc ignores some control words, so each gets a sign that it does show."""

import re

from src.documents import via_anydoc
from src.documents.document import Document

# An escaped backslash is matched too, so that the word after it is not taken for a control word.
_WORDS = re.compile(rb"\\\\|\\\*\\annotation\b|\\(?:deleted0?|super|sub|headerr?|footerr?)\b ?")
_SIGNS = {
    rb"\deleted": rb"\strike ",
    rb"\deleted0": rb"\strike0 ",
    rb"\super": rb"\super ^",
    rb"\sub": rb"\sub _",
    rb"\*\annotation": rb"\footnote comment: ",
    **dict.fromkeys((rb"\header", rb"\headerr"), rb"\footnote header: "),
    **dict.fromkeys((rb"\footer", rb"\footerr"), rb"\footnote footer: "),
}


def open_rtf(data: bytes) -> Document:
    signed = _WORDS.sub(lambda word: _SIGNS.get(word[0].rstrip(), word[0]), data)
    kind = "RTF"
    if re.search(rb"\\(deleted|revised)\b", data):
        kind += " with tracked changes: deletions are struck out, insertions and authors unmarked"
    return Document.of(kind, lambda: via_anydoc.read(signed, "rtf"))
