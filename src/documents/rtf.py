"""RTF. As for Word, what anydoc would drop or accept is first written into it as plain text."""

import re
from collections.abc import Iterator

from src.documents import marks, via_anydoc
from src.documents.document import Document

_TOKENS = re.compile(
    r"(?P<text>(?:[^\\{}]+|\\'..|\\[\\{}~_-]|\\uc?-?\d+ ?)++)"
    r"|(?:\\\*)?\\(?P<word>[a-zA-Z]+)(?P<number>-?\d+)? ?|\\?.",
    re.DOTALL,
)
# Groups whose text is data, and would be spoilt by a mark.
_DATA = {"pict", "objdata", "fldinst", "formfield", "sp", "bkmkstart"}
_STYLES = {"sub": marks.LOWERED, "super": marks.RAISED, "v": marks.HIDDEN}
_CHANGES = {"deleted": ("deleted", "revauthdel"), "revised": ("inserted", "revauth")}
_RESETS = {"nosupersub": ("sub", "super"), "plain": (*_STYLES, *_CHANGES)}
_MARGINS = re.compile(r"(header|footer)r?")


def open_rtf(data: bytes) -> Document:
    # As Latin-1, each byte is one character and comes back unchanged.
    return Document(
        kind="RTF",
        section=lambda _: via_anydoc.read(
            "".join(_marked(data.decode("latin-1"))).encode("latin-1"), "rtf"
        ),
    )


def _marked(source: str) -> Iterator[str]:
    table = re.search(r"\\revtbl\s*((?:\{[^{}]*\}\s*)*)", source)
    authors = dict(enumerate(re.findall(r"\{([^{}]*?);?\}", table[1] if table else "")))
    groups: list[dict[str, int]] = [{}]  # for each open one, the control words in force
    commenter = ""
    # Each list item's label is also written out, and anydoc's own count loses Korean ones.
    ignored = ("listtext", "ls") if r"\listtext" in source else ()
    for token in _TOKENS.finditer(source):
        shown, word, state = token[0], token["word"] or "", groups[-1]
        if shown == "{":
            groups.append(dict(state))
        elif shown == "}" and len(groups) > 1:
            groups.pop()
        elif token["text"] and "atnauthor" in state:
            commenter = shown.strip()
        elif token["text"] and state.keys().isdisjoint(_DATA):
            for mark in _marks(state, authors):
                shown = marks.marked(shown, mark)
        elif word in ignored:
            shown = "{}"  # which still ends the word before it
        elif word == "annotation":
            shown = rf"\footnote comment by {commenter or 'someone'}: "
        elif margin := _MARGINS.fullmatch(word):
            shown = rf"\footnote {margin[1]}: "
        elif word in _RESETS:
            state |= dict.fromkeys(_RESETS[word], 0)
        elif word in (*_DATA, *_STYLES, *_CHANGES, "revauth", "revauthdel", "atnauthor"):
            state[word] = int(token["number"] or 1)
            shown = r"\v0 " if word == "v" else shown
        yield shown


def _marks(state: dict[str, int], authors: dict[int, str]) -> Iterator[marks.Mark]:
    yield from (mark for word, mark in _STYLES.items() if state.get(word))
    for word, (what, author) in _CHANGES.items():
        if state.get(word):
            yield marks.by(what, authors.get(state.get(author, 0)))
