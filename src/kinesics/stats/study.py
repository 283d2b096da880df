"""The study-level test: are real pairs, as a whole, different from chance?"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from kinesics.core.arrays import Floats
from kinesics.stats.fdr import ALPHA

FEWEST_GROUPS = 4


class MeanTest(NamedTuple):
    """A mean with its 95% interval, Cohen's d, t and two-sided p; or a `note` on why not."""

    mean: float
    note: str = ""
    low: float = np.nan
    high: float = np.nan
    d: float = np.nan
    t: float = np.nan
    p: float = np.nan


def mean_test(by_group: Floats) -> MeanTest:
    """A t-test of whether one value for each group averages 0."""
    mean = float(by_group.mean())
    if by_group.size < FEWEST_GROUPS:
        return MeanTest(mean, f"A study-level test needs {FEWEST_GROUPS} groups.")
    if (spread := by_group.std(ddof=1)) < 1e-9:
        return MeanTest(mean, "Every group gives the same value. Are they copies?")
    error, df = spread / np.sqrt(by_group.size), by_group.size - 1
    margin, t = special.stdtrit(df, 0.975) * error, mean / error
    p = 2 * special.stdtr(df, -abs(t))
    return MeanTest(mean, "", mean - margin, mean + margin, mean / spread, t, p)


def is_above_chance(tests: pd.DataFrame) -> pd.Series:
    """Which study-level tests are findings. A value below chance is not synchrony."""
    return (tests["q"] <= ALPHA) & (tests["difference"] > 0)


def over_groups(pairs: pd.DataFrame) -> dict[str, float | str]:
    """A paired t-test of `value` against `chance`, in which each `group` counts once.

    Pairs and recordings of one group are not independent, so they are averaged first.
    """
    means = pairs.groupby("group")[["value", "chance"]].mean()
    test = mean_test((means["value"] - means["chance"]).to_numpy())._asdict()
    test["difference"] = test.pop("mean")
    return {"groups": len(means), "pairs": len(pairs), **means.mean().to_dict(), **test}
