"""study.csv and study.xlsx: a row for each person and file."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import pandas as pd
from pydantic import BeforeValidator, Field
from python_calamine import CalamineError

from kinesics.core import limits
from kinesics.core.channels import name_key
from kinesics.core.errors import InputError
from kinesics.core.options.base import Rate, Settings
from kinesics.core.track import Region
from kinesics.formats.layout import SEPARATORS, read_text, split_line

STUDY_NAMES = ("study.csv", "study.xlsx")
_Face = TypeVar("_Face")
_REQUIRED = {"recording", "file"}
_LINES_TO_SEARCH = 30
_LABELS = ("person", "channel", "group", "role", "condition")
_R_MISSING = ("NA", "#N/A")


def _decimal(cell: object) -> object:
    if isinstance(cell, str) and cell.lower() == "auto":
        raise ValueError("Give it in seconds: this version cannot find it from the sound")
    return cell.replace(",", ".") if isinstance(cell, str) else cell


def _region(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    parts = re.split(r"[\s,;]+", cell.strip("()[] "))
    if len(parts) != 4 or not all(map(str.isdecimal, parts)) or not all(map(int, parts[2:])):
        raise ValueError("Write it as 'x y width height' in whole pixels, such as '0 40 320 400'")
    return parts


_Decimal = BeforeValidator(_decimal)


class StudyRow(Settings):
    """One row. docs/inputs.md explains the columns."""

    recording: str
    file: Path
    person: str = ""
    column: str = ""
    channel: str = ""
    equals: str = ""
    rate: Annotated[Rate | None, _Decimal] = None
    group: str = ""
    role: str = ""
    condition: str = ""
    start_s: Annotated[float | None, _Decimal] = None
    end_s: Annotated[float | None, _Decimal] = None
    region: Annotated[Region | None, BeforeValidator(_region)] = None
    offset_s: Annotated[float, _Decimal] = 0.0
    face: Annotated[int, Field(ge=1, le=limits.MAX_PEOPLE)] | None = None
    neutral_start_s: Annotated[float | None, _Decimal] = None
    neutral_end_s: Annotated[float | None, _Decimal] = None
    attributes: dict[str, str] = Field(default_factory=dict)

    def chosen_face(self, faces: Sequence[_Face]) -> _Face:
        """The one that `face` names, among a file's people from left to right."""
        if self.face is None or self.face > len(faces):
            raise InputError(
                f"{self.file}: has no face {self.face}, only {len(faces)}. Faces count from 1 at "
                "the left."
            )
        return faces[self.face - 1]


_COLUMNS = {name: name for name in StudyRow.model_fields if name != "attributes"} | {
    "start": "start_s",
    "end": "end_s",
    "offset": "offset_s",
    "rate_hz": "rate",
}


def is_study(path: Path) -> bool:
    """Whether a file is a study, by its name or by its header."""
    if path.suffix.lower() == ".xlsx" or path.stem.lower() == "study":
        return True
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        return False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return _separator(file.read(8192)) is not None


def read_study(path: Path) -> list[StudyRow]:
    """The study's rows, with each `file` taken relative to the study's folder."""
    cells = _excel_cells(path) if path.suffix.lower() == ".xlsx" else _text_cells(path)
    top = next((i for i, row in enumerate(cells) if _is_header(row)), None)
    if top is None:
        raise InputError(
            f"{path}: has no header row with the columns 'recording' and 'file'. A study needs "
            "both, and a row for each person and file."
        )
    header = [_COLUMNS.get(name_key(name), name) for name in cells[top]]
    if repeated := next((name for name in header if name and header.count(name) > 1), None):
        raise InputError(f"{path}: has two columns named {repeated!r}. Rename or remove one.")
    rows = [
        _row(path, number, header, row)
        for number, row in enumerate(cells[top + 1 :], top + 2)
        if any(row)
    ]
    if not rows:
        raise InputError(f"{path}: lists no files. Add a row for each person and file.")
    return _one_spelling(rows)


def _one_spelling(rows: list[StudyRow]) -> list[StudyRow]:
    """`Patient` and `patient` are one role, spelled as it was first. So for the other labels."""
    seen: dict[tuple[str, str], str] = {}

    def first(column: str, label: str) -> str:
        key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
        return seen.setdefault((column, key), label)

    return [
        row.model_copy(update={column: first(column, getattr(row, column)) for column in _LABELS})
        for row in rows
    ]


def _row(path: Path, number: int, header: list[str], cells: list[str]) -> StudyRow:
    where = f"{path}, row {number}"
    if any(cells[len(header) :]):
        raise InputError(
            f"{where}: has more cells than the header. Put quotes around any cell with a comma."
        )
    filled = {
        name: cell
        for name, cell in zip(header, cells, strict=False)
        if name and cell and (cell not in _R_MISSING or name in _REQUIRED)
    }
    if missing := sorted(_REQUIRED - filled.keys()):
        raise InputError(f"{where}: {missing[0]!r} is empty. Fill it in, or remove the row.")
    values: dict[str, Any] = {name: cell for name, cell in filled.items() if name in _COLUMNS}
    values["attributes"] = {name: cell for name, cell in filled.items() if name not in _COLUMNS}
    values["file"] = path.parent / Path(values["file"].replace("\\", "/"))
    row = StudyRow.checked(values, where)
    if row.start_s is not None and row.end_s is not None and row.end_s <= row.start_s:
        raise InputError(f"{where}: end_s is not after start_s. Give both in seconds.")
    if (row.neutral_start_s is None) != (row.neutral_end_s is None):
        raise InputError(f"{where}: needs both neutral_start_s and neutral_end_s, or neither.")
    if row.equals and not row.column:
        raise InputError(f"{where}: 'equals' needs the 'column' that holds the code. Name it.")
    return row


def _is_header(cells: list[str]) -> bool:
    return _REQUIRED.issubset(map(name_key, cells))


def _separator(text: str) -> str | None:
    for line in text.split("\n")[:_LINES_TO_SEARCH]:
        for separator in SEPARATORS:
            if _is_header(split_line(line, separator)):
                return separator
    return None


def _text_cells(path: Path) -> list[list[str]]:
    text = read_text(path)
    rows = csv.reader(io.StringIO(text), delimiter=_separator(text) or ",", skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise InputError(f"{path}: cannot be read ({error}). Look for an unclosed quote.") from None


def _excel_cells(path: Path) -> list[list[str]]:
    """The first sheet that holds a study."""
    try:
        sheets = pd.read_excel(
            path, None, header=None, dtype=str, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise InputError(f"{path}: is not an Excel workbook ({error}). Save it again.") from None
    texts = (sheet.map(str.strip).to_numpy().tolist() for sheet in sheets.values())
    return next((cells for cells in texts if any(map(_is_header, cells))), [])
