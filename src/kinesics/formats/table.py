"""`Table`: the numbers in a delimited text file, however a tracker or a spreadsheet saved them."""

import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kinesics.core import limits
from kinesics.core.arrays import Floats
from kinesics.core.channels import name_key
from kinesics.core.errors import InputError
from kinesics.formats.layout import MISSING, NUMBER, find_layout, read_text

_NUMBER_LIKE = rf"^({NUMBER}|[-+]?\d[\d\s\xa0.,']*)\s*[^\d\s]{{0,4}}$"
_MISSING = pa.array(sorted(MISSING))


class Table:
    """A file's header, and its columns by position. Only the columns asked for are parsed."""

    def __init__(self, path: Path) -> None:
        text = read_text(path)
        layout = find_layout(text)
        if layout is None:
            cause = "has no rows of numbers" if text.strip() else "is empty"
            raise InputError(
                f"{path}: {cause}. Export it again, or check that it is the right file."
            )
        if len(layout.names) > limits.MAX_COLUMNS:
            raise InputError(
                f"{path}: has {len(layout.names):,} columns, and the limit is "
                f"{limits.MAX_COLUMNS:,}. Time must run down the rows; keep the columns you need."
            )
        self.path, self.names, self.has_header = path, layout.names, layout.has_header
        self.notes: list[str] = []
        self._layout = layout
        self._body = text.split("\n", layout.first_row)[-1]
        self._cells: dict[int, pa.Array] = {}

    @cached_property
    def keys(self) -> list[str]:
        """The names without their letter case and punctuation."""
        return [name_key(name) for name in self.names]

    def find(self, *keys: str) -> int | None:
        """The position of the first of these columns that the table has."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def load(self, columns: Iterable[int]) -> None:
        """Parse these columns in one pass, ahead of `text` and `numbers`."""
        wanted = [str(column) for column in columns if column not in self._cells]
        if not wanted:
            return
        uneven: list[str] = []

        def skip(row: pyarrow.csv.InvalidRow) -> str:
            if row.text.replace(self._layout.separator, "").strip():
                uneven.append(row.text)
                return "error"
            return "skip"

        try:
            parsed = pyarrow.csv.read_csv(
                pa.py_buffer(self._rows),
                pyarrow.csv.ReadOptions(
                    use_threads=False, column_names=list(map(str, range(len(self.names))))
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._layout.separator,
                    # With one column, an empty line is an empty cell.
                    ignore_empty_lines=len(self.names) > 1,
                    invalid_row_handler=skip,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted
                ),
            )
        except pa.ArrowInvalid as error:
            raise InputError(
                self._uneven(uneven[0]) if uneven else f"{self.path}: {error}"
            ) from None
        for name in wanted:
            self._cells[int(name)] = pc.utf8_trim(parsed[name].combine_chunks(), ' \t"\xa0')

    def text(self, column: int) -> list[str]:
        """A column as it is written."""
        self.load([column])
        return self._cells[column].to_pylist()

    def is_words(self, column: int) -> bool:
        """Whether a column holds remarks, dates or labels. A number with its unit is none."""
        cells = self._present(column).drop_null()[:200]
        numbers = (
            pc.sum(pc.match_substring_regex(cells, _NUMBER_LIKE, ignore_case=True)).as_py() or 0
        )
        return 2 * numbers < len(cells)

    def numbers(self, column: int) -> Floats:
        """A column as float64. Empty, missing and infinite values are NaN."""
        cells = self._present(column)
        self._refuse_thousands(column, cells)
        try:
            values = pc.cast(pc.replace_substring(cells, ",", "."), pa.float64())
        except pa.ArrowInvalid:
            valid = pc.match_substring_regex(cells, f"^{NUMBER}$", ignore_case=True)
            row = max(pc.index(valid, False).as_py(), 0)
            raise InputError(
                f"{self.where(column, row)} is {cells[row].as_py()!r}, which is not a plain "
                "number. Correct it, or empty the cell to make it a gap."
            ) from None
        numbers = values.to_numpy(zero_copy_only=False)
        return np.where(np.abs(numbers) < np.finfo(np.float32).max, numbers, np.nan)

    def where(self, column: int, row: int) -> str:
        """The start of a message about one cell."""
        return f"{self.path}: data row {row + 1} of column {self.names[column] or column + 1!r}"

    def _present(self, column: int) -> pa.Array:
        self.load([column])
        cells = self._cells[column]
        return pc.if_else(pc.is_in(pc.ascii_lower(cells), _MISSING), None, cells)

    def _refuse_thousands(self, column: int, cells: pa.Array) -> None:
        """Stop at a column such as 16, 987, 1,705, where the mark could be read either way."""
        for mark in ",." if self._layout.separator == ";" else ",":
            marked = cells.filter(pc.match_substring(cells, mark))
            grouped = pc.match_substring_regex(marked, rf"^-?[1-9]\d{{0,2}}(\{mark}\d{{3}})+$")
            if len(marked) and pc.all(grouped).as_py():
                whole = pc.any(pc.match_substring_regex(cells, r"^-?\d{2,3}$")).as_py()
                if whole:
                    row = pc.index(cells, marked[0]).as_py()
                    raise InputError(
                        f"{self.where(column, row)} is {marked[0].as_py()!r}, where {mark!r} could "
                        "mark decimals or thousands. Save the file without thousands separators."
                    )

    @cached_property
    def _rows(self) -> bytes:
        """The data rows, without empty ones at the end or a last one that was cut off."""
        body, separator = self._body, self._layout.separator
        if self._layout.aligned:
            body = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", body))
        filled = len(body.rstrip(f"{separator}\n "))
        end = body.find("\n", filled)
        if end >= 0:
            return body[:end].encode()
        rest, _, last = body.rpartition("\n")
        if rest and last.count(separator) < len(self.names) - 1:
            self.notes.append(f"The last line of {self.path.name} is cut off, and was left out.")
            return rest.encode()
        return body.encode()

    def _uneven(self, row: str) -> str:
        separator, columns = self._layout.separator, len(self.names)
        cells = row.count(separator) + 1
        if separator == "," and cells > columns:
            fix = (
                "Commas seem to be both the separator and the decimal mark, which cannot be "
                "undone. Export it again with decimal points."
            )
        else:
            fix = "Complete or remove that row."
        return f"{self.path}: the row {row[:60]!r} has {cells} cells, not {columns}. {fix}"
