"""When each row of a table was sampled: from its time column, or from a rate."""

import numpy as np
import pandas as pd

from kinesics.core import limits
from kinesics.core.arrays import Floats, Integers
from kinesics.core.clock import timing_of
from kinesics.core.errors import InputError
from kinesics.core.track import Timing
from kinesics.formats.layout import TIME_COLUMNS
from kinesics.formats.table import Table

CLOCK_TIME = r"\d+(?::\d\d){1,2}(?:[.,]\d+)?"
_GIVE_A_RATE = "Give its rate in Hz, with --rate or in the study's rate column."
_LONGEST_STEP_S = 4  # A column that steps by more and does not name its unit is in milliseconds.


def time_rows(
    table: Table,
    rate: float | None,
    rows: Integers,
    *,
    first_frame: int = 0,
    max_rate: float = np.inf,
) -> tuple[Timing, Integers]:
    """Time these rows. Returns their `Timing`, and the rows that it covers in the order of time.

    A sound time column always wins. `rate` times a table that has none, by its `frame` column or
    else row by row. A time column that implies `max_rate` or more is not sound.
    """
    column = table.find(*TIME_COLUMNS)
    if column is None:
        problem = "has no time column (time_s, time or timestamp), and there is no default rate."
    else:
        times, timed = _in_order(_seconds(table, column), rows)
        problem = _fault(table, column, times, max_rate)
        if not problem:
            limits.check_duration(table.path, times[-1] - times[0])
            timing = timing_of(times)
            limits.check_rate(table.path, timing.rate)
            if rate and abs(rate / timing.rate - 1) > 0.01:
                table.notes.append(
                    f"{table.path.name} is timed by its own clock at {timing.rate:.4g} Hz, "
                    f"not by the given {rate:g} Hz."
                )
            return timing, timed
    if rate is None:
        raise InputError(f"{table.path}: {problem} {_GIVE_A_RATE}")
    frames: Floats = np.arange(rows.size, dtype=np.float64)
    if (column := table.find("frame")) is not None:
        frames, rows = _in_order(table.numbers(column), rows)
        if not frames.size or (np.diff(frames) == 0).any():
            raise InputError(
                f"{table.path}: its frame numbers repeat or are missing, as when a file holds "
                "several faces. Save one file a person, or name them in a person column."
            )
        frames = frames - min(first_frame, frames[0])
    elif any(key.startswith("time") for key in table.keys):
        table.notes.append(f"{table.path.name} is timed row by row at the given {rate:g} Hz.")
    limits.check_duration(table.path, (frames[-1] - frames[0]) / rate)
    return Timing.regular(frames / rate, rate), rows


def _in_order(clock: Floats, rows: Integers) -> tuple[Floats, Integers]:
    rows = rows[~np.isnan(clock[rows])]
    rows = rows[np.argsort(clock[rows], kind="stable")]
    return clock[rows], rows


def _seconds(table: Table, column: int) -> Floats:
    try:
        return table.numbers(column) / (1000 if table.keys[column] == "time_ms" else 1)
    except InputError:
        cells = pd.Series(table.text(column))
        if not cells.str.fullmatch(f"({CLOCK_TIME})?").all():
            raise
    return clock_seconds(cells)


def clock_seconds(cells: pd.Series) -> Floats:
    """Cells that are `CLOCK_TIME` or empty, in seconds."""
    cells = cells.str.replace(",", ".")
    in_full = cells.mask(cells.str.count(":") == 1, "0:" + cells)
    parts = in_full.str.split(":", expand=True).reindex(columns=range(3))
    return parts.apply(pd.to_numeric, errors="coerce").to_numpy(float) @ np.array(
        [3600.0, 60.0, 1.0]
    )


def _fault(table: Table, column: int, times: Floats, max_rate: float) -> str:
    """Why these ascending times cannot be trusted, or ""."""
    name, steps = table.names[column], np.diff(times)
    if not steps.size:
        return f"column {name!r} holds fewer than two times."
    if not steps.all():
        return (
            f"column {name!r} repeats the time {times[steps.argmin()]:g}, so it is rounded, broken "
            "or shared by several people. Remove repeated rows, or name people in a person column. "
            "Or else:"
        )
    step = float(np.median(steps))
    if step * max_rate <= 1:
        return f"column {name!r} steps by {step:.3g} s, which is not the video's real time."
    if step > _LONGEST_STEP_S and table.keys[column] in ("time", "timestamp"):
        return (
            f"column {name!r} steps by {step:g}, which looks like milliseconds. Rename it "
            "time_ms, or time_s if it is in seconds. Or else:"
        )
    return ""
