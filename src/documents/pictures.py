"""Decodes pictures in a child process: a file of a few bytes can take minutes, or most memory."""

from src.core.files import FileError, Files
from src.documents import worker
from src.images.prepare import Prepared, UnknownFormat, prepare_pages
from src.runtime.deadline import Deadline


def load_picture(
    files: Files, id: str, name: str, max_bytes: int, deadline: Deadline, at_most: int = 1
) -> Prepared:
    """By way of the file's thumbnail, if the format is one such as a camera's raw."""
    worker.prepare()
    try:
        return read_picture(name, files.read(id, max_bytes, deadline), deadline, at_most)
    except UnknownFormat:
        if thumbnail := files.thumbnail(id, deadline):
            return read_picture(name, thumbnail, deadline, at_most)
        raise


def read_picture(
    name: str, data: bytes, deadline: Deadline | None = None, at_most: int = 1
) -> Prepared:
    result = worker.run(deadline, _attempt, name, data, at_most)
    if isinstance(result, FileError):
        raise result
    return result


def _attempt(name: str, data: bytes, at_most: int) -> Prepared | FileError:
    try:
        return prepare_pages(name, data, at_most)
    except FileError as error:  # raised, it would be reported as damage
        return error
