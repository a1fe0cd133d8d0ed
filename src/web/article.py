"""A page's main text as Markdown, with its links."""

import contextlib
import re
import warnings
from typing import Any
from urllib.parse import urljoin

with warnings.catch_warnings(action="ignore"):  # about SOCKS, for a downloader that is not used
    import trafilatura

from src.web.fetch import FetchError

MAX_ELEMENTS = 100_000  # extraction cannot be interrupted, and slows down beyond this
_MAX_LISTED_LINKS = 100
_FURNITURE = ("nav", "header", "footer", "aside")
_ESCAPES = str.maketrans({"(": "%28", ")": "%29", " ": "%20", "|": "%7C"})


def main_text(html: str, url: str) -> str:
    """Empty if there is none, as in a page that its scripts fill in."""
    # trafilatura turns away a fragment, and the parser ignores a second `html` tag.
    tree = trafilatura.load_html(f"<html>{html}")
    if tree is None:
        return ""
    if tree.xpath("count(//*)") > MAX_ELEMENTS:
        raise FetchError(f"It has more than the limit of {MAX_ELEMENTS:,} HTML elements.")
    title = " ".join((tree.findtext(".//title") or "").split())
    links = _resolve_links(tree, url)
    text = trafilatura.extract(
        tree, output_format="markdown", include_links=True, favor_recall=True, fast=True
    )
    # trafilatura drops what is mostly links, such as a notice board or a line of downloads.
    kept = set(re.findall(r"\]\((http[^\s()]+)\)", text or ""))
    others = [f"- [{label}]({target})" for target, label in links.items() if target not in kept]
    if len(others) > _MAX_LISTED_LINKS:
        others[_MAX_LISTED_LINKS:] = [f"[Cut: {len(others) - _MAX_LISTED_LINKS} more links.]"]
    parts = [text, others and "\n".join(["Other links:", *others])]
    return "\n\n".join(str(part) for part in [title, *parts] if part) if any(parts) else ""


def _resolve_links(tree: Any, url: str) -> dict[str, str]:
    """Make each link absolute and fit for Markdown. Return the labels of those in the content."""
    with contextlib.suppress(ValueError):
        url = urljoin(url, tree.xpath("string(//base/@href)"))
    links: dict[str, str] = {}
    has_main = tree.find(".//main") is not None
    for link in tree.xpath("//a[@href]"):
        href, target = link.get("href").strip(), ""
        with contextlib.suppress(ValueError):
            target = urljoin(url, href).translate(_ESCAPES)
        if href.startswith("#") or not target.startswith(("http://", "https://")):
            link.tag = "span"
            continue
        link.set("href", target)
        around = {each.tag for each in link.iterancestors("main", *_FURNITURE)}
        label = " ".join(link.text_content().split())
        if label and around == ({"main"} if has_main else set()):
            links.setdefault(target, label[:100])
    return links
