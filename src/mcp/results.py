"""What the model gets of a tool's result: its text, its data and its pictures."""

import base64
import json

import mcp_types as types

from src.core.files import FileError
from src.core.messages import Image
from src.documents.pictures import read_picture
from src.tools.context import Counts
from src.tools.pictures import MAX_PER_CALL, MAX_PER_TURN
from src.tools.registry import Output


def output_of(result: types.CallToolResult, counts: Counts) -> Output:
    pieces: list[str] = []
    images: list[Image] = []

    def picture(encoded: str) -> str:
        if len(images) == MAX_PER_CALL or counts.add("pictures shown") > MAX_PER_TURN:
            return "[A picture, past the limit of those that can be shown]"
        try:
            prepared = read_picture("The picture", base64.b64decode(encoded))
        except (FileError, ValueError):
            return "[A picture, which cannot be read]"
        images.extend(prepared.images)
        return " ".join([f"[Picture {len(images)}]", *prepared.notes])

    for block in result.content:
        match block:
            case types.TextContent():
                pieces.append(block.text)
            case types.ResourceLink():
                pieces.append(f"{block.name}: {block.uri}")
            case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
                pieces.append(f"{resource.uri}\n{resource.text}")
            case types.ImageContent():
                pieces.append(picture(block.data))
            case types.EmbeddedResource(resource=types.BlobResourceContents() as blob) if (
                blob.mime_type or ""
            ).startswith("image/"):
                pieces.append(f"{blob.uri} {picture(blob.blob)}")
            case _:
                pieces.append(f"[{block.type} content, which cannot be shown]")
    texts = [block.text for block in result.content if isinstance(block, types.TextContent)]
    data = result.structured_content
    if data is not None and not _is_repeated(data, texts):
        pieces.append(json.dumps(data, ensure_ascii=False))
    return Output("\n\n".join(pieces), tuple(images))


def _is_repeated(data: object, texts: list[str]) -> bool:
    """Most servers send it as text too. SDKs wrap what is not an object in `result`."""
    values = list(map(_parsed, texts))
    if isinstance(data, dict) and data.keys() == {"result"} and data not in values:
        data = data["result"]
    return bool(texts) and (data in values or data in texts or data in (values, texts))


def _parsed(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
