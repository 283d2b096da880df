"""Pairs of signals with a known relation: simulated, or made from the real video calls."""

from collections.abc import Callable
from functools import cache

import numpy as np
from common import DATA
from scipy.signal import lfilter

import kinesics
from kinesics.simulation.signals import Bursts, drop_outs, random_bursts, render, respond

Rng = np.random.Generator
Make = Callable[[Rng, float], tuple[np.ndarray, np.ndarray]]
SECONDS = 240


@cache
def calls() -> list[kinesics.Recording]:
    results = kinesics.analyze(DATA / "video-calls/study.csv", only="synchrony", channels="AU12")
    return list(results.recordings.values())


def at_rate(signal: np.ndarray, rate: float) -> np.ndarray:
    """A 30 Hz signal at another rate. Above 30 Hz it is interpolated."""
    times = np.arange(round(signal.size * rate / 30)) / rate
    return np.interp(times, np.arange(signal.size) / 30, signal)


def episodes(rng: Rng, frames: int, rate: float, share: float) -> np.ndarray:
    """Stretches of 12 s that cover `share` of the time."""
    count = int(np.ceil(frames / rate / 12))
    on = rng.permutation(count) < round(share * count)
    return np.roll(on[(np.arange(frames) / rate / 12).astype(int)], rng.integers(frames))


def real(channel: str, lag_s: float | None = None) -> Make:
    """Strangers. With `lag_s`, the first is added to the second for 40% of the time.

    At a lag of 0 the first also gets noise of 0.3 standard deviations.
    """

    def make(rng: Rng, rate: float) -> tuple[np.ndarray, np.ndarray]:
        one = rng.choice(calls())
        two = one, rng.choice([call for call in calls() if call.group != one.group])
        a, b = (at_rate(c.signal(c.people[rng.integers(2)], channel), rate) for c in two)
        if lag_s is None:
            return a, b
        b = b + np.roll(a, round(lag_s * rate)) * episodes(rng, a.size, rate, 0.4)
        return a + rng.normal(0, 0 if lag_s else 0.3 * a.std(), a.size), b

    return make


def bursty(lag_s: float = 0, share: float = 0, noise: tuple[float, float] = (0, 0)) -> Make:
    """Smile-like bursts, 80% of which are answered during a `share` of the time."""

    def make(rng: Rng, rate: float) -> tuple[np.ndarray, np.ndarray]:
        times = np.arange(round(SECONDS * rate)) / rate
        on = episodes(rng, times.size, rate, share)
        a, own = (random_bursts(rng, SECONDS, 6) for _ in "ab")

        def during(bursts: Bursts, wanted: bool) -> np.ndarray:
            inside = on[np.searchsorted(times[:-1], bursts.starts)] == wanted
            return np.array(bursts)[:, inside]

        answers = respond(rng, Bursts(*during(own, True)), Bursts(*during(a, True)), 0.8, lag_s)
        b = Bursts(*np.hstack([during(own, False), answers]))
        return tuple(
            render(rng, each, times) + rng.normal(0, sd, times.size)
            for each, sd in zip((a, b), noise, strict=True)
        )

    return make


def wandering(lag_s: float = 0, share: float = 0, noise: tuple[float, float] = (0.1, 0.1)) -> Make:
    """AR(1) signals whose steps correlate at .9 during a `share` of the time."""

    def make(rng: Rng, rate: float) -> tuple[np.ndarray, np.ndarray]:
        a, b = rng.normal(size=(2, round(SECONDS * rate)))
        rho, phi = 0.9 * episodes(rng, a.size, rate, share), 0.95 ** (25 / rate)
        b = rho * np.roll(a, round(lag_s * rate)) + np.sqrt(1 - rho**2) * b
        return tuple(
            lfilter([np.sqrt(1 - phi**2)], [1, -phi], steps) + rng.normal(0, sd, a.size)
            for steps, sd in zip((a, b), noise, strict=True)
        )

    return make


def with_gaps(rng: Rng, pair: tuple[np.ndarray, ...], rate: float, kind: str) -> np.ndarray:
    """20% of each person's frames lost: in runs of their own, in the same runs, or singly."""
    values, times = np.array(pair, np.float32), np.arange(pair[0].size) / rate
    if kind == "same":
        values[:, drop_outs(rng, times, 0.2)] = np.nan
    for signal in values if kind in ("runs", "single") else ():
        lost = drop_outs(rng, times, 0.2) if kind == "runs" else rng.random(times.size) < 0.2
        signal[lost] = np.nan
    return values
