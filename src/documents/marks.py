"""How every format shows what plain text would lose. A mark is its opening and its closing."""

import re

Mark = tuple[str, str]

STRUCK: Mark = ("~~", "~~")
RAISED: Mark = ("<sup>", "</sup>")
LOWERED: Mark = ("<sub>", "</sub>")
HIDDEN: Mark = ("[hidden text: ", "]")
HIDDEN_SLIDE = "[Hidden slide]"
PICTURE = re.compile(r"\[picture (\d{1,6}), not shown")
_REPEATED = re.compile(r"(\[(?:inserted|deleted|hidden text)[^:\[\]]*: )((?:[^\[\]]*\]\1)+)")


def by(what: str, author: str | None) -> Mark:
    """`what` is inserted, deleted or comment."""
    author = (author or "").strip()
    return (f"[{what} by {author}: " if author else f"[{what}: ", "]")


def marked(text: str, mark: Mark) -> str:
    return f"{mark[0]}{text}{mark[1]}" if text.strip() else text


def joined(text: str) -> str:
    """Editors cut a number into several runs at will, and each run has been marked."""
    for opening, closing in (STRUCK, RAISED, LOWERED):
        text = text.replace(closing + opening, "")
    return _REPEATED.sub(lambda runs: runs[1] + runs[2].replace(f"]{runs[1]}", ""), text)


def checkbox(is_ticked: bool | None) -> str:
    return "[x] " if is_ticked else "[ ] "


def picture(description: str | None, number: int | None) -> str:
    """A picture has a number if the file holds it, and not just a link to it."""
    name = f"picture {number}" if number else "picture"
    words = " ".join((description or "").split())
    return f"[{name}, not shown: {words}]" if words else f"[{name}, not shown]"
