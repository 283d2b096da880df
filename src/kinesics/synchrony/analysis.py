"""Synchrony for a whole study: every pair and channel, then the study-level test."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from kinesics.core.options import Options, SynchronyOptions
from kinesics.core.pairs import CONTEXT, KEYS, Pair, pairs_of
from kinesics.core.recording import Recording
from kinesics.core.tables import tidy
from kinesics.core.work import Workers
from kinesics.stats.fdr import q_values
from kinesics.stats.study import over_groups
from kinesics.synchrony.levels import chance_levels
from kinesics.synchrony.wcc import MIN_PRESENT, LagMap, WindowedCrossCorrelation, shrunk_to_fit

_STATISTICS = ["value", "chance", "z", "p", "q"]
_CONTEXT = [*CONTEXT, "chance_from", "draws", "seconds"]
_STUDY_TEST = ["value", "chance", "difference", "low", "high", "d", "t", "p", "q"]
_LAG_MAP_SIZE = (120, 61)


@dataclass(frozen=True)
class Synchrony:
    """The `synchrony` and `synchrony_study` tables, and what else the report shows.

    `used` differs from the options that were asked for where the windows had to shrink.
    `lag_maps` is keyed by recording, person_a, person_b and channel.
    """

    pairs: pd.DataFrame
    study: pd.DataFrame
    used: SynchronyOptions
    lag_maps: dict[tuple[str, str, str, str], LagMap]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"synchrony": self.pairs, "synchrony_study": self.study}


class _Measured(NamedTuple):
    note: str = ""
    value: float = np.nan
    seconds: float = np.nan
    lag_map: LagMap | None = None


def measure_synchrony(
    recordings: Sequence[Recording],
    options: Options | None = None,
    workers: Workers | None = None,
) -> Synchrony:
    """Measure windowed cross-correlation for every pair and channel, each beside its chance level.

    What cannot be estimated is NaN, with the reason in `note`. `q` corrects over all rows.
    """
    options = options or Options()
    workers = workers or Workers(options.jobs)
    pairs = list(pairs_of(recordings, options.channels))
    used = _fitting_windows(pairs, options.synchrony)
    measured = workers.map("Pairs", lambda p: _measure(p, used, options.mix_trackers), pairs)
    testable = [pair for pair, found in zip(pairs, measured, strict=True) if not found.note]
    chances = chance_levels(testable, used, options.seed, workers)

    rows, lag_maps = [], {}
    for pair, found in zip(pairs, measured, strict=True):
        row = pair.describe() | {"measure": WindowedCrossCorrelation.name, "note": found.note}
        if (chance := chances.get(pair)) and found.lag_map:
            row |= {"value": found.value, "seconds": found.seconds, "chance": chance.level}
            row |= {"z": chance.z, "p": chance.p, "chance_from": chance.kind, "draws": chance.draws}
            if used != options.synchrony:
                row["note"] = f"Windows shrunk to {used.window_s:g} s to fit short recordings."
            lag_maps[pair.key] = found.lag_map
        elif not found.note:
            row["note"] = "No chance level: too little varying data is left once time is shifted."
        rows.append(row)
    table = tidy(rows, [*KEYS, "measure", *_STATISTICS, "note", *_CONTEXT])
    table["q"] = q_values(table["p"].to_numpy())
    return Synchrony(table, _study_tests(table), used, lag_maps)


def _fitting_windows(pairs: Sequence[Pair], asked: SynchronyOptions) -> SynchronyOptions:
    """The windows that were asked for, unless no pair at all has room for one."""
    present = [pair for pair in pairs if pair.frames]
    needed = (WindowedCrossCorrelation(p.recording.rate, asked).frames_needed for p in present)
    if not present or any(p.frames >= frames for p, frames in zip(present, needed, strict=True)):
        return asked
    return shrunk_to_fit(asked, statistics.median(pair.seconds for pair in present) + 0.1)


def _measure(pair: Pair, options: SynchronyOptions, mix_trackers: bool) -> _Measured:
    recording = pair.recording
    measure = WindowedCrossCorrelation(recording.rate, options)
    if obstacle := pair.obstacle(mix_trackers):
        return _Measured(obstacle)
    if pair.frames < measure.frames_needed:
        return _Measured(
            f"Too short for the window: the two share {pair.seconds:.1f} s, and a window with "
            f"its lags needs {measure.frames_needed / measure.rate:.1f} s."
        )
    a, b = (measure.prepare(pair.signal(name)) for name in pair.people)
    value, seconds = measure(a, b)
    if np.isnan(value):
        return _Measured(
            f"No window has {MIN_PRESENT:.0%} of its frames for both people, with both changing."
        )
    lag_map = measure.lag_map(a, b).coarser(*_LAG_MAP_SIZE)
    lag_map = replace(lag_map, times_s=lag_map.times_s + recording.start_s)
    return _Measured("", value, seconds, lag_map)


def _study_tests(table: pd.DataFrame) -> pd.DataFrame:
    tested = table.dropna(subset="p").groupby(["channel", "measure"], sort=False)
    study = pd.DataFrame(
        [{"channel": key[0], "measure": key[1], **over_groups(rows)} for key, rows in tested],
        columns=["channel", "measure", "groups", "pairs", *_STUDY_TEST, "note"],
    ).astype(dict.fromkeys(_STUDY_TEST, float))
    study["q"] = q_values(study["p"].to_numpy())
    return study
