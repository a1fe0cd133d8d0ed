"""The addresses that one of the bot's own messages shows as links, and not as code."""

from collections.abc import Iterator

from src.slack.markdown.guard import links_of
from src.slack.reading.fields import Node, child, nodes, string


def shown_links(message: Node) -> Iterator[str]:
    """Slack gives a `markdown` block back as rich text. A card or small print never counts."""
    for block in nodes(message, "blocks"):
        if block.get("type") == "markdown":
            yield from (url for readings in links_of(string(block, "text")) for url in readings)
        elif block.get("type") in ("rich_text", "table"):
            yield from _linked(block)


def _linked(part: object) -> Iterator[str]:
    if isinstance(part, list):
        for each in part:
            yield from _linked(each)
    elif isinstance(part, dict) and part.get("type") != "rich_text_preformatted":
        if part.get("type") == "link" and not child(part, "style").get("code"):
            yield string(part, "url")
        yield from _linked([part.get("elements"), part.get("rows")])
