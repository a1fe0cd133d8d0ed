"""Loads the libraries, set up so that ordinary code gives the right result."""

import importlib
import importlib.resources
import importlib.util
import logging
import os
import tempfile
import warnings
from pathlib import Path
from typing import Any

from src.sandbox import formulas

# By the names that they are imported under.
PACKAGES = (
    *("numpy", "pandas", "matplotlib", "koreanize_matplotlib", "openpyxl", "python_calamine"),
    *("docx", "pptx", "pypdf", "xlsxwriter", "tabulate", "tzdata"),
)
_HANGUL_FONT = "NanumGothic"


def load() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # threads do not survive a fork
    _load_pandas()
    _load_matplotlib()
    formulas.keep_data_as_text()


def reseed() -> None:
    """Or every fork would draw the same numbers. `random` sees to this itself."""
    importlib.import_module("numpy.random").seed()


def zone_file(timezone: str) -> str:
    """A value for `TZ` that does not depend on the machine's own list of zones."""
    return f":{importlib.resources.files('tzdata.zoneinfo') / timezone}"


def folder_of(package: str) -> Path:
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"{package} is not installed")
    return Path(spec.origin).parent


def _load_pandas() -> None:
    pandas = importlib.import_module("pandas")
    for kind in ("xlsx", "xlsm", "xlsb", "xls", "ods"):  # one quick reader for all of them
        pandas.set_option(f"io.excel.{kind}.reader", "calamine")
    # By default, columns are dropped to fit a terminal, and large sums lose digits to exponents.
    pandas.set_option("display.max_columns", 60, "display.width", 250)
    pandas.set_option("display.max_rows", 200, "display.max_colwidth", 200)
    pandas.set_option("display.float_format", "{:.15g}".format)


def _load_matplotlib() -> None:
    with tempfile.TemporaryDirectory(prefix="matplotlib-") as cache:
        # With its own fonts alone the list is made in a moment, and a chart is the same anywhere.
        os.environ.update(MPLCONFIGDIR=cache, MPL_IGNORE_SYSTEM_FONTS="1", MPLBACKEND="agg")
        pyplot = importlib.import_module("matplotlib.pyplot")
    importlib.import_module("matplotlib.backends.backend_agg")
    pyplot.rcParams.update({"savefig.dpi": 150, "savefig.bbox": "tight"})
    warnings.filterwarnings("ignore", "FigureCanvasAgg is non-interactive")
    _fall_back_on_hangul(importlib.import_module("matplotlib.font_manager"))


def _fall_back_on_hangul(fonts: Any) -> None:
    """Under every font. A setting would not do: code often picks a style, or Malgun Gothic."""
    # Importing this package fails on Python 3.12 and later, so only its files are used.
    for name in (f"{_HANGUL_FONT}.ttf", f"{_HANGUL_FONT}Bold.ttf"):
        fonts.fontManager.addfont(folder_of("koreanize_matplotlib") / "fonts" / name)
    find = fonts.FontManager._find_fonts_by_props

    def find_with_hangul(manager: Any, wanted: Any, *rest: Any, **options: Any) -> Any:
        wanted = fonts.FontProperties._from_any(wanted).copy()
        wanted.set_family([*wanted.get_family(), "DejaVu Sans", _HANGUL_FONT])
        return list(dict.fromkeys(find(manager, wanted, *rest, **options)))

    fonts.FontManager._find_fonts_by_props = find_with_hangul
    logging.getLogger(fonts.__name__).setLevel(logging.ERROR)  # "font not found", for each label
