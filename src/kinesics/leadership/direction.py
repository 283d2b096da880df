"""Given coupling: who comes first, by how much, and whether that changes on the way."""

from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.leadership.scale import Scale
from kinesics.stats.sequential import sequential_p

_FEWEST_RUNS, _MOST_RUNS = 30, 300
_WINDOWS_A_RUN = 3
_RESAMPLES = 300
_STRETCH_S = 30.0


class Lead(NamedTuple):
    """The mirror test. `sign` is 1 if the first person tends to come first, and else -1."""

    sign: int
    p: float


def mirror_test(scale: Scale, rng: np.random.Generator) -> Lead:
    """If nobody leads, each stretch of time is as likely as its mirror image, with lags swapped.

    An expression that straddles two stretches makes them agree a little, so p is doubled.
    """
    runs = _in_runs(scale.asymmetry)
    totals = runs.sum(axis=1)
    largest = totals[np.abs(totals).argmax()]
    p = sequential_p(abs(largest), lambda n: np.abs(_signs(rng, n, runs) @ runs.T).max(axis=1))
    return Lead(1 if largest > 0 else -1, min(2 * p, 1.0))


def lead_index(scale: Scale) -> float:
    """From -1, if the second person always comes first, to 1 if the first does."""
    by_window = _telling(scale.asymmetry)
    return float(by_window.sum() / (np.abs(by_window).sum() or 1))


def lag_with_interval(scale: Scale, sign: int, rng: np.random.Generator) -> Floats:
    """The best lag in seconds and its 95% bootstrap interval. A `sign` keeps to that side."""
    runs = _in_runs(scale.surplus)
    count = runs.shape[1]
    resamples = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(np.float32)
    lag, *draws = _peak(np.vstack([runs.sum(axis=1), resamples @ runs.T]), sign)
    low, high = np.quantile(draws, [0.025, 0.975])
    return np.array([lag, min(low, lag - 0.5), max(high, lag + 0.5)]) / scale.rate


def switch_test(scale: Scale, rng: np.random.Generator) -> tuple[float, float]:
    """When the lead most clearly changes hands, and the p for its changing at all."""
    runs = _telling(_in_runs(scale.asymmetry))

    def clarity(signs: Floats) -> Floats:
        before = np.cumsum(signs * runs, axis=-1)
        after = before[..., -1:] - before
        return np.minimum(np.abs(before), np.abs(after)) * (before * after < 0)

    observed = clarity(np.ones_like(runs))
    p = sequential_p(observed.max(), lambda n: clarity(_signs(rng, n, runs)).max(axis=1))
    window = min((observed.argmax() + 1) * _run_length(scale.windows), scale.windows)
    return float(scale.edges_s[window]), min(2 * p, 1.0)


def course(scale: Scale) -> Floats:
    """A row for each half minute: start_s, end_s, the lead index and the best lag in seconds."""
    count = max(round(scale.windows * scale.width / scale.rate / _STRETCH_S), 1)
    edges = np.unique(np.linspace(0, scale.windows, count + 1).round().astype(int))
    by_window = _telling(scale.asymmetry)
    net, size = (np.add.reduceat(each, edges[:-1]) for each in (by_window, np.abs(by_window)))
    profiles = np.add.reduceat(scale.surplus, edges[:-1], axis=1).T
    lags = np.where(profiles.max(axis=1) > 0, _peak(profiles, 0) / scale.rate, np.nan)
    times = scale.edges_s[edges]
    return np.column_stack([times[:-1], times[1:], net / np.where(size, size, np.nan), lags])


def _run_length(windows: int) -> int:
    return max(min(windows // _FEWEST_RUNS, _WINDOWS_A_RUN), -(-windows // _MOST_RUNS))


def _in_runs(by_window: Floats) -> Floats:
    """Neighbouring windows added up, where there are enough, since they share expressions."""
    windows = by_window.shape[1]
    return np.add.reduceat(by_window, np.arange(0, windows, _run_length(windows)), axis=1)


def _telling(asymmetry: Floats) -> Floats:
    """The asymmetry at the lag where it varies most, a choice that favours neither person."""
    return asymmetry[np.square(asymmetry).sum(axis=1).argmax()]


def _signs(rng: np.random.Generator, draws: int, like: Floats) -> Floats:
    return (2 * rng.integers(2, size=(draws, like.shape[-1]), dtype=np.int8) - 1).astype(np.float32)


def _peak(profiles: Floats, sign: int) -> Floats:
    """Each row's best lag in frames, between frames by a parabola through its neighbours."""
    last, rows = profiles.shape[1] - 1, np.arange(len(profiles))
    lags = np.arange(last + 1) - last // 2
    best = np.where(lags * sign >= 0, profiles, -np.inf).argmax(axis=1)
    left, top, right = (profiles[rows, np.clip(best + step, 0, last)] for step in (-1, 0, 1))
    bend = np.where((best > 0) & (best < last), 2 * top - left - right, 0)
    found = lags[best] + np.clip((right - left) / np.where(bend > 0, 2 * bend, np.inf), -0.5, 0.5)
    return np.where(found * sign >= 0, found, 0.0)
