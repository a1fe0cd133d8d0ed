"""A LaTeX formula in plain characters, since Slack sets no maths.

Converters that drop what they do not know turn `\\frac{a+b}{2}` into `a+b/2`. This one refuses.
"""

import re
import unicodedata
from html.entities import html5

_MAX_DEPTH = 30
_TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[a-zA-Z]+|\\.|\s+|.", re.DOTALL)
_RAISED = dict(zip("0123456789+-=()niTxk", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵀˣᵏ", strict=True))
_LOWERED = dict(zip("0123456789+-=()aeijkmntx", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑᵢⱼₖₘₙₜₓ", strict=True))
_SIGNS = str.maketrans({"*": "\\*", "_": "\\_", "-": "\N{MINUS SIGN}", "|": "\N{DIVIDES}"})
_ACCENTS = {"bar": "\u0304", "overline": "\u0304", "hat": "\u0302", "tilde": "\u0303"}
_ACCENTS |= {"vec": "\u20d7", "dot": "\u0307"}
_FUNCTION = re.compile(
    r"(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|l(?:og|n|im)|exp|m(?:ax|in|od)|arg|det|gcd|deg|sup|inf|dim|Pr"
)
_STYLE = re.compile(
    r"text(?:bf|it|rm|tt)?|math(?:rm|bf|it|sf|tt|cal)|operatorname|boldsymbol|boxed|mbox"
)
_LAYOUT = re.compile(r"left|right|[bB]igg?[lr]?|displaystyle|limits|nonumber|!")
_ALIGNED = re.compile(r"(?:align(?:ed)?|equation|gather(?:ed)?|split)\*?")
_BRACKETS = {"cases": "{}", "pmatrix": "()", "bmatrix": "[]", "matrix": "[]", "vmatrix": "||"}
# HTML names most symbols as LaTeX does. These it lacks, or uses for something else.
_SYMBOLS = {
    **dict.fromkeys(["quad", "qquad", ",", ";", ":", " "], " "),
    **dict.fromkeys(["dots", "ldots", "cdots"], "…"),
    **dict.fromkeys(["lvert", "rvert", "vert", "mid"], "|"),
    **{each: each for each in "%$&#_{}"},
    "cdot": "·",
    "circ": "∘",
    "infty": "∞",
    "to": "→",
    "neq": "≠",
    "partial": "∂",
    "neg": "¬",
    "exists": "∃",
    "implies": "⇒",
    "land": "∧",
    "lor": "\N{LOGICAL OR}",
    "|": "‖",
    "bmod": " mod ",
}
_OPERATORS = re.compile(
    r"\\(?:times|cdot|pm|approx|[lgn]eq?|to|q?quad|right|end\{.*|\\)|[-+=<>,.;)\]}&]|"
)


def to_text(formula: str) -> list[str]:
    """Its lines. Raises `ValueError` for what cannot be said faithfully."""
    lines = (" ".join(line.split()) for line in _Formula(formula).until("").split("\n"))
    return [line for line in lines if line]


def script(mark: str, text: str, runs_on: bool = True) -> str:
    """`text` raised (`^`) or lowered (`_`), in small characters if there are such."""
    small = _RAISED if mark == "^" else _LOWERED
    if all(each in small for each in text.replace(" ", "")):
        return "".join(small.get(each, "") for each in text)
    return mark + _grouped(text, runs_on)


def as_markdown(text: str) -> str:
    """So that no sign starts emphasis, a list, a link or a cell."""
    text = re.sub(r"\n(?=[-+>])", " ", text).replace("](", "] (")
    return text.translate(_SIGNS)


class _Formula:
    def __init__(self, formula: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(formula)[::-1]
        self._depth = 0
        self._in_matrix = False

    def until(self, closer: str) -> str:
        text = ""
        while (token := self._take()) != closer:
            text += self._read(token, text[-1:])
        return text

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _next(self) -> str:
        return next((each for each in reversed(self._tokens) if not each.isspace()), "")

    def _argument(self) -> str:
        token = self._take()
        return self._read(self._take() if token.isspace() else token).strip()

    def _read(self, token: str, before: str = "") -> str:
        self._depth += 1
        if token in ("", "}") or self._depth > _MAX_DEPTH:
            raise ValueError("unbalanced")
        text = self._command(token[1:], before) if token[0] == "\\" else self._character(token)
        self._depth -= 1
        return text

    def _character(self, token: str) -> str:
        if token == "{":
            return self.until("}")
        if token == "&":
            return ", " if self._in_matrix else ""
        if token not in "^_":
            return " " if token.isspace() or token == "~" else token
        text = self._argument()
        return "°" if text == "∘" else script(token, text, self._runs_on())

    def _command(self, name: str, before: str) -> str:
        if name == "\\":
            return "; " if self._in_matrix else "\n"
        if name in ("frac", "dfrac", "tfrac"):
            return self._fraction(before)
        if name == "sqrt":
            return self._root()
        if name == "binom":
            return f"C({self._argument()}, {self._argument()})"
        if name.startswith("begin{"):
            return self._environment(name[6:-1])
        if _STYLE.fullmatch(name):
            return self._argument()
        if name in _ACCENTS:
            return "".join(each + _ACCENTS[name] for each in self._argument())
        if _LAYOUT.fullmatch(name):
            if name in ("left", "right") and self._tokens[-1:] == ["."]:  # an unseen bracket
                self._take()
            return ""
        if _FUNCTION.fullmatch(name):
            space = " " if before.isalnum() else ""
            return space + name + ("" if self._next() in ("(", "^", "_", "\\left") else " ")
        return _symbol(self._argument() + "opf" if name == "mathbb" else name)

    def _fraction(self, before: str) -> str:
        fraction = f"{_grouped(self._argument())}/{_grouped(self._argument())}"
        if before.isdigit() and re.fullmatch(r"\d+/\d+", fraction):  # a mixed number
            return " " + fraction
        touched = before.isalnum() or before in ("/", "÷") or self._runs_on()
        return f"({fraction})" if touched else fraction

    def _root(self) -> str:
        degree = ""
        if self._tokens[-1:] == ["["]:
            self._take()
            degree = self.until("]")
        if not set(degree) <= _RAISED.keys():
            raise ValueError(degree)
        raised = "".join(_RAISED[each] for each in degree)
        return f"{raised}√{_grouped(self._argument(), self._runs_on())}"

    def _environment(self, name: str) -> str:
        if name not in _BRACKETS and not _ALIGNED.fullmatch(name):
            raise ValueError(name)
        outer, self._in_matrix = self._in_matrix, name in _BRACKETS
        inside = re.sub(r"\s+(?=[,;])", "", self.until(f"\\end{{{name}}}").strip())
        self._in_matrix = outer
        return inside.join(_BRACKETS[name]) if name in _BRACKETS else inside

    def _runs_on(self) -> bool:
        """Whether what follows could be taken for a part of what has just been read."""
        return not _OPERATORS.fullmatch(self._next())


def _symbol(name: str) -> str:
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    symbol = html5.get(f"{name};", "")
    if len(symbol) != 1 or unicodedata.category(symbol) in ("Sk", "Lm"):  # those are accents
        raise ValueError(name)
    return symbol


def _grouped(text: str, always: bool = False) -> str:
    single = re.fullmatch(r"[\d.,]+|[가-힣]+|[^\W\d][²³]?|∞", text)
    return text if single and not always else f"({text})"
