"""Tables that people fill in by hand, such as studies and labels, as CSV or Excel."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from python_calamine import CalamineError

from kinesics.core.channels import name_key
from kinesics.core.errors import InputError
from kinesics.formats.layout import SEPARATORS, read_text, split_line

_LINES_TO_SEARCH = 30


class Sheet(NamedTuple):
    """The header, and the rows under it that are not empty, by their number in the file."""

    path: Path
    header: list[str]
    rows: dict[int, list[str]]

    def cells(self) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's number, and its filled cells by their column's name."""
        if repeated := next((n for n in self.header if n and self.header.count(n) > 1), None):
            raise InputError(
                f"{self.path}: has two columns named {repeated!r}. Rename or remove one."
            )
        for number, row in self.rows.items():
            if any(row[len(self.header) :]):
                raise InputError(
                    f"{self.path}, row {number}: has more cells than the header. Put quotes around "
                    "any cell with a comma."
                )
            yield number, {n: cell for n, cell in zip(self.header, row, strict=False) if n and cell}


def read_sheet(path: Path, required: Collection[str]) -> Sheet | None:
    """The table whose header has the `required` columns, if there is one."""
    is_excel = path.suffix.lower() == ".xlsx"
    for cells in _excel_cells(path) if is_excel else [_text_cells(path, required)]:
        for top, header in enumerate(cells):
            if _is_header(header, required):
                rows = enumerate(cells[top + 1 :], top + 2)
                return Sheet(path, header, {number: row for number, row in rows if any(row)})
    return None


def find_separator(text: str, required: Collection[str]) -> str | None:
    """The separator with which one of the first lines is a header of the `required` columns."""
    for line in text.split("\n")[:_LINES_TO_SEARCH]:
        for separator in SEPARATORS:
            cells = split_line(line, separator)
            if len(cells) > 1 and _is_header(cells, required):
                return separator
    return None


def _is_header(cells: list[str], required: Collection[str]) -> bool:
    return set(required).issubset(map(name_key, cells))


def _text_cells(path: Path, required: Collection[str]) -> list[list[str]]:
    text = read_text(path)
    separator = find_separator(text, required) or ","
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise InputError(f"{path}: cannot be read ({error}). Look for an unclosed quote.") from None


def _excel_cells(path: Path) -> list[list[list[str]]]:
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise InputError(f"{path}: is not an Excel workbook ({error}). Save it again.") from None
    return [sheet.map(str.strip).to_numpy().tolist() for sheet in sheets.values()]
