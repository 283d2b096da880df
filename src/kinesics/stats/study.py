"""The study-level test: are real pairs, as a whole, different from chance?"""

import numpy as np
import pandas as pd
from scipy import special

from kinesics.stats.fdr import ALPHA

FEWEST_GROUPS = 4


def is_above_chance(tests: pd.DataFrame) -> pd.Series:
    """Which study-level tests are findings. A value below chance is not synchrony."""
    return (tests["q"] <= ALPHA) & (tests["difference"] > 0)


def over_groups(pairs: pd.DataFrame) -> dict[str, float | str]:
    """A paired t-test of `value` against `chance`, in which each `group` counts once.

    Pairs and recordings of one group are not independent, so they are averaged first. The test is
    two-sided, to agree with the 95% interval from `low` to `high`.
    """
    means = pairs.groupby("group")[["value", "chance"]].mean()
    excess = (means["value"] - means["chance"]).to_numpy()
    summary: dict[str, float | str] = {
        "groups": len(means),
        "pairs": len(pairs),
        "value": means["value"].mean(),
        "chance": means["chance"].mean(),
        "difference": excess.mean(),
    }
    if len(means) < FEWEST_GROUPS:
        return summary | {"note": f"A study-level test needs {FEWEST_GROUPS} groups."}
    spread = excess.std(ddof=1)
    if spread < 1e-9:
        return summary | {"note": "Every group gives the same value. Are they copies?"}
    error, df = spread / np.sqrt(excess.size), excess.size - 1
    margin, t = special.stdtrit(df, 0.975) * error, excess.mean() / error
    return summary | {
        "low": excess.mean() - margin,
        "high": excess.mean() + margin,
        "d": excess.mean() / spread,
        "t": t,
        "p": 2 * special.stdtr(df, -abs(t)),
        "note": "",
    }
