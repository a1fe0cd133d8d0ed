"""What is said in a voice clip or a recording."""

from src import speech
from src.core.files import Attachment, FileError
from src.tools.context import ToolContext

NO_SPEECH = "[Nobody speaks in it.]"


def transcript(context: ToolContext, file: Attachment) -> str:
    """Slack's own stands in where no service is set, or the service fails. Raises `FileError`."""
    try:
        return _by_service(context, file) or NO_SPEECH
    except FileError:
        if own := context.files.transcript(file.id, context.deadline):
            return own
        raise


def _by_service(context: ToolContext, file: Attachment) -> str:
    settings = context.settings
    if speech.provider(settings) == "none":
        raise FileError(
            f"{file.name} cannot be heard: it has no transcript, and no speech service is set "
            "(SPEECH_PROVIDER). Ask for it in writing."
        )
    if file.size > (limit := speech.max_bytes(settings)):
        raise FileError.too_large(file.name, file.size, limit)
    data = context.files.read(file.id, limit, context.deadline)
    return speech.transcribe(settings, file.name, data, context.deadline)
