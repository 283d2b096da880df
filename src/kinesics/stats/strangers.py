"""Chance from strangers: people from different groups, paired as if they had met."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.pairs import Pair
from kinesics.stats.chance import Chance

FEWEST_GROUPS = 8
_FEWEST_DRAWS = 40
_FEWEST_OWN_STRANGERS = 3
_LARGEST_PANEL = 24


class Panel(NamedTuple):
    """Real pairs, all from different groups, who serve as each other's strangers."""

    tested: list[int]
    borrowed: list[int]


def form_panels(groups: Sequence[str], lengths: Sequence[float]) -> list[Panel]:
    """Deal pairs into panels, so that each is tested in exactly one. Empty if groups are too few.

    Every group's first pair meets the other groups' first pairs, its second their second, and so
    on; a round that is too small borrows first pairs. Large rounds are cut into panels of pairs
    with similar lengths, which keeps the work linear in the size of the study.
    """
    by_group: dict[str, list[int]] = defaultdict(list)
    for index, group in enumerate(groups):
        by_group[group].append(index)
    if len(by_group) < FEWEST_GROUPS:
        return []
    panels = []
    for turn in range(max(map(len, by_group.values()))):
        playing = [pairs[turn] for pairs in by_group.values() if turn < len(pairs)]
        playing.sort(key=lambda index: (lengths[index], groups[index]))
        resting = [pairs[0] for pairs in by_group.values() if turn >= len(pairs)]
        for part in np.array_split(playing, math.ceil(len(playing) / _LARGEST_PANEL)):
            wanted = max(_LARGEST_PANEL // 2 - len(part), 0)
            panels.append(Panel(part.tolist(), resting[:wanted]))
    return panels


def panels_of(pairs: Sequence[Pair]) -> list[tuple[list[Pair], list[Pair]]]:
    """The tested and the borrowed pairs of each panel. Strangers are always of one kind."""
    by_kind = defaultdict(list)
    for pair in pairs:
        by_kind[pair.kind].append(pair)
    return [
        ([alike[i] for i in panel.tested], [alike[i] for i in panel.borrowed])
        for alike in by_kind.values()
        for panel in form_panels([p.recording.group for p in alike], [p.seconds for p in alike])
    ]


def against_strangers(values: Floats, weights: Floats) -> list[Chance | None]:
    """Compare each real pair on the diagonal of `values` with the strangers off it.

    `values[i, j]` is a positive measure for the first person of pair i with the second person of
    pair j, or NaN, and `weights[i, j]` is the amount of data behind it. Slow or sparse movers
    score high with anyone, so the strangers are fitted as a sum of two personal effects. That
    sum is a real pair's chance level. Every stranger pair's studentised residual, rescaled to
    that level and that amount of data, is one draw around it. A pair with too few gets None.
    """
    count = len(values)
    first, second = np.nonzero(~np.isnan(values) & ~np.eye(count, dtype=bool))
    if first.size < _FEWEST_DRAWS:
        return [None] * count
    people = np.eye(count)
    strangers = np.hstack([people[first], people[second]])
    real = np.hstack([people, people])
    observed, weight = values[first, second], weights[first, second]
    covariance = np.linalg.pinv((strangers.T * weight) @ strangers, 1e-10, hermitian=True)
    effects = covariance @ (strangers.T @ (weight * observed))

    def fit(design: Floats) -> tuple[Floats, Floats]:
        level = np.maximum(design @ effects, observed.min() / 2 + 1e-12)
        return level, np.einsum("ij,ij->i", design @ covariance, design)

    fitted, explained = fit(strangers)
    free = 1 - weight * explained > 1e-6
    residuals = (observed / fitted - 1)[free] / np.sqrt((1 / weight - explained)[free])
    if residuals.size < _FEWEST_DRAWS or residuals.std() < 1e-9:
        return [None] * count
    residuals -= residuals.mean()
    own = strangers.sum(axis=0).reshape(2, count).min(axis=0)

    bias = np.var(observed / fitted) / 2

    chances: list[Chance | None] = [None] * count
    for i, (level, uncertainty) in enumerate(zip(*fit(real), strict=True)):
        if own[i] >= _FEWEST_OWN_STRANGERS and not np.isnan(values[i, i]):
            draws = level * (1 + residuals * np.sqrt(1 / weights[i, i] + uncertainty))
            z = (values[i, i] - level) / draws.std(ddof=1)
            p = (1 + np.sum(draws >= values[i, i])) / (1 + draws.size)
            chances[i] = Chance("strangers", level, z, p, draws.size, np.log(level) - bias)
    return chances


def against_pseudo_groups(value: float, draws: Floats) -> Chance | None:
    """Rank a group's positive `value` among those of groups made up of strangers."""
    usable = draws[draws > 0]
    if usable.size < _FEWEST_DRAWS or np.isnan(value) or usable.std() < 1e-9:
        return None
    p = (1 + np.sum(usable >= value)) / (1 + usable.size)
    z = (value - usable.mean()) / usable.std(ddof=1)
    return Chance("strangers", usable.mean(), z, p, usable.size, np.log(usable).mean())
