"""Emotion Rank and sign imbalance over a whole recording, beside their chance levels."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from kinesics.core.recording import Recording
from kinesics.influence import directed as graphs

Rows = list[dict[str, Any]]
_OVERALL = graphs.AGGREGATIONS.index("max+min")


def balance_rows(recording: Recording, alphas: Sequence[float]) -> tuple[Rows, Rows]:
    """A row for each pair and relation, and one for each person. Chance keeps the looks."""
    people, pairs, persons = recording.people, [], []
    for relation in graphs.relations_in(recording) if len(people) > 2 else ():
        real, chance = (graphs.directed(recording, relation, by_chance=b) for b in (False, True))
        sums = np.stack([each.sums.sum(axis=-1) for each in (real, chance)], axis=-1)
        frames = real.frames.sum(axis=-1)
        scores = sums / np.maximum(frames, 1)[..., None]
        overall = graphs.aggregated(scores, real.has)[_OVERALL]
        ranks = graphs.ranks(scores, real.has, alphas)[:, :, _OVERALL]
        imbalance = graphs.imbalances(scores).mean(axis=1)
        row = {"recording": recording.name, "relation": relation}
        for i, j in itertools.permutations(range(len(people)), 2):
            numbers = {"score": overall[i, j, 0], "value": ranks[i, j, 0], "chance": ranks[i, j, 1]}
            pairs.append(
                row | {"source": people[i], "target": people[j]} | (numbers if frames[i, j] else {})
            )
        for person, (value, level), seen in zip(people, imbalance, frames.sum(axis=1), strict=True):
            persons.append(
                row | {"person": person} | ({"value": value, "chance": level} if seen else {})
            )
    return pairs, persons
