"""Expressions that change every few seconds, and at times answer someone else's."""

from collections.abc import Sequence

import numpy as np

from kinesics.core.arrays import Floats, Integers

SHOWN = ("neutral", "happy", "sad", "surprised", "angry")
_OPPOSITE = (0, 2, 1, 4, 1)
_EVERY_S = 6.0


def feel(
    rng: np.random.Generator,
    people: int,
    seconds: int,
    edges: Sequence[tuple[int, int, int]],
    strength: float,
) -> Integers:
    """A label into `SHOWN`, by (person, second).

    Along each edge of source, target and sign, a share `strength` of the source's onsets is
    answered 1 or 2 s later: in kind, or with the opposite.
    """
    habits = rng.dirichlet([6, 4, 2, 2, 2], people)
    due = np.array([rng.choice(len(SHOWN), seconds + 2, p=own) for own in habits])
    due[:, 1:][rng.random((people, seconds + 1)) > 1 / _EVERY_S] = -1
    labels = due[:, :seconds]
    for second in range(1, seconds):
        labels[:, second] = np.where(due[:, second] < 0, labels[:, second - 1], due[:, second])
        for source, target, sign in edges:
            label = labels[source, second]
            if label and label != labels[source, second - 1] and rng.random() < strength:
                due[target, second + rng.integers(1, 3)] = label if sign > 0 else _OPPOSITE[label]
    return labels


def probabilities(rng: np.random.Generator, labels: Integers, times: Floats) -> dict[str, Floats]:
    """What a classifier would make of the labels, by (person, time) for each expression."""
    shown = labels[:, times.astype(int)] == np.arange(len(SHOWN))[:, None, None]
    odds = np.exp(3 * shown + 0.8 * rng.standard_normal(shown.shape, np.float32), dtype=np.float32)
    return dict(zip(SHOWN, odds / odds.sum(axis=0), strict=True))
