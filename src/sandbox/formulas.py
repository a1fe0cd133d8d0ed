"""In a workbook, only what the code itself spells out becomes a formula. Data stays text.

openpyxl and XlsxWriter take any string that begins with `=` for a formula, whoever wrote it.
"""

import ast
import importlib
import re
from typing import Any

_LOOKS_LIKE_ONE = re.compile(r"\{?=[^=>]")
_made_text: list[str] = []


class Formula(str):
    """A string that is meant as a formula. pandas hands on plain strings, so it writes none."""


def mark_those_written(tree: ast.Module) -> ast.Module:
    """Wrap `"=SUM(A:A)"` and `f"=A{row}*2"` in `Formula(...)`."""
    return ast.fix_missing_locations(_Marker().visit(tree))  # type: ignore[no-any-return]


def note() -> str:
    if not _made_text:
        return ""
    return (
        f"[{len(_made_text)} cells such as {_made_text[0][:40]!r} were written as text, as data "
        "should be. If a formula is meant, set the cell to Formula(text) with openpyxl.]"
    )


def keep_data_as_text() -> None:
    cell = importlib.import_module("openpyxl.cell.cell").Cell
    parser = importlib.import_module("openpyxl.worksheet._reader").WorkSheetParser
    sheet = importlib.import_module("xlsxwriter.worksheet").Worksheet
    bind, parse, write = cell._bind_value, parser.parse_formula, sheet._write_token_as_string

    def bind_value(self: Any, value: object) -> None:
        bind(self, value)
        if self.data_type != "f" or not isinstance(value, str):
            return
        if isinstance(value, Formula):
            self._value = Formula(self._value)  # so that it can be copied to another cell
        else:
            self.data_type = "s"
            _made_text.append(value)

    def parse_formula(self: Any, element: object) -> object:
        found = parse(self, element)
        return Formula(found) if isinstance(found, str) else found

    def write_string(self: Any, text: str, *place_and_format: object) -> object:
        if not text or isinstance(text, Formula):
            return write(self, text, *place_and_format)
        if text.startswith(("=", "{=")):
            _made_text.append(text)
        return self._write_string(*place_and_format)  # nor a link: a long one would be dropped

    cell._bind_value, parser.parse_formula = bind_value, parse_formula
    sheet._write_token_as_string = write_string


class _Marker(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        is_formula = isinstance(node.value, str) and _LOOKS_LIKE_ONE.match(node.value)
        return _marked(node) if is_formula else node

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        match node.values:
            case [ast.Constant(value=str(start)), *_] if _LOOKS_LIKE_ONE.match(f"{start}A"):
                return _marked(node)
        return node

    def visit_match_case(self, node: ast.match_case) -> ast.match_case:
        node.body = [self.visit(each) for each in node.body]  # a pattern cannot hold a call
        return node


def _marked(node: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(ast.Name("Formula", ast.Load()), [node], []), node)
