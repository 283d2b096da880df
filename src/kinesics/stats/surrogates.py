"""Stand-ins for a signal that keep its character and lose its timing."""

from collections.abc import Iterator

import numpy as np
from scipy import fft

from kinesics.core.arrays import Floats

_ROUNDS = 5


def bridged(signal: Floats) -> Floats:
    """Gaps spanned by straight lines, so that a filter can pass. Its output there is not used."""
    gaps = np.isnan(signal)
    if not gaps.any() or gaps.all():
        return np.nan_to_num(signal)
    whole = signal.copy()
    whole[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), signal[~gaps])
    return whole


def segment_shuffles(signal: Floats, width: int, rng: np.random.Generator) -> Iterator[Floats]:
    """The signal's segments in random orders that leave none in its place. There are 3 or more."""
    segments = np.array_split(signal, max(signal.size // width, 3))
    while True:
        order = rng.permutation(len(segments))
        if (order != np.arange(order.size)).all():
            yield np.concatenate([segments[index] for index in order])


def phase_randomisations(signal: Floats, rng: np.random.Generator) -> Iterator[Floats]:
    """Random phases with the signal's spectrum, values and gaps.

    A face rests most of the time, which plain random phases would not. So spectrum and values are
    imposed in turn, as in Schreiber and Schmitz's iterated method.
    """
    whole = bridged(signal)
    amplitudes, values = np.abs(fft.rfft(whole)), np.sort(whole)
    while True:
        draw = rng.permutation(whole)
        for _ in range(_ROUNDS):
            spectrum = fft.rfft(draw)
            spectrum *= amplitudes / np.maximum(np.abs(spectrum), 1e-20)
            draw[np.argsort(fft.irfft(spectrum, whole.size))] = values
        yield np.where(np.isnan(signal), np.float32(np.nan), draw)
