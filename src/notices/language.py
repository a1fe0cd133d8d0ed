"""Which of the two languages a notice is in."""

import re

from src.config import Language

_SAMPLE_CHARS = 2000
_NOT_WORDS = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|<[^<>\n]*>|https?://\S+|:[\w+-]+:|&\w+;", re.S)
_HANGUL = re.compile("[가-힣ㄱ-ㅣ]")
# Korean questions are full of English terms and pasted logs, but do not begin like this.
_ENGLISH_OPENING = re.compile(
    r"\W*(?:what|who|how|why|when|where|which|is|are|does|do|can|could|would|please|hi|hello|hey"
    r"|translate|summari[sz]e|explain|write|tell|find|i)\b[\s,']+(?![가-힣]+\W*\Z)",
    re.IGNORECASE,
)


def notice_language(setting: Language, locale: str, question: str = "") -> str:
    """Under `auto`, the question's; without a word in it, the locale's; and else Korean."""
    if setting != "auto":
        return setting
    words = _NOT_WORDS.sub(" ", question[:_SAMPLE_CHARS])
    if _HANGUL.search(words):
        return "en" if _ENGLISH_OPENING.match(words) else "ko"
    if any(letter.isalpha() for letter in words):
        return "en"
    spoken = re.split(r"[-_.]", locale.lower())[0]
    return "ko" if spoken in ("ko", "", "c", "posix") else "en"
