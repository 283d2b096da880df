"""False discovery control."""

import numpy as np

from kinesics.core.arrays import Floats

ALPHA = 0.05
"""A finding needs a q no larger than this."""


def q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN stays NaN and does not count as a test."""
    q = np.full(p.shape, np.nan)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    scaled = p[order] * order.size / np.arange(1, order.size + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
