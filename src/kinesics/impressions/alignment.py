"""Alignment of action units and of emotions: the paper's section 4.3."""

import itertools
from collections.abc import Sequence

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.options.learning import ImpressionsOptions
from kinesics.core.recording import Recording
from kinesics.impressions.parts import FIFTHS, by_part


def alignment(recording: Recording, channels: Sequence[str], options: ImpressionsOptions) -> Floats:
    """Eq. 5 by (part, i, j, i's channel, j's channel, lag). At a positive lag, i follows j.

    It is the cosine of the two signals on the frames that both people have, and 0 if there are
    none. Every pair of people and channels comes from one matrix product for each lag.
    """
    values = recording.values[:, [recording.channels.index(name) for name in channels]]
    people, count, frames = values.shape
    gaps = np.isnan(values)
    seen = np.asarray(~(gaps & ~gaps.all(axis=2, keepdims=True)).any(axis=1))
    np.copyto(values, 0, where=gaps | ~seen[:, None])
    masks = seen.astype(np.float32)
    if options.centred:
        means = values.sum(axis=2, dtype=np.float64) / np.maximum(seen.sum(axis=1), 1)[:, None]
        values -= means.astype(np.float32)[..., None]
        values *= masks[:, None]
    x, steps = values.reshape(-1, frames), round(options.max_lag_s / options.lag_step_s)
    squares, edges = np.square(x), np.linspace(0, frames, FIFTHS + 1).astype(int)
    found = []
    for lag in np.rint(np.arange(steps + 1) * options.lag_step_s * recording.rate).astype(int):
        spans = np.minimum(list(itertools.pairwise(edges)), max(frames - lag, 0))
        products, later, earlier = (
            by_part(
                np.array(
                    [a[:, start + lag : end + lag] @ b[:, start:end].T for start, end in spans]
                )
            )
            for a, b in ((x, x), (squares, masks), (masks, squares))
        )
        sizes = later.reshape(-1, people, count, people, 1) * earlier.reshape(
            -1, people, 1, people, count
        )
        products = products.reshape(-1, people, count, people, count)
        found.append(
            (products / np.sqrt(np.where(sizes > 0, sizes, np.inf))).transpose(0, 1, 3, 2, 4)
        )
    mirrored = [each.transpose(0, 2, 1, 4, 3) for each in found[:0:-1]]
    return np.stack(mirrored + found, axis=-1, dtype=np.float16)
