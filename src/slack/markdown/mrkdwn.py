"""Text for the `text` argument, which Slack reads as mrkdwn, not as Markdown."""

import html
import re
from collections.abc import Container

from src.core import addresses
from src.slack.markdown.guard import links_of
from src.slack.markdown.inline import HAIR_SPACE, SPAN
from src.slack.markdown.layout import Layout, fitting, parser, size
from src.slack.markdown.mentions import INVISIBLE, PERSON, disarm
from src.slack.markdown.page_breaks import cut_anywhere

MAX_NOTIFICATION = 280
MAX_TEXT_BYTES = 3_800  # `chat.update` takes 4,000


def escape(text: str) -> str:
    """Slack shows the result as it was typed, and finds no mention in it."""
    return html.escape(disarm(text), quote=False)


def notification(page: str) -> str:
    """The first words of a page, without marks or addresses."""
    words = " ".join(_words(page[:2_000]).replace(INVISIBLE, "").replace(HAIR_SPACE, "").split())
    for match in reversed(addresses.find(words)):
        if "/" in match[0]:
            address = addresses.readings(match[0])[-1]
            words = words[: match.start()] + "…" + words[match.start() + len(address) :]
    end = min(len(words), MAX_NOTIFICATION)
    while True:
        short = words if end == len(words) else words[: cut_anywhere(words, end // 2, end)] + "…"
        text = escape(_unlink(short))
        if len(text) <= MAX_NOTIFICATION:
            return text or "…"
        end = end * MAX_NOTIFICATION // len(text) - 1


def _words(page: str) -> str:
    words = []
    for block in parser().parse(page):
        if block.type in ("fence", "code_block"):
            words.append(block.content)
        for token in block.children or ():
            words.append(" " if token.type.endswith("break") else token.content)  # noqa: PERF401
        words.append(" ")
    # A preview may end inside a span, whose opening mark is then left over.
    return re.sub(r"\*\*+|~~+|`+|<[@#][A-Z0-9]+(?:\|[^<>]*)?>", "", "".join(words))


def mentioned(page: str) -> list[str]:
    """The ids of the people whom the page mentions outside code."""
    if "<@" not in page:
        return []
    tokens = (token for block in parser().parse(page) for token in block.children or ())
    return [id for each in tokens if each.type == "text" for id in re.findall(PERSON, each.content)]


def plain(page: str) -> list[str]:
    """The whole page, in pieces that each fit a message without blocks."""
    # What is no link on the page, such as an address in code, must not become one here.
    links = {address for readings in links_of(page) for address in readings}
    text = _unlink(_spelt_out(page), links)
    pieces = []
    while text:
        end = fitting(text, MAX_TEXT_BYTES)
        while True:
            cut = end if end == len(text) else cut_anywhere(text, end // 2, end)
            piece = escape(text[:cut])
            if size(piece) <= MAX_TEXT_BYTES:
                break
            end = cut * MAX_TEXT_BYTES // size(piece)
        if piece.strip():
            pieces.append(piece)
        text = text[cut:]
    return pieces


def _spelt_out(page: str) -> str:
    """With spaces around each link's address, or mrkdwn would take what follows for part of it."""

    def span(match: re.Match[str]) -> str:
        if match.lastgroup == "link":
            return f"{match['label']} ( {match['target'].strip('<>')}{match['title'] or ''} )"
        if match.lastgroup == "angled" and "://" in match["inside"] and not match["alias"]:
            return match["inside"] + " "
        return match[0]

    layout = Layout(page)
    lines = list(layout.lines)
    for block in reversed(layout.blocks):
        if block.kind not in ("fence", "code_block"):
            lines[block.first : block.end] = [
                SPAN.sub(span, layout.source(block)).replace(HAIR_SPACE + "~", "~")
            ]
    return "\n".join(lines)


def _unlink(text: str, spared: Container[str] = ()) -> str:
    """mrkdwn links addresses even in code: each looks the same, but is broken."""

    def broken(match: re.Match[str]) -> str:
        if not addresses.carries_data(match) or match[0].rstrip(addresses.PUNCTUATION) in spared:
            return match[0]
        return re.sub(r"[.:]", rf"\g<0>{INVISIBLE}", match[0])

    return addresses.PATTERN.sub(broken, text)
