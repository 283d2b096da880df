"""Label files: a row for each thing that was rated, and a column for each outcome."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from kinesics.core.channels import name_key, spelling_key
from kinesics.core.errors import InputError
from kinesics.core.labels import PEOPLE_KEYS, Labels
from kinesics.formats.layout import MISSING, NUMBER
from kinesics.formats.sheet import read_sheet

_RESERVED = ("recording", "rater", *PEOPLE_KEYS, "start_s", "end_s")
_FROM_THE_STUDY = ("group", "condition", "role", "role_a", "role_b", "file")
_NUMBER = re.compile(NUMBER.replace("|inf(?:inity)?", ""), re.IGNORECASE)


def read_labels(path: Path, layouts: Sequence[Sequence[str]], wanted: Sequence[str]) -> Labels:
    """Read the `wanted` outcomes, or every column of numbers.

    `layouts` are the sets of key columns that may stand beside `recording`.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path of the labels.")
    sheet = read_sheet(path, ["recording"])
    if sheet is None or not sheet.rows:
        raise InputError(
            f"{path}: has no rows under a header with the column 'recording'. Labels need that "
            "column, and one for each outcome."
        )
    header = [name_key(n) if name_key(n) in _RESERVED else n for n in sheet.header]
    cells = dict(sheet._replace(header=header).cells())
    table = pd.DataFrame(
        cells.values(), index=list(cells), columns=[n for n in header if n], dtype=str
    )
    table = table.fillna("")
    keys = ["recording", *_layout(path, table, layouts)]
    for key in keys + ["rater"] * bool("rater" in table and table["rater"].any()):
        if (empty := table[key] == "").any():
            raise InputError(f"{path}, row {empty.idxmax()}: {key!r} is empty. Fill it in.")
    raters = table["rater"] if "rater" in table else pd.Series("", table.index)
    outcomes = _outcomes(path, table, wanted)
    found = table[keys].assign(rater=raters.groupby(raters.map(spelling_key)).transform("first"))
    found[outcomes] = np.column_stack([_numbers(path, table[name]) for name in outcomes])
    return Labels(path, found, keys, outcomes)


def _layout(path: Path, table: pd.DataFrame, layouts: Sequence[Sequence[str]]) -> Sequence[str]:
    used = [name for name in _RESERVED[2:] if name in table and table[name].any()]
    for layout in layouts:
        if set(layout) == set(used):
            return layout
    choices = "; or ".join(" and ".join(layout) or "nothing" for layout in layouts)
    raise InputError(
        f"{path}: names what is rated by {' and '.join(['recording', *used])}. Beside 'recording', "
        f"these labels take {choices}."
    )


def _outcomes(path: Path, table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    free = {name_key(name): name for name in table if name not in _RESERVED}
    for name in wanted:
        if name_key(name) not in free:
            choices = ", ".join(free.values()) or "none: add one"
            raise InputError(f"{path}: has no outcome {name!r}. Its outcomes are {choices}.")
    if wanted:
        return list(dict.fromkeys(free[name_key(name)] for name in wanted))
    found = []
    for key, name in free.items():
        filled = table[name][~table[name].str.lower().isin(MISSING)]
        if key not in _FROM_THE_STUDY and 2 * filled.str.fullmatch(_NUMBER).sum() > len(filled):
            found.append(name)
    if not found:
        raise InputError(f"{path}: has no column of ratings. Add one, with a number in each row.")
    return found


def _numbers(path: Path, cells: pd.Series) -> pd.Series:
    filled = cells[~cells.str.lower().isin(MISSING)]
    if not (is_number := filled.str.fullmatch(_NUMBER)).all():
        row = is_number.idxmin()
        raise InputError(
            f"{path}, row {row}: {cells.name!r} is {cells[row]!r}, which is not a number. Correct "
            "it, or empty the cell."
        )
    return filled.str.replace(",", ".").astype(float).reindex(cells.index)
