"""One expression for each person and second, and whether they speak in it."""

from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats, Integers
from kinesics.core.channels import EXPRESSIONS
from kinesics.core.recording import Recording

NONE = -1
VALENCE = np.array([0, 1, -1, 1, -1, -1, -1, -1, 0])
"""By label, in the order of `EXPRESSIONS`. The last is for `NONE`."""


class Seconds(NamedTuple):
    """By (person, second): `labels` into `EXPRESSIONS` or `NONE`; `speaking` as 1, 0 or NaN."""

    labels: Integers
    speaking: Floats


def by_second(recording: Recording) -> Seconds:
    """The likeliest expression on average. Without a `neutral` channel, it is what is left over."""

    def mean(channel: str) -> Floats:
        if channel not in recording.channels:
            return np.full((len(recording.people), recording.second_starts.size), np.nan)
        return recording.by_second(recording.values[:, recording.channels.index(channel)])

    chances = np.array([mean(name) for name in EXPRESSIONS])
    known = ~np.isnan(chances[1:]).all(axis=0)
    if "neutral" not in recording.channels:
        chances[0] = 1 - np.nansum(chances[1:], axis=0)
    return Seconds(
        np.where(known, np.nan_to_num(chances).argmax(axis=0), NONE),
        np.round(mean("speaking") + 1e-6),
    )


def smoothed(labels: Integers) -> Integers:
    """The paper's smoothing: a missing label, or one that lasts a second, takes the one before."""
    places = np.arange(labels.shape[1])
    latest = np.maximum.accumulate(np.where(labels != NONE, places, 0), axis=1)
    whole = np.take_along_axis(
        labels, np.maximum(latest, (labels != NONE).argmax(axis=1)[:, None]), 1
    )
    abrupt = (whole[:, :-2] == whole[:, 2:]) & (whole[:, 1:-1] != whole[:, 2:])
    whole[:, 1:-1] = np.where(abrupt, whole[:, :-2], whole[:, 1:-1])
    return whole
