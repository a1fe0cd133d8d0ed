"""Matching a query's words in Korean and English text. Pure."""

import re
import unicodedata

MAX_WORDS = 12
_HANGUL = re.compile("[가-힣]")
# Particles and the commonest verb endings, after a stem of two syllables or more.
_KOREAN_ENDING = re.compile(
    "(?<=..)(?:에서는|에서|에게|한테|으로|부터|까지|처럼|보다|이랑|하고|했[가-힣]*|됐[가-힣]*"
    "|하는|하기|[은는이가을를의에와과도만로랑한된])$"
)
_ENGLISH_ENDING = re.compile(r"(?<=[a-z]{4})(?:ing|ed|es|e|s)$")
_FILLER = (
    "a an and are about at did do for how in is it of on or the to was we what when where who why "
    "어디 어디서 언제 누가 무엇 왜 어떻게 우리 관련 대한 대해"
)


class Keywords:
    def __init__(self, query: str) -> None:
        words = dict.fromkeys(
            re.findall(r"[가-힣]+|[^\W_가-힣]+", _without_particles(_plain(query)))
        )
        telling = [word for word in words if word not in _FILLER.split()] or list(words)
        self._patterns = [re.compile(_pattern(word)) for word in telling[:MAX_WORDS]]
        self.has_korean = bool(_HANGUL.search(_plain(query)))

    def __len__(self) -> int:
        return len(self._patterns)

    def count_in(self, text: str) -> int:
        """How many of the words occur."""
        plain = _plain(text)
        return sum(bool(pattern.search(plain)) for pattern in self._patterns)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _without_particles(query: str) -> str:
    """A Latin word or a number takes them too."""
    return re.sub(r"(?<=[a-z0-9])(?:에서|으로|[은는이가을를의에와과도로])\b", "", query)


def _pattern(word: str) -> str:
    """Korean compounds have no spaces, so a stem counts anywhere. Others have to begin a word."""
    if _HANGUL.match(word):
        return re.escape(_KOREAN_ENDING.sub("", word))
    end = "(?![a-z0-9])" if word.isascii() and (len(word) < 3 or word.isdigit()) else ""
    return f"(?<![a-z0-9]){re.escape(_ENGLISH_ENDING.sub('', word))}{end}"
