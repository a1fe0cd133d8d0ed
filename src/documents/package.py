"""Zipped XML: reading its parts, and writing it again with some of them changed."""

import io
import posixpath
import zipfile
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from lxml import etree  # type: ignore[import-untyped]


def parse(archive: zipfile.ZipFile, path: str) -> Any:
    """The part's root. A part that is missing is an empty one."""
    try:
        xml = archive.read(path)
    except KeyError:
        xml = b"<missing/>"
    root = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def related(archive: zipfile.ZipFile, path: str, kind: str) -> dict[str, str]:
    """By id, the paths of the parts of one kind that the part at `path` refers to."""
    folder, name = posixpath.split(path)
    links = parse(archive, posixpath.join(folder, "_rels", f"{name}.rels"))
    return {
        link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target")))[1:]
        for link in links
        if link.get("Type", "").endswith(f"/{kind}")
    }


def rewritten(archive: zipfile.ZipFile, roots: Mapping[str, Any]) -> bytes:
    with zipfile.ZipFile(output := io.BytesIO(), "w") as copy:
        for path in dict.fromkeys(archive.namelist()):
            if path in roots:
                copy.writestr(path, etree.tostring(roots[path], encoding="utf-8"))
            else:
                copy.writestr(path, archive.read(path))
    return output.getvalue()


def attribute(node: Any, name: str) -> str:
    """In whichever namespace: Office has two sets of them."""
    items = () if node is None else node.items()
    return next((value for key, value in items if key.rpartition("}")[2] == name), "")


def tag(node: Any) -> str:
    return str(node.tag).rpartition("}")[2]


def paragraphs(node: Any) -> str:
    """The plain text of a comment, a header or the like."""
    texts = ("".join(each.itertext()).strip() for each in node.iter("{*}p"))
    return " / ".join(filter(None, texts))


def margins(find: Callable[[str], Iterable[Any]]) -> list[str]:
    """Each different header and footer. `find` gives the nodes of either kind."""
    return [
        f"[{kind}: {text}]"
        for kind in ("header", "footer")
        for text in dict.fromkeys(map(paragraphs, find(kind)))
        if text
    ]
