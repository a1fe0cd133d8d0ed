"""What the bot and the sandbox say to each other.

An invocation carries 6 MB each way, and two may land in different containers. So files travel
as pieces, each named by its hash, and a container says which of them it lacks.
"""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

PIECE_BYTES = 1_000_000
CARRIED_BYTES = 4_000_000  # in one invocation; base64 makes it a third more
MAX_CODE_CHARS = 50_000

Contents = Mapping[str, bytes]  # by path
Manifest = dict[str, list[str]]  # each path's pieces
Ending = Literal["done", "error", "time", "memory", "disk", "printed", "kept", "crash"]


class SandboxError(Exception):
    """The sandbox itself failed, not the code in it. `code` is AWS's, and safe to log."""

    def __init__(self, message: str = "", *, code: str = "") -> None:
        super().__init__(message or code)
        self.code = code


class Limits(Struct, frozen=True, kw_only=True):
    seconds: float = 60
    memory: int = 1536 << 20
    disk: int = 400 << 20  # written in one run, temporary files included
    entries: int = 2000  # files and folders at any moment
    printed: int = 4 << 20
    kept_bytes: int = 100 << 20  # of the files that a run leaves new or changed
    kept_files: int = 200


class Job(Struct, frozen=True):
    """Its files come beside it: `work/NAME`, and for `read_text`, `texts/NAME` as JSON."""

    code: str
    timezone: str = "UTC"
    limits: Limits = Limits()


class Outcome(Struct, frozen=True):
    ending: Ending
    printed: str  # of a long output, its start and its end
    removed: tuple[str, ...] = ()


class Start(Struct, frozen=True, tag="start"):
    """Load the libraries, and nothing else."""


class Run(Struct, frozen=True, tag="run"):
    job: Job
    files: Manifest
    pieces: dict[str, bytes]


class Fetch(Struct, frozen=True, tag="fetch"):
    hashes: list[str]


Request = Start | Run | Fetch


class Reply(Struct, frozen=True, omit_defaults=True):
    missing: list[str] = []  # nothing was run, for lack of these pieces
    outcome: Outcome | None = None
    changed: Manifest = {}
    pieces: dict[str, bytes] = {}
    failure: str = ""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def split(files: Contents) -> tuple[Manifest, dict[str, bytes]]:
    manifest: Manifest = {path: [] for path in files}
    pieces = {}
    for path, data in files.items():
        for start in range(0, len(data), PIECE_BYTES):
            piece = data[start : start + PIECE_BYTES]
            name = digest(piece)
            pieces[name] = piece
            manifest[path].append(name)
    return manifest, pieces


def join(manifest: Manifest, pieces: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: b"".join(pieces[name] for name in names) for path, names in manifest.items()}


def lacking(manifest: Manifest, pieces: Mapping[str, bytes]) -> list[str]:
    return sorted({name for names in manifest.values() for name in names} - pieces.keys())


def one_load(hashes: Iterable[str], pieces: Mapping[str, bytes]) -> dict[str, bytes]:
    """As many of these pieces as one invocation carries."""
    load, room = {}, CARRIED_BYTES
    for name in hashes:
        if name in pieces and len(pieces[name]) <= room:
            load[name] = pieces[name]
            room -= len(pieces[name])
    return load
