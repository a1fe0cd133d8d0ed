"""One turn's working folder. The bot holds it, so it outlasts any of the sandbox's containers."""

import contextlib
import json
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from msgspec import Struct

from src.core.files import Attachment, FileError, Files, Upload
from src.runtime.deadline import Deadline
from src.runtime.tasks import spawn
from src.sandbox import inputs, outputs
from src.sandbox.protocol import Contents, Job, Outcome, SandboxError
from src.sandbox.service import Sandbox

T = TypeVar("T")
TextReader = Callable[[Attachment, bytes], str]  # a file that the code has made has no id
MAX_UPLOADS = 20
_WORK, _OUT = "work/", "work/out/"


class Report(Struct, frozen=True):
    outcome: Outcome
    names: list[str]  # of the files that the code had
    changed: Contents  # by name
    notes: list[str]  # on files that it did not have, and on those in `out/`


class Folder:
    """Not for two threads at once."""

    def __init__(self) -> None:
        self.starting: Future[None] | None = None  # the sandbox's early start
        self._downloads: dict[str, bytes] = {}  # by id
        self._texts: dict[tuple[str, int], bytes] = {}  # by name and hash
        self._made: dict[str, bytes] = {}  # by path, as are the next two
        self._removed: set[str] = set()
        self._passed: dict[str, Upload] = {}

    def clear(self) -> None:
        self._made, self._removed, self._passed = {}, set(), {}

    @property
    def uploads(self) -> dict[str, Upload]:
        """By path, the last version of each file in `out/`, if it has passed the checks."""
        return {path: self._passed[path] for path in sorted(self._passed)[:MAX_UPLOADS]}

    def run(
        self,
        sandbox: Sandbox,
        job: Job,
        files: Files,
        max_file_bytes: int,
        read_text: TextReader,
        deadline: Deadline,
    ) -> Report:
        """Only a run that ends well changes the folder."""
        named = inputs.by_name(files.listed())
        given, notes = self._download(files, named, job.code, max_file_bytes, deadline)
        given = {path: data for path, data in given.items() if path not in self._removed}
        given |= self._made
        texts = self._read_texts(given, named, job.code, read_text)
        if self.starting:  # a run that overtook it would start a second container
            with contextlib.suppress(SandboxError):
                deadline.wait(self.starting)
        outcome, changed = sandbox.run(job, given | texts, deadline)
        made = {p: data for p, data in self._made.items() if p not in outcome.removed} | {**changed}
        if (
            sum(map(len, made.values())) > job.limits.kept_bytes
            or len(made) > job.limits.kept_files
        ):
            outcome, changed, made = Outcome("kept", outcome.printed), {}, self._made
        passed, remarks = self._check(changed, deadline)
        deadline.check()  # if the model is told that the call did not finish, nothing has changed
        self._made = made
        self._removed.update(outcome.removed)
        unchanged = made.keys() - changed.keys()
        self._passed = {p: file for p, file in self._passed.items() if p in unchanged} | passed
        if len(self._passed) > MAX_UPLOADS:
            remarks.append(f"Only {MAX_UPLOADS} files are sent. Put them in a zip instead.")
        changed = {path.removeprefix(_WORK): data for path, data in changed.items()}
        return Report(outcome, [p.removeprefix(_WORK) for p in given], changed, notes + remarks)

    def _download(
        self, files: Files, named: dict[str, Attachment], code: str, limit: int, deadline: Deadline
    ) -> tuple[dict[str, bytes], list[str]]:
        def download(file: Attachment) -> bytes:
            if file.id not in self._downloads:
                self._downloads[file.id] = files.read(file.id, limit, deadline)
            return self._downloads[file.id]

        large = {name: file for name, file in named.items() if file.size > limit}
        rest = {name: file for name, file in named.items() if name not in large}
        chosen = inputs.choose(rest, files.asked_about(), code)
        found, problems = _each(chosen, lambda name: download(named[name]))
        problems |= {
            name: str(FileError.too_large(name, f.size, limit)) for name, f in large.items()
        }
        notes = [f"Not in the folder: {problem}" for problem in problems.values()]
        if left := [name for name in rest if name not in chosen]:
            notes.append(f"Not in the folder until the code names them: {', '.join(left[:30])}")
        if renamed := [name for name in found if name != named[name].name and name not in code]:
            notes.append(f"Also in the folder (numbered namesakes are older): {', '.join(renamed)}")
        return {_WORK + name: data for name, data in found.items()}, notes

    def _read_texts(
        self, given: Contents, named: dict[str, Attachment], code: str, read_text: TextReader
    ) -> dict[str, bytes]:
        def read(name: str) -> bytes:
            data = given[_WORK + name]
            if (key := (name, hash(data))) not in self._texts:
                file = named.get(name) if _WORK + name not in self._made else None
                self._texts[key] = _json(text=read_text(file or Attachment("", name), data))
            return self._texts[key]

        names = [path.removeprefix(_WORK) for path in given]
        texts, problems = _each(inputs.read_as_text(code, names), read)
        texts |= {name: _json(error=problem) for name, problem in problems.items()}
        return {f"texts/{name}": text for name, text in texts.items()}

    def _check(self, changed: Contents, deadline: Deadline) -> tuple[dict[str, Upload], list[str]]:
        def check(path: str) -> tuple[Upload, str]:
            name = outputs.file_name(path.removeprefix(_OUT).replace("/", "_")) or "file"
            return outputs.checked(name, changed[path], deadline)

        passed, problems = _each([path for path in changed if path.startswith(_OUT)], check)
        notes = [f"{upload.name}: {note}" for upload, note in passed.values() if note]
        notes += [f"Will not be sent: {problem}" for problem in problems.values()]
        return {path: upload for path, (upload, _) in passed.items()}, notes


def _each(names: list[str], work: Callable[[str], T]) -> tuple[dict[str, T], dict[str, str]]:
    """Work on all at once. Gives the results, and what was wrong with the other files."""
    running: dict[str, Future[T]] = {name: spawn(work, name) for name in names}
    results, problems = {}, {}
    for name, future in running.items():
        try:
            results[name] = future.result()
        except FileError as error:
            problems[name] = str(error)
    return results, problems


def _json(**fields: str) -> bytes:
    return json.dumps(fields, ensure_ascii=False).encode(errors="replace")
