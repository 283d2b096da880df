"""The six intraclass correlations of Shrout and Fleiss (1979), with 95% intervals."""

from typing import NamedTuple

import numpy as np
from scipy import special

from kinesics.core.arrays import Floats


class Icc(NamedTuple):
    """`form` is such as "ICC(2,k)". `p` is for the F-test of no agreement."""

    form: str
    value: float
    low: float
    high: float
    p: float


def intraclass_correlations(ratings: Floats) -> list[Icc]:
    """For a complete table of shape (item, rater), with two or more of each.

    Form 1 holds when each item has raters of its own, 2 when the same raters stand for many, and
    3 when only these matter. The second number says whether one rater's score is meant, or the
    mean.
    """
    n, k = ratings.shape
    by_item, by_rater = ratings.mean(axis=1, keepdims=True), ratings.mean(axis=0)
    between, judges = k * by_item.var(ddof=1), n * by_rater.var(ddof=1)
    tiny = 1e-12 * (ratings.var() or 1)  # Keeps perfect agreement finite.
    between += tiny * 1e-6
    within = np.square(ratings - by_item).sum() / (n * (k - 1)) + tiny
    error = (
        np.square(ratings - by_item - by_rater + ratings.mean()).sum() / ((n - 1) * (k - 1)) + tiny
    )

    def from_f(f: float, df: int) -> tuple[Floats, float]:
        bounds = f * np.array([1, 1 / _upper(n - 1, df), _upper(df, n - 1)])
        return (bounds - 1) / (bounds + k - 1), special.fdtrc(n - 1, df, f)

    one_way, fixed = (
        from_f(between / within, n * (k - 1)),
        from_f(between / error, (n - 1) * (k - 1)),
    )
    spare = k * judges + (k * n - k - n) * error
    r = n * (between - error) / (n * between + spare)
    a, b = k * r * judges / error, n * (1 + (k - 1) * r) - k * r
    df = max((k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2), 0.1)  # Satterthwaite's.
    scaled = between * np.array([1, 1 / _upper(n - 1, df), _upper(df, n - 1)])
    random = n * (scaled - error) / (n * scaled + spare), fixed[1]
    forms = list(enumerate([one_way, random, fixed], 1))
    single = [(f"ICC({form},1)", own, p) for form, (own, p) in forms]
    mean = [(f"ICC({n},k)", k * r / np.maximum(1 + (k - 1) * r, 1e-9), p) for n, (r, p) in forms]
    return [Icc(name, value, low, high, p) for name, (value, low, high), p in single + mean]


def _upper(first: float, second: float) -> float:
    return float(special.fdtri(first, second, 0.975))
