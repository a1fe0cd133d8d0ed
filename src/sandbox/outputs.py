"""What a file of the model's has to pass before a person gets it."""

import re
import unicodedata

from src.core.files import FileError, Upload
from src.documents import worker
from src.runtime.deadline import Deadline
from src.sandbox import callouts, spreadsheet_text
from src.sandbox.page_callouts import SCRIPT

_PLAIN = re.compile(r"(?i)\.(png|jpe?g|gif|webp|txt|json|py|log)$")


def file_name(path: str) -> str:
    """The last part, as every system can save it. Empty if nothing is left."""
    name = unicodedata.normalize("NFC", re.split(r"[/\\]", path)[-1])
    return re.sub(r'[\x00-\x1f<>:"|?*\u202a-\u202e\u2066-\u2069]', "_", name).strip().rstrip(". ")


def checked(name: str, data: bytes, deadline: Deadline) -> tuple[Upload, str]:
    """The file as it may be given, and a note on any change. Raises `FileError` if it may not."""
    if not data:
        raise FileError(f"{name} is empty.")
    if _PLAIN.search(name):
        return Upload(name, data), ""
    if spreadsheet_text.is_table(name):
        data, disarmed = worker.run(deadline, _disarm, name, data)
        return Upload(name, data), note_on(disarmed)
    found = worker.run(deadline, callouts.find, name, data)
    if found == SCRIPT and not data.startswith(b"PK"):
        return Upload(f"{name}.txt", data), (
            "A script cannot be checked, so the name ends in .txt. "
            f"Tell the person that it runs once they rename it to {name}."
        )
    if found:
        raise FileError(f"{name} could call out when it is opened: it has {found}. Remove that.")
    return Upload(name, data), ""


def note_on(disarmed: int) -> str:
    return f"{disarmed} cells looked like formulas and were made text." if disarmed else ""


def _disarm(name: str, data: bytes) -> tuple[bytes, int]:
    return spreadsheet_text.disarm_file(data)
