"""Label files: a row for each thing that was rated, and a column for each outcome."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kinesics.core.channels import name_key, spelling_key
from kinesics.core.errors import InputError
from kinesics.core.labels import MOST_CLASSES, PEOPLE_KEYS, Labels
from kinesics.formats.layout import MISSING, NUMBER
from kinesics.formats.sheet import read_sheet
from kinesics.formats.times import CLOCK_TIME, clock_seconds

_RESERVED = ("recording", "rater", *PEOPLE_KEYS, "start_s", "end_s")
_KEYS = {name: name for name in _RESERVED} | {"start": "start_s", "end": "end_s"}
_REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks")
_FROM_THE_STUDY = ("group", "condition", "role", "role_a", "role_b", "file")
_NUMBER = re.compile(NUMBER.replace("|inf(?:inity)?", ""), re.IGNORECASE)


def read_labels(
    path: Path, layouts: Sequence[Sequence[str]], wanted: Sequence[str], *, words: bool = False
) -> Labels:
    """Read the `wanted` outcomes, or every column of numbers.

    `layouts` are the sets of key columns that may stand beside `recording`. With `words`, an
    outcome can also be a column of classes.
    """
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path of the labels.")
    sheet = read_sheet(path, ["recording"])
    if sheet is None or not sheet.rows:
        raise InputError(
            f"{path}: has no rows under a header with the column 'recording'. Labels need that "
            "column, and one for each outcome."
        )
    header = [_KEYS.get(name_key(name), name) for name in sheet.header]
    cells = dict(sheet._replace(header=header).cells())
    table = pd.DataFrame(
        cells.values(), index=list(cells), columns=[n for n in header if n], dtype=str
    )
    table = table.fillna("")
    keys = ["recording", *_layout(path, table, layouts)]
    times = [key for key in keys if key.endswith("_s")]  # Empty for a whole recording.
    for key in keys[: len(keys) - len(times)] + ["rater"] * bool(
        "rater" in table and table["rater"].any()
    ):
        if (empty := table[key] == "").any():
            raise InputError(f"{path}, row {empty.idxmax()}: {key!r} is empty. Fill it in.")
    raters = table["rater"] if "rater" in table else pd.Series("", table.index)
    outcomes = _outcomes(path, table, wanted, words)
    found = table[keys].assign(rater=raters.groupby(raters.map(spelling_key)).transform("first"))
    for name in outcomes:
        is_words = words and not _is_numeric(table[name])
        found[name] = classes(table[name]) if is_words else _numbers(path, table[name])
    for key in times:
        found[key] = _seconds(path, table[key])
    if (
        times
        and (wrong := ~(found["start_s"] < found["end_s"]) & found[times].notna().any(axis=1)).any()
    ):
        raise InputError(f"{path}, row {wrong.idxmax()}: needs a start_s, and an end_s after it.")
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


def _outcomes(path: Path, table: pd.DataFrame, wanted: Sequence[str], words: bool) -> list[str]:
    free = {name_key(name): name for name in table if name not in _RESERVED}
    for name in wanted:
        if name_key(name) not in free:
            choices = ", ".join(free.values()) or "none: add one"
            raise InputError(f"{path}: has no outcome {name!r}. Its outcomes are {choices}.")
    if wanted:
        return list(dict.fromkeys(free[name_key(name)] for name in wanted))
    found = [
        name
        for key, name in free.items()
        if key not in (*_FROM_THE_STUDY, *_REMARKS)
        and (_is_numeric(table[name]) or (words and is_coded(_filled(table[name]))))
    ]
    if not found:
        raise InputError(f"{path}: has no column of ratings. Add one, with a number in each row.")
    return found


def is_coded(cells: pd.Series) -> bool:
    """Whether a few labels come again and again, as classes do and remarks do not."""
    return 1 < cells.map(spelling_key).nunique() <= min(MOST_CLASSES, len(cells) / 2)


def classes(cells: pd.Series) -> pd.Series:
    """Words in the spelling that each had first, or numbers if all are."""
    filled = cells[~cells.str.lower().isin(MISSING - {"none"})]  # "none" can be a class.
    if filled.str.fullmatch(_NUMBER).all():
        return _numbers(Path(), cells)
    return filled.groupby(filled.map(spelling_key)).transform("first").reindex(cells.index)


def _filled(cells: pd.Series) -> pd.Series:
    return cells[~cells.str.lower().isin(MISSING)]


def _is_numeric(cells: pd.Series) -> bool:
    return bool(2 * _filled(cells).str.fullmatch(_NUMBER).sum() > len(_filled(cells)))


def _seconds(path: Path, cells: pd.Series) -> pd.Series:
    on_clock = cells.str.fullmatch(CLOCK_TIME)
    return _numbers(path, cells.mask(on_clock, "")).mask(
        on_clock, clock_seconds(cells.where(on_clock, ""))
    )


def _numbers(path: Path, cells: pd.Series) -> pd.Series:
    filled = _filled(cells)
    if not (is_number := filled.str.fullmatch(_NUMBER)).all():
        row = is_number.idxmin()
        raise InputError(
            f"{path}, row {row}: {cells.name!r} is {cells[row]!r}, which is not a number. Correct "
            "it, or empty the cell."
        )
    return filled.str.replace(",", ".").astype(float).reindex(cells.index)
