"""Attachments of each kind, by size."""

import functools
import zipfile

from tests.stack import samples
from tests.stack.fleet import ROOT

SAVED = ROOT / "tests" / "documents" / "files"


def clauses(count):
    return [f"{n}. 대금은 납품일로부터 30일 안에 지급한다." for n in range(count)]


def sheet(rows):
    return samples.xlsx([["지점", "매출"], *([f"지점{n % 20}", n] for n in range(rows))])


def rtf(paragraphs):
    body = "".join(rf"\pard{{\b {n}.}} \u45824?\u44552? is due.\par " for n in range(paragraphs))
    return rf"{{\rtf1\ansi {body}}}".encode()


def documents(count):
    return {f"{n}.docx": samples.docx(clauses(100)) for n in range(count)}


# By suffix: the unit, the usual size, and what makes a file of a size.
SCALED = {
    "docx": ("paragraphs", 500, lambda size: samples.docx(clauses(size))),
    "pptx": ("slides", 30, lambda size: samples.pptx([(each, each) for each in clauses(size)])),
    "xlsx": ("rows", 5000, sheet),
    "rtf": ("paragraphs", 500, rtf),
    "hwpx": ("paragraphs", 500, lambda size: samples.hwpx(clauses(size))),
    "eml": ("documents inside", 2, lambda size: samples.eml("See these.", documents(size))),
    "zip": ("documents inside", 5, lambda size: samples.archive(documents(size))),
}
# Nothing here can write a large one, so ten times as much is ten files.
FIXED = {
    "hwp": lambda: samples.hwp("\n".join(clauses(20))),
    "doc": lambda: zipfile.ZipFile(SAVED / "libreoffice.zip").read("clauses.doc"),
    "heic": (SAVED / "red.heic").read_bytes,
}
KINDS = {suffix: each[:2] for suffix, each in SCALED.items()} | dict.fromkeys(FIXED, ("files", 1))


@functools.cache
def files_of(suffix, size):
    """Their contents, by name."""
    if suffix in FIXED:
        return {f"{n}.{suffix}": FIXED[suffix]() for n in range(size)}
    return {f"a.{suffix}": SCALED[suffix][2](size)}
