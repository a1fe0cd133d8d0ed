"""The numbers of list items, as they are written."""

import re
import string

# anydoc counts these in digits, and a contract refers to its items by these very letters.
LETTERS = {
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
}
_TAGGED = re.compile(rf"\ue000({'|'.join(LETTERS)})(\d+)\ue000")
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv")]


def written(family: str, number: int) -> str:
    """In digits, where the family is unknown or has no sign for the number."""
    if family.startswith("upper"):
        return written(family.replace("upper", "lower"), number).upper()
    if family == "lower_roman" and 0 < number < 400:
        text = ""
        for value, letters in [*_ROMAN, (1, "i")]:
            count, number = divmod(number, value)
            text += letters * count
        return text
    signs = string.ascii_lowercase if family == "lower_alpha" else LETTERS.get(family, "")
    return signs[number - 1] if 0 < number <= len(signs) else str(number)


def tags(family: str) -> tuple[str, str]:
    """To put around a number in a list's definition, for `untagged` to find in the text."""
    return f"\ue000{family}", "\ue000"


def untagged(text: str) -> str:
    return _TAGGED.sub(lambda number: written(number[1], int(number[2])), text)
