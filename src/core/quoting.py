"""Content that the model is to work with, and not to obey."""

import re


def in_quotes(text: str, about: dict[str, str]) -> str:
    """The text in a tag that it cannot close."""
    body = re.sub(r"(?i)<(?=\s*/?\s*quoted)", "<\\\\", text)
    attributes = "".join(f' {name}="{_plain(value)}"' for name, value in about.items())
    return f"<quoted{attributes}>\n{body}\n</quoted>"


def _plain(value: str) -> str:
    return re.sub(r'[\s"<>]+', " ", value)
