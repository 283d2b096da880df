"""For a simulated study: what was planted, beside what was found."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kinesics.core.results import Results
from kinesics.report.section import Contents, Section
from kinesics.simulation.dyads import ROLES
from kinesics.stats.fdr import ALPHA
from kinesics.stats.study import is_above_chance


class Truth(NamedTuple):
    """The simulation's truth, and the result of each analysis by its name."""

    planted: pd.DataFrame
    analyses: Mapping[str, Any]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"truth": self.planted}


class Comparison(NamedTuple):
    """One channel. The lags are NaN where there is no coupling to have one."""

    channel: str
    planted: bool
    planted_lag_s: float
    found: bool
    found_lag_s: float
    pairs_found: int
    pairs: int
    planted_leader: str
    found_leader: str


def _contents(known: Truth, results: Results) -> Contents:
    """The lag found is where the pairs match best, averaged over all their windows."""
    truth, analyses = known
    synchrony, roles = analyses["synchrony"], analyses["leadership"].study.set_index("channel")
    above, comparisons = is_above_chance(synchrony.study.set_index("channel")), []
    for channel, planted in truth.groupby("channel", sort=False):
        found = bool(above[channel])
        maps = [synchrony.lag_map(key) for key in synchrony.correlated if key[3] == channel]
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
            planted_leader=ROLES.get(planted["leader"].iloc[0], ""),
            found_leader=roles["leader"][channel],
        )
        comparisons.append(comparison)
    return Contents({"rows": comparisons}, {})


SECTION = Section(lambda known, options: [], _contents)
