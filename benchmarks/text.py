"""CPU time on the text that is hardest to page and to search for addresses."""

import time

from src.core.links import KnownLinks
from src.slack.markdown import Pages

HARD = {  # how a text starts, and what it then repeats
    "One word": ("", "a"),
    "Brackets": ("", "["),
    "Headings": ("", "# a\n"),
    "An open fence": ("```", "a"),
    "A wide table": ("|a" * 250 + "\n" + "|-" * 250 + "\n", "x\n"),
    "Backticks": ("", "`"),
    "One cell": ("|a|\n|-|\n|", "b "),
    "Dots": ("", "a."),
    "A Korean address": ("https://example.com/", "가"),
}


def rows(_):
    for name, (start, unit) in HARD.items():
        row = {"Text": name}
        for size in (30_000, 60_000):
            text = start + unit * (size // len(unit)) + "x"
            row[f"Paging {size:,}, ms"] = _cpu_ms(_page, text)
            row[f"Addresses {size:,}, ms"] = _cpu_ms(KnownLinks().add, text)
        yield row


def _page(text):
    pages = Pages(3000, lambda url: False)
    pages.feed(text)
    pages.render(final=True)


def _cpu_ms(work, text):
    began = time.process_time()
    work(text)
    return round((time.process_time() - began) * 1000)
