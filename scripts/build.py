"""`make build`: both bundles for Lambda's Python 3.13, from any machine and without Docker."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from scripts.options import Arch, parse_options
from src.config import ConfigError
from src.runtime.environment import load_settings

ROOT = Path(__file__).parents[1]
BUNDLE = ROOT / "dist" / "app.zip"
SANDBOX_BUNDLE = ROOT / "dist" / "sandbox.zip"
PERSONA_FILE = "system-message.txt"
PYTHON = "3.13"
MAX_MIB = 245  # Lambda's limit is 250
# Amazon Linux 2023 has glibc 2.34.
_PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
# On Lambda, Python runs in the sandbox function, so the bot needs neither these nor what they need.
_NOT_INSTALLED = (
    *("koreanize-matplotlib", "matplotlib", "numpy", "openpyxl", "pandas", "tabulate"),
    *("nono-py", "pyseccomp"),
    "botocore[crt]",  # nor does it sign in with `aws login`
)
SANDBOX_MODULES = ("runner", "executor", "interpreter", "script", "libraries", "formulas")
# What each function never imports: the other's side, the terminal's, and packages' own tests.
_UNUSED = (
    *("src/cli", "rich", "pygments", "*/tests", "google/genai/tests"),
    *(f"src/sandbox/{name}.py" for name in (*SANDBOX_MODULES, "confinement", "local")),
    "olefile/olefile2.py",  # Python 2, which does not compile
    *("*_cli", "dateparser_scripts", "lxml/includes", "cffi", "pycparser"),  # for developers
    *("slack", "pyasn1", "pyasn1_modules"),  # for programs on older packages
    *("openai/*/admin", "openai/*/beta", "google/genai/_gaos"),  # other APIs, loaded on first use
)
# Nor these, unless a tool of your own imports the first of them.
_UNLESS_IMPORTED = (("boto3", "s3transfer"), ("docx",), ("pptx", "xlsxwriter"))
_UNUSED_IN_SANDBOX = (
    *("**/tests", "numpy/f2py", "numpy/_core/include", "matplotlib/mpl-data/sample_data", "share"),
    *("**/*.pyx", "**/*.pxd", "fontTools/**/*.c", "lxml/includes"),
    *("**/NanumGothicExtraBold.ttf", "**/NanumGothicLight.ttf"),
)
_UV = [sys.executable, "-m", "uv"]


def main() -> None:
    try:
        persona = load_settings().system_message
        arch = parse_options(os.environ).arch
        build(arch, persona)
        build_sandbox(arch)
    except ConfigError as error:
        sys.exit(str(error))


def build(arch: Arch, persona: str) -> None:
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = [each for each in declared if re.split(r"[<>=; ]", each)[0] not in _NOT_INSTALLED]
    with _bundle(BUNDLE, arch, ["-c", str(ROOT / "requirements.txt"), *needed]) as folder:
        _copy([ROOT / "app.py", *(ROOT / "src").rglob("*.py")], folder)
        if persona:
            (folder / PERSONA_FILE).write_text(persona, encoding="utf-8")
        services = named_services()
        data = (folder / "botocore" / "data").iterdir()
        unnamed = [f"botocore/data/{p.name}" for p in data if p.is_dir() and p.name not in services]
        _delete([*unnamed, *_UNUSED, *unimported_packages(_code())], folder)


def build_sandbox(arch: Arch) -> None:
    with _bundle(SANDBOX_BUNDLE, arch, ["-r", str(ROOT / "requirements-sandbox.txt")]) as folder:
        own = [f"src/sandbox/{name}.py" for name in (*SANDBOX_MODULES, "protocol", "__init__")]
        _copy([ROOT / name for name in ["src/__init__.py", *own]], folder)
        _delete(_UNUSED_IN_SANDBOX, folder)


@contextlib.contextmanager
def _bundle(target: Path, arch: Arch, requirements: list[str]) -> Iterator[Path]:
    """A folder with the requirements in it, which is compiled and zipped after the block."""
    python = find_python() or _download_python()
    target.unlink(missing_ok=True)  # a failed build must not leave an old one to be deployed
    with tempfile.TemporaryDirectory(prefix="bundle-") as scratch:
        folder = Path(scratch)
        where = ["-p", python, "--python-platform", _PLATFORMS[arch], "--target", scratch]
        wheels = ["--only-binary=:all:", "--link-mode=copy", *requirements]
        _run([*_UV, "pip", "install", "-q", *where, *wheels], "Installing the requirements")
        _delete(["bin", ".lock", "**/*.pyi"], folder)  # commands name this machine's interpreter
        yield folder
        # Lambda's folder is read-only and a zip's times are coarse, so the bytecode goes unchecked.
        flags = ["-qf", "-j0", "--invalidation-mode=unchecked-hash", "-s", scratch, "-p/var/task"]
        _run([python, "-I", "-W", "ignore", "-m", "compileall", *flags, scratch], "Compiling")
        size = pack(folder, target)
    zipped = target.stat().st_size / 2**20
    print(f"dist/{target.name}: {arch}, {zipped:.0f} MiB, {size:.0f} MiB unzipped", file=sys.stderr)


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
    """The AWS services for which the function makes a client."""
    return set(re.findall(r'\b(?:aws|boto3\.client|boto3\.resource)\(\s*"([\w-]+)"', _code()))


def unimported_packages(code: str) -> list[str]:
    imported = re.findall(r"(?m)^\s*(?:import|from) (\w+)", code)
    return [name for group in _UNLESS_IMPORTED if group[0] not in imported for name in group]


def _code() -> str:
    paths = (path for path in (ROOT / "src").rglob("*.py") if path.parent != ROOT / "src" / "cli")
    return "".join(path.read_text(encoding="utf-8") for path in paths)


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


def _copy(sources: Iterable[Path], folder: Path) -> None:
    for source in sources:
        copy = folder / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def _delete(patterns: Iterable[str], folder: Path) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _run(command: list[str], step: str) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        raise ConfigError(f"{step} failed.")


if __name__ == "__main__":
    main()
