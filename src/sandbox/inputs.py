"""Which of a conversation's files a piece of code gets, and under which names."""

import ast
import itertools
import re
import unicodedata
from collections.abc import Sequence
from pathlib import PurePosixPath

from src.core.files import Attachment

# Files that neither the question nor the code names are fetched up to here, newest first.
UNNAMED_BYTES = 25 << 20
UNNAMED_FILES = 20
MAX_BYTES = 260 << 20  # all of one run: a full message of the largest files


def by_name(listed: Sequence[Attachment]) -> dict[str, Attachment]:
    """Newest first. Of namesakes the newest keeps its name, and the next is `name (2).ext`."""
    named: dict[str, Attachment] = {}
    taken = {"out"}
    for file in reversed(listed):
        # macOS stores Hangul decomposed, and models write it composed.
        plain = re.sub(r"[/\x00]|^\.*$", "_", unicodedata.normalize("NFC", file.name))
        path = PurePosixPath(plain.encode(errors="replace")[-240:].decode(errors="ignore"))
        numbered = (f"{path.stem} ({n}){path.suffix}" for n in itertools.count(2))
        name = next(n for n in itertools.chain([path.name], numbered) if n.casefold() not in taken)
        taken.add(name.casefold())
        named[name] = file
    return named


def choose(named: dict[str, Attachment], asked: Sequence[Attachment], code: str) -> list[str]:
    """A long thread's files could take longer to fetch than any job, so not always all of them."""
    first = [name for name in named if name in code]
    first += [name for name, file in named.items() if file in asked and name not in first]
    others = [name for name in named if name not in first]
    others = _fitting(others, named, UNNAMED_BYTES)[:UNNAMED_FILES]
    return _fitting(first + others, named, MAX_BYTES)


def read_as_text(code: str, names: Sequence[str]) -> list[str]:
    """The files that the code may pass to `read_text`: all, unless it spells their names out."""
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []
    uses = sum(isinstance(node, ast.Name) and node.id == "read_text" for node in nodes)
    spelled = []
    for node in nodes:
        match node:
            case ast.Call(func=ast.Name(id="read_text"), args=[ast.Constant(value=str(name))]):
                spelled.append(str(PurePosixPath(unicodedata.normalize("NFC", name))))
    return [name for name in names if uses > len(spelled) or name in spelled]


def _fitting(names: list[str], named: dict[str, Attachment], room: int) -> list[str]:
    fitting = []
    for name in names:
        if named[name].size <= room:
            fitting.append(name)
            room -= named[name].size
    return fitting
