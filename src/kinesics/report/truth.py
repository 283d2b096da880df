"""For a simulated study: what was planted, beside what was found."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from kinesics.stats.fdr import ALPHA
from kinesics.stats.study import is_above_chance
from kinesics.synchrony import Synchrony


class Comparison(NamedTuple):
    """One channel. The lags are NaN where there is no coupling to have one."""

    channel: str
    planted: bool
    planted_lag_s: float
    found: bool
    found_lag_s: float
    pairs_found: int
    pairs: int


def compare_with_truth(truth: pd.DataFrame, synchrony: Synchrony) -> list[Comparison]:
    """The lag found is where the pairs match best, averaged over all their windows."""
    above, comparisons = is_above_chance(synchrony.study.set_index("channel")), []
    for channel, planted in truth.groupby("channel", sort=False):
        found = bool(above[channel])
        maps = [lag_map for key, lag_map in synchrony.lag_maps.items() if key[3] == channel]
        profile = np.nanmean(np.concatenate([lag_map.values for lag_map in maps]), axis=0)
        q = synchrony.pairs.loc[synchrony.pairs["channel"] == channel, "q"]
        comparison = Comparison(
            channel,
            planted=bool(planted["coupled"].any()),
            planted_lag_s=planted["lag_s"].max(),
            found=found,
            found_lag_s=maps[0].lags_s[profile.argmax()] if found else np.nan,
            pairs_found=int((q <= ALPHA).sum()),
            pairs=len(q),
        )
        comparisons.append(comparison)
    return comparisons
