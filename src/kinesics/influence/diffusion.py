"""Emotion diffusion as printed in "Social Influence Analysis based on Facial Emotions".

Every pair gets a weight, and nothing is compared with chance.
"""

from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.channels import EXPRESSIONS
from kinesics.influence.labels import VALENCE, Seconds, smoothed

_DIRECTION = np.where(VALENCE[:-1] < 0, -1, 1)  # The paper counts neutral as positive.


class Diffusion(NamedTuple):
    """Each by (source, target) and with its sign: Algorithms 1, 2 and 3."""

    from_speech: Floats
    from_emotion: Floats
    weight: Floats


def diffusion(seconds: Seconds, centrality: Floats) -> Diffusion:
    """Where nobody else speaks, the weight is the source's centrality times `from_emotion`."""
    shows = (smoothed(seconds.labels)[:, None] == np.arange(len(EXPRESSIONS))[:, None]).astype(
        float
    )
    speaks, others = np.nan_to_num(seconds.speaking), 1 - np.eye(len(shows))
    times = shows.sum(axis=2)
    omega = times / np.maximum(times.sum(axis=0), 1)  # Eq. 2

    during = np.einsum("at,pet->ape", speaks, shows)
    by_emotion = omega * during / np.maximum(speaks.sum(axis=1), 1)[:, None, None]  # Eq. 1
    first = by_emotion.max(axis=2) * others
    own = _DIRECTION[np.einsum("aae->ae", during).argmax(axis=1)]
    first_sign = own[:, None] * _DIRECTION[by_emotion.argmax(axis=2)]

    steps = np.tensordot(shows[..., :-1], shows[..., 1:], (2, 2)).transpose(0, 2, 1, 3)
    by_two = (omega[None, :, None] * steps / max(shows.shape[2] - 1, 1)).reshape(*others.shape, -1)
    second = by_two.max(axis=2) * others
    second_sign = np.outer(_DIRECTION, _DIRECTION).ravel()[by_two.argmax(axis=2)]

    heard = first.sum(axis=0)
    whole = first_sign * second_sign * (first + second) / np.where(heard, heard, 1)
    weight = centrality[:, None] * np.where(heard, whole, second_sign * second)
    return Diffusion(first_sign * first, second_sign * second, weight)
