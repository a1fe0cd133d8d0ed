"""What calls out in HTML, SVG, XML and Markdown.

No reading of a script can tell that it stays off the network. Nor does a Content-Security-Policy
keep it off, since the script can still send the page itself to an address.
"""

import re
from collections.abc import Iterator
from typing import Any

from src.core.text import decode

SCRIPT = "a script"
REMOTE = r"(?:(?:https?|ftp|wss?|file|smb):|[/\\]{2})"
_REMOTE_STYLE = re.compile(rf"""(?i)(url\(|image-set\([^;{{}}]{{0,999}}?)[\s"']*{REMOTE}""")
_STYLE_ESCAPE = re.compile(r"\\0{0,4}([0-7]?[0-9a-fA-F])(?![0-9a-fA-F])\s?|\\([^0-9a-fA-F])")
# In the source too, since an SVG's parser finds tags where HTML's sees only text.
_SCRIPT = re.compile(
    r"""(?i)<([\w.-]+:)?script\b(?! type="application/(ld\+)?json">)|<\w[^<>]*[\s"'/]on\w+\s*="""
)
_CALLING_SCRIPT = re.compile(
    r"\b(fetch|import|importScripts|sendBeacon|eval|window\.open)\s*\(|\blocation\s*[.=]"
    r"|XMLHttpRequest|WebSocket|EventSource|RTCPeerConnection"
    r"""|["'`](https?:|wss?:|//\w)(?!//www\.w3\.org/)"""
)
_INNER_PAGES = ("iframe", "frame", "object", "embed")
_LOADING_ATTRIBUTES = re.compile(
    r"(.*:)?(href|src|srcset|imagesrcset|data|poster|background|base|codebase|manifest|to|values)"
)


def in_page(name: str, data: bytes) -> Iterator[str]:
    from lxml import etree  # type: ignore[import-untyped]

    text = decode(data)
    if name.endswith((".md", ".markdown")):
        from markdown_it import MarkdownIt

        text = MarkdownIt().render(text)
    if re.search(r"(?i)<(\?xml-stylesheet|!entity|!attlist)", text):
        yield "an outside style, or entities of its own"
    if name.endswith(".xml") and not re.search(
        r"w3\.org/(1999/xhtml|2000/svg)|mso-application", text
    ):
        return  # mere data, which no program draws
    if _SCRIPT.search(text):
        yield SCRIPT
    # With these two read as text, as HTML has it, they would hide the tags of an SVG.
    opened = re.sub(r"(?i)<(/?)(title|textarea)\b", r"<\1span", text)
    for source in dict.fromkeys((text, opened)):
        parser = etree.HTMLParser(encoding="utf-8", huge_tree=True)
        root = etree.fromstring(source.encode(), parser)
        for element in root.iter(etree.Element) if root is not None else ():
            yield from _in_element(element)


def _in_element(element: Any) -> Iterator[str]:
    tag = str(element.tag).rpartition(":")[2]
    attributes = {str(key): str(value) for key, value in element.attrib.items()}
    scripts = [value for key, value in attributes.items() if key.startswith("on")]
    if tag == "script" and "json" not in attributes.get("type", ""):
        scripts.append(element.text or "")
    if scripts:
        yield (
            "a script that uses the network"
            if _CALLING_SCRIPT.search(" ".join(scripts))
            else SCRIPT
        )
    if attributes.get("http-equiv", "").lower() == "refresh" or tag in _INNER_PAGES:
        yield "a redirect or an inner page"
    sheet = _unescaped(element.text or "") if tag == "style" else ""
    styles = [*map(_unescaped, attributes.values()), sheet]
    if "@import" in sheet.lower() or any(map(_REMOTE_STYLE.search, styles)):
        yield "a remote style, font or picture"
    for attribute, value in attributes.items():
        address = re.sub(r"[\x00-\x20]", "", value).lower()  # as browsers do
        if address.startswith("javascript:"):
            yield SCRIPT
        elif tag not in ("a", "area") and _loads(attribute, address):
            yield f"a remote address in <{tag}>"


def _loads(attribute: str, address: str) -> bool:
    """An embedded style sheet or page could load more in its turn, but a picture cannot."""
    if not _LOADING_ATTRIBUTES.fullmatch(attribute):
        return False
    is_embedded_picture = address.startswith("data:image/") and "srcset" not in attribute
    return not is_embedded_picture and bool(re.search(rf"(^|,){REMOTE}|^data:text/", address))


def _unescaped(style: str) -> str:
    """CSS may spell any letter by its number."""
    return _STYLE_ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), style)
