"""The Social Relations Model of round-robin ratings, by Warner, Kenny and Stoto's estimates."""

import numpy as np

from kinesics.core.arrays import Floats

COMPONENTS = (
    "rater",
    "target",
    "relationship",
    "rater-target covariance",
    "reciprocity covariance",
)
FEWEST_PEOPLE = 4


def round_robin(ratings: Floats) -> tuple[Floats, int] | None:
    """The `COMPONENTS` of one group's `ratings[rater, target]`, and how many people they rest on.

    Self-ratings are ignored. People who give or get under two ratings are left out, and other
    missing ratings are taken to hold no relationship effect. None if under four people are left.
    """
    x = np.where(np.eye(len(ratings)), np.nan, ratings)
    while (
        len(x) and not (enough := np.minimum(*(np.sum(x == x, axis=a) for a in (0, 1))) >= 2).all()
    ):
        x = x[enough][:, enough]
    if (n := len(x)) < FEWEST_PEOPLE:
        return None
    others = ~np.eye(n, dtype=bool)
    missing = np.isnan(x) & others
    x = np.where(np.isnan(x), np.nanmean(x), x) * others
    for _ in range(200 if missing.any() else 1):
        mean, rows, columns = (
            x.sum() / (n * (n - 1)),
            x.sum(axis=1) / (n - 1),
            x.sum(axis=0) / (n - 1),
        )
        rater = (n - 1) / (n * (n - 2)) * ((n - 1) * rows + columns - n * mean)
        target = (n - 1) / (n * (n - 2)) * ((n - 1) * columns + rows - n * mean)
        fitted = mean + rater[:, None] + target
        x = np.where(missing, fitted, x)
    own, free = (x - fitted) * others, (n - 1) * (n - 2)
    kept = free - 1 - missing.sum()
    if kept < 1:
        return None
    shared = np.square((own + own.T) / 2).sum() / (free / 2 - 1)
    apart = np.square(own - own.T).sum() / 2 / free
    relationship, reciprocity = np.array([shared + apart, shared - apart]) / 2 * (free - 1) / kept
    spill, cross = (np.array([[n - 1, 1], [1, n - 1]]) @ [relationship, reciprocity]) / (
        n * (n - 2)
    )
    found = np.array([rater @ rater, target @ target, 0, rater @ target, 0]) / (n - 1)
    return found + np.array([-spill, -spill, relationship, -cross, reciprocity]), n
