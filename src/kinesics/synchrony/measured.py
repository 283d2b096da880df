"""One measure of one pair or group, as rows that still lack their chance level."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kinesics.core.pairs import KEYS, Party
from kinesics.synchrony.levels import prepared
from kinesics.synchrony.measures.measure import Measure
from kinesics.synchrony.measures.wcc import LagMap, WindowedCrossCorrelation

_LAG_MAP_SIZE = (120, 61)


class Measured(NamedTuple):
    """A row for each output: with a `value`, or with a `note` on why not."""

    party: Party
    rows: list[dict[str, Any]]
    windows: pd.DataFrame | None = None
    lag_map: LagMap | None = None


def measured(party: Party, measure: Measure, mix_trackers: bool) -> Measured:
    """A directed value's row names the person who comes first as person_a."""
    order = party.by_role
    rows: list[dict[str, Any]] = [
        party.describe([order[position] for position in output.who]) | {"measure": output.name}
        for output in measure.outputs(len(order))
    ]
    if obstacle := party.obstacle(mix_trackers) or _too_short(party, measure):
        return Measured(party, [row | {"note": obstacle} for row in rows])
    signals = prepared(party, measure)
    values, seconds = measure(*signals)
    for row, value in zip(rows, values, strict=True):
        row |= (
            {"note": measure.nothing} if np.isnan(value) else {"value": value, "seconds": seconds}
        )
    if not any("value" in row for row in rows):
        return Measured(party, rows)

    listed = [signals[order.index(name)] for name in party.people]  # Lags follow the table's order.
    details, start_s = measure.details(*listed), party.recording.start_s
    directed = [i for i, output in enumerate(measure.outputs(len(order))) if len(output.who) == 2]
    for name, column in details.columns.items():
        own = np.array(column)
        own[directed] = own[directed if tuple(order) == party.people else directed[::-1]]
        for row, value in zip(rows, own.tolist(), strict=True):
            row[name] = value
    windows = lag_map = None
    if details.windows:
        keys = dict(zip(KEYS, party.key, strict=True)) | {"measure": measure.name}
        times = {name: details.windows[name] + start_s for name in ("start_s", "end_s")}
        windows = pd.DataFrame({**keys, **details.windows, **times})
    if type(measure) is WindowedCrossCorrelation:
        lag_map = measure.lag_map(*listed).coarser(*_LAG_MAP_SIZE)
        lag_map = replace(lag_map, times_s=lag_map.times_s + start_s)
    return Measured(party, rows, windows, lag_map)


def _too_short(party: Party, measure: Measure) -> str:
    if party.frames >= measure.frames_needed:
        return ""
    return (
        f"Too short for the window: they share {party.seconds:.1f} s, and {measure.name} needs "
        f"{measure.frames_needed / measure.rate:.1f} s."
    )
