"""One person's head angles as a mixture of looks: at each of the others, and elsewhere."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats

_GAIN, _GAIN_SD = 0.7, 0.15  # The share of a bearing by which head and eyes are seen to turn.
_ROUNDS = 25
_ANYWHERE_YAW, _ANYWHERE_PITCH = 40.0, 20.0
_DOWN, _EYE_LEVEL = -20.0, 5.0
_PRIOR_LOOKS = 4.0


class Doubt(NamedTuple):
    """Standard deviations in degrees: of the camera's place, of a person's, and of a look."""

    camera: float
    place: float
    look: float


@dataclass
class Targets:
    """Gaussians by (class, yaw or pitch): the others, then down, the camera, and anywhere."""

    means: Floats
    spreads: Floats
    shares: Floats

    def likelihood(self, angles: Floats) -> Floats:
        """By (time, class), for `angles` by (time, yaw or pitch)."""
        yaw, pitch = (
            (angles[:, [axis]] - self.means[:, axis]) / self.spreads[:, axis] for axis in (0, 1)
        )
        return np.exp(-0.5 * (yaw * yaw + pitch * pitch)) / self.spreads.prod(axis=1) + 1e-30


def fit_targets(
    angles: Floats, speakers: Floats, bearings: Floats, looks: float, doubt: Doubt, in_room: bool
) -> tuple[Targets, float]:
    """Fit by expectation-maximisation, from the layout and from who speaks. Also returns the fit.

    Parameters
    ----------
    speakers : ndarray, shape (time, other)
        Who holds the floor while this person listens: each row sums to 1 or to 0.
    looks : float
        About how many independent looks the `angles` hold, to weigh them against the layout.
    """
    count, weight, listening = bearings.size, looks / len(angles), speakers.sum(axis=1)
    level = float(np.quantile(angles[:, 1], 0.6))
    if in_room:  # Its camera is at about eye level, while one on a table may be far below.
        level = float(np.clip(level, -_EYE_LEVEL, _EYE_LEVEL))
    covariance = (
        doubt.camera**2
        + _GAIN_SD**2 * np.outer(bearings, bearings)
        + doubt.place**2 * np.eye(count)
    )
    precision = np.linalg.inv(covariance)

    def places(support: Floats, sums: Floats, spread: float) -> Floats:
        known = np.diag(support / spread**2)
        return np.linalg.solve(precision + known, precision @ (_GAIN * bearings) + sums / spread**2)

    heard = speakers.sum(axis=0) * weight / 2
    modes = np.array([_mode(angles[:, 0], own) for own in speakers.T])
    yaws = places(heard, heard * modes, 2 * doubt.look)
    rest = [(0, level + _DOWN), (0, level), (0, level)]
    spreads = [*[(doubt.look, 8)] * count, (20, 10), (10, 8), (_ANYWHERE_YAW, _ANYWHERE_PITCH)]
    usual = np.r_[np.full(count, 0.7 / count), 0.1, 0.15 * in_room, 0.1]
    found = Targets(
        np.array([*((yaw, level) for yaw in yaws), *rest]), np.array(spreads, float), usual
    )
    if not in_room:
        found.means[count:, 0] = yaws.mean()
    follows = 0.5
    for _ in range(_ROUNDS):
        likelihood = found.likelihood(angles)
        drawn = follows * speakers * likelihood[:, :count]
        free = np.outer(1 - follows * listening, found.shares) * likelihood
        total = (drawn.sum(axis=1) + free.sum(axis=1))[:, None]
        drawn, free = drawn * weight / total, free * weight / total
        follows = float((drawn.sum() + 1) / (listening.sum() * weight + 2))
        found.shares = (free.sum(axis=0) + _PRIOR_LOOKS * usual) / (
            free.sum() + _PRIOR_LOOKS * usual.sum()
        )
        at_people, down = drawn + free[:, :count], free[:, count]
        found.means[:count, 0] = places(
            at_people.sum(axis=0), angles[:, 0] @ at_people, found.spreads[0, 0]
        )
        found.means[:count, 1] = _pulled(angles[:, [1]], at_people, level)
        if in_room:
            found.means[:count, 1] = np.clip(found.means[0, 1], -_EYE_LEVEL, _EYE_LEVEL)
        for axis, start in enumerate((doubt.look, 8)):
            squares = np.square(angles[:, [axis]] - found.means[:count, axis])
            found.spreads[:count, axis] = max(np.sqrt(_pulled(squares, at_people, start**2)), 2)
        lowest = found.means[0, 1] - 2 * found.spreads[0, 1]
        found.means[count] = (
            _pulled(angles[:, 0], down, 0),
            min(_pulled(angles[:, 1], down, level + _DOWN), lowest),
        )
    return found, float(np.log(total).sum() * weight)


def _pulled(values: Floats, weights: Floats, towards: float) -> float:
    """A weighted mean that starts from a prior guess."""
    return float(
        ((values * weights).sum() + _PRIOR_LOOKS * towards) / (weights.sum() + _PRIOR_LOOKS)
    )


def _mode(yaws: Floats, weights: Floats) -> float:
    counts, edges = np.histogram(yaws, 90, (-90, 90), weights=weights)
    return float(edges[np.convolve(counts, np.hanning(9), "same").argmax()] + 1)
