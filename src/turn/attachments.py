"""Puts what is in the asker's attachments into the messages that carry them."""

from msgspec.structs import replace

from src.core.files import Attachment
from src.core.messages import Message, Part, Text
from src.store.conversations import StoredTurn
from src.tools.context import ToolContext
from src.tools.opening import read_attachments


def spoken(message: Message) -> str:
    """What was heard in the voice clips of a stored message. It follows the typed part."""
    return replace(message, parts=message.parts[1:]).text


class Attachments:
    """For one run. It reads each message's files once."""

    def __init__(self, context: ToolContext) -> None:
        self._context = context
        self._contents: dict[tuple[Attachment, ...], tuple[Part, ...]] = {}

    def heard(self, turn: StoredTurn) -> StoredTurn:
        """What a voice clip says is stored as its message's words, and so follows its deletion."""
        messages = [
            self._with(message, [f for f in files if f.is_voice_clip and not spoken(message)])
            for message, files in self._carried(turn)
        ]
        return replace(turn, messages=messages)

    def shown(self, turn: StoredTurn) -> list[Message]:
        """For a request only. Other files are never stored, and a resumed run reads them again."""
        return [
            self._with(message, [file for file in files if not file.is_voice_clip])
            for message, files in self._carried(turn)
        ]

    def _carried(self, turn: StoredTurn) -> list[tuple[Message, list[Attachment]]]:
        question, *later = turn.messages
        return [(question, self._context.files.asked_about())] + [
            (
                message,
                [file for file in turn.files if file.source and file.source == message.source],
            )
            for message in later
        ]

    def _with(self, message: Message, files: list[Attachment]) -> Message:
        if not files:
            return message
        if (key := tuple(files)) not in self._contents:
            output = read_attachments(self._context, files)
            self._contents[key] = (Text(f"\n{output.text}"), *output.images)
        return replace(message, parts=message.parts + self._contents[key])
