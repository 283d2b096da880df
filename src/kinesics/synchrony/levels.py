"""Each pair's chance level: from strangers where the study has enough, else from shifts."""

import itertools
from collections.abc import Sequence
from functools import cache

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.clock import at_rate
from kinesics.core.options import SynchronyOptions
from kinesics.core.pairs import Pair
from kinesics.core.work import Workers
from kinesics.stats.chance import Chance
from kinesics.stats.shifts import against_shifts, draw_shifts
from kinesics.stats.strangers import against_strangers, panels_of
from kinesics.synchrony.wcc import WindowedCrossCorrelation


def chance_levels(
    pairs: Sequence[Pair], options: SynchronyOptions, seed: int, workers: Workers
) -> dict[Pair, Chance | None]:
    """Compare pairs that have a value with chance. None where neither kind can be had."""
    chances: dict[Pair, Chance | None] = dict.fromkeys(pairs)
    if options.chance == "auto":
        panels = panels_of(pairs)
        for found in workers.map("Strangers", lambda p: _from_strangers(*p, options), panels):
            chances.update(found)
    rest = [pair for pair, chance in chances.items() if chance is None]
    shifted = workers.map("Shifted time", lambda pair: _from_shifts(pair, options, seed), rest)
    return chances | dict(zip(rest, shifted, strict=True))


def _from_strangers(
    tested: list[Pair], borrowed: list[Pair], options: SynchronyOptions
) -> dict[Pair, Chance | None]:
    """Strangers are lined up by the start of their recordings, so a shared task stays in step."""
    panel = tested + borrowed
    measures = [WindowedCrossCorrelation(pair.recording.rate, options) for pair in panel]

    @cache
    def person(index: int, side: int, rate: float) -> Floats:
        pair = panel[index]
        signal = measures[index].prepare(pair.signal(pair.by_role[side]))
        return at_rate(signal, pair.recording.rate, rate)

    values, seconds = np.empty((2, len(panel), len(panel)))
    for i, j in itertools.product(range(len(panel)), repeat=2):
        rate = measures[i].rate
        values[i, j], seconds[i, j] = measures[i](person(i, 0, rate), person(j, 1, rate))
    return dict(zip(tested, against_strangers(values, seconds), strict=False))


def _from_shifts(pair: Pair, options: SynchronyOptions, seed: int) -> Chance | None:
    """Only the time that both share is rotated, so a late start is not moved into the middle."""
    measure = WindowedCrossCorrelation(pair.recording.rate, options)
    a, b = (measure.prepare(pair.signal(name)) for name in pair.by_role)
    value, twice = measure(a, b).value, np.tile(b[pair.shared], 2)
    draws = []
    for shift in draw_shifts(pair.frames, measure.separation, options.shifts, seed):
        b[pair.shared] = twice[shift : shift + pair.frames]
        draws.append(measure(a, b).value)
    return against_shifts(value, np.array(draws), pair.frames, measure.separation)
