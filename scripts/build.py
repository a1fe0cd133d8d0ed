"""`make build`: dist/app.zip for Lambda's Python 3.13, from any machine and without Docker."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from scripts.options import Arch, parse_options
from src.config import ConfigError
from src.runtime.environment import load_settings

ROOT = Path(__file__).parents[1]
BUNDLE = ROOT / "dist" / "app.zip"
PERSONA_FILE = "system-message.txt"
PYTHON = "3.13"
MAX_MIB = 245  # Lambda's limit is 250
# Amazon Linux 2023 has glibc 2.34.
_PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
# What the function never imports: the terminal's side, a writer of charts, and packages' own tests.
_UNUSED = ("src/cli", "rich", "pygments", "xlsxwriter", "*/tests", "google/genai/tests")
_UV = [sys.executable, "-m", "uv"]


def main() -> None:
    try:
        persona = load_settings().system_message
        build(parse_options(os.environ).arch, persona)
    except ConfigError as error:
        sys.exit(str(error))


def build(arch: Arch, persona: str) -> None:
    python = find_python() or _download_python()
    BUNDLE.unlink(missing_ok=True)  # a failed build must not leave an old one to be deployed
    with tempfile.TemporaryDirectory(prefix="bundle-") as scratch:
        folder = Path(scratch)
        _install(folder, arch, python)
        for source in [ROOT / "app.py", *(ROOT / "src").rglob("*.py")]:
            copy = folder / source.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        if persona:
            (folder / PERSONA_FILE).write_text(persona, encoding="utf-8")
        _prune(folder)
        # Lambda's folder is read-only and a zip's times are coarse, so the bytecode goes unchecked.
        flags = ["-qf", "-j0", "--invalidation-mode=unchecked-hash", "-s", scratch, "-p/var/task"]
        _run([python, "-I", "-W", "ignore", "-m", "compileall", *flags, scratch], "Compiling")
        size = pack(folder, BUNDLE)
    zipped = BUNDLE.stat().st_size / 2**20
    print(f"dist/app.zip: {arch}, {zipped:.0f} MiB, {size:.0f} MiB unzipped", file=sys.stderr)


def pack(folder: Path, target: Path) -> float:
    """Zip the folder, readable by Lambda's user whatever the umask. Returns its size in MiB."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    size = sum(path.stat().st_size for path in files) / 2**20
    if size > MAX_MIB:
        raise ConfigError(f"The bundle has {size:.0f} MiB unzipped, and the limit is {MAX_MIB}.")
    target.parent.mkdir(exist_ok=True)
    unfinished = target.with_suffix(".part")
    with zipfile.ZipFile(unfinished, "w") as archive:
        for path in files:
            entry = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            entry.external_attr = (0o100755 if path.stat().st_mode & 0o100 else 0o100644) << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=3)
    unfinished.replace(target)
    return size


def named_services() -> set[str]:
    """The AWS services for which the code makes a client."""
    code = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "src").rglob("*.py"))
    return set(re.findall(r'\baws\(\s*"([\w-]+)"', code))


def find_python() -> str:
    """Bytecode belongs to one version of Python, so Lambda's is needed to write it."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
    for wanted in [PYTHON, *map(str, pyenv.glob(f"{PYTHON}.*[0-9]"))]:
        command = [*_UV, "python", "find", "--no-project", wanted]
        if found := subprocess.run(command, capture_output=True, text=True).stdout.strip():
            return found
    return ""


def _download_python() -> str:
    subprocess.run([*_UV, "python", "install", "-q", "--no-bin", PYTHON], stdout=sys.stderr)
    if not (found := find_python()):
        raise ConfigError(f"The build needs Python {PYTHON} on PATH, and could not download it.")
    return found


def _install(folder: Path, arch: Arch, python: str) -> None:
    target = ["-p", python, "--python-platform", _PLATFORMS[arch], "--target", str(folder)]
    wheels = ["--only-binary=:all:", "--link-mode=copy", "-r", str(ROOT / "requirements.txt")]
    _run([*_UV, "pip", "install", "-q", *target, *wheels], "Installing the requirements")


def _prune(folder: Path) -> None:
    services = named_services()
    data = (folder / "botocore" / "data").iterdir()
    unnamed = [path for path in data if path.is_dir() and path.name not in services]
    for path in unnamed + [path for pattern in _UNUSED for path in folder.glob(pattern)]:
        shutil.rmtree(path)
    (folder / "olefile" / "olefile2.py").unlink(missing_ok=True)  # Python 2, which does not compile
    # The other commands start with this machine's interpreter; `monty` is the sandbox's worker.
    for path in [*(folder / "bin").iterdir(), folder / ".lock", *folder.rglob("*.pyi")]:
        if path.name != "monty":
            path.unlink(missing_ok=True)


def _run(command: list[str], step: str) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise ConfigError(f"{step} failed.")


if __name__ == "__main__":
    main()
