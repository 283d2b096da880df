"""One person's head angles as a mixture of looks: at each of the others, and elsewhere."""

from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats

_GAIN, _GAIN_SD = 0.7, 0.15  # The share of a bearing by which head and eyes are seen to turn.
_ROUNDS = 20
_DOWN, _EYE_LEVEL = -20.0, 5.0
_PITCH_SD = 8.0
_ELSEWHERE_SD = [(20, 10), (10, 8), (40, 20)]  # Down, at the camera, and anywhere.
_PRIOR_LOOKS = 4.0


class Doubt(NamedTuple):
    """Standard deviations in degrees: of the camera's place, of a person's, and of a look."""

    camera: float
    place: float
    look: float


class Targets(NamedTuple):
    """Gaussians by (class, yaw or pitch): the others, then down, the camera, and anywhere.

    `fit` is the log posterior, and `gain` the part of it that is owed to who speaks.
    """

    means: Floats
    spreads: Floats
    shares: Floats
    fit: float = -np.inf
    gain: float = 0.0

    def likelihood(self, angles: Floats) -> Floats:
        """By (time, class), for `angles` by (time, yaw or pitch)."""
        yaw, pitch = (
            (angles[:, [axis]] - self.means[:, axis]) / self.spreads[:, axis] for axis in (0, 1)
        )
        return np.exp(-0.5 * (yaw * yaw + pitch * pitch)) / self.spreads.prod(axis=1) + 1e-30


class Calibration:
    """Expectation-maximisation, from the layout and from listeners' looking at speakers.

    Parameters
    ----------
    angles : ndarray, shape (time, yaw or pitch)
    speakers : ndarray, shape (time, other)
        Who holds the floor while this person listens: each row sums to 1 or to 0.
    looks : float
        About how many independent looks the `angles` hold, to weigh them against the layout.
    """

    def __init__(
        self,
        angles: Floats,
        speakers: Floats,
        bearings: Floats,
        looks: float,
        doubt: Doubt,
        in_room: bool,
    ) -> None:
        self._angles, self._speakers, self._doubt, self._in_room = angles, speakers, doubt, in_room
        self._count, self._weight, self._expected = (
            bearings.size,
            looks / len(angles),
            _GAIN * bearings,
        )
        shared = doubt.camera**2 + _GAIN_SD**2 * np.outer(bearings, bearings)
        self._precision = np.linalg.inv(shared + doubt.place**2 * np.eye(bearings.size))
        self._level = self._at_eye_level(float(np.quantile(angles[:, 1], 0.6)))
        self._usual = np.r_[np.full(bearings.size, 0.7 / bearings.size), 0.1, 0.15 * in_room, 0.1]

    def best(self) -> Targets:
        """The better of two starts: the layout alone, and where each speaker draws the head."""
        yaw = self._angles[:, 0]
        starts = [self._expected + (0 if self._in_room else np.quantile(yaw, [0.05, 0.95]).mean())]
        if (heard := self._speakers.sum(axis=0) * self._weight / 4).any():
            drawn = np.array([_mode(yaw, own - own.mean()) for own in self._speakers.T])
            starts.append(self._places(heard, heard * drawn, 2 * self._doubt.look))
        return max(map(self._fitted, starts), key=lambda targets: targets.fit)

    def _fitted(self, yaws: Floats) -> Targets:
        count, level, middle = self._count, self._level, 0 if self._in_room else yaws.mean()
        means = [
            *((yaw, level) for yaw in yaws),
            (middle, level + _DOWN),
            (0, level),
            (middle, level),
        ]
        spreads = [*[(self._doubt.look, _PITCH_SD)] * count, *_ELSEWHERE_SD]
        found = Targets(np.array(means), np.array(spreads, float), self._usual)
        follows, listening = 0.5, self._speakers.sum(axis=1)
        for _ in range(_ROUNDS):
            likelihood = found.likelihood(self._angles)
            drawn = follows * self._speakers * likelihood[:, :count]
            free = np.outer(1 - follows * listening, found.shares) * likelihood
            total = (drawn.sum(axis=1) + free.sum(axis=1))[:, None]
            drawn, free = drawn * self._weight / total, free * self._weight / total
            follows = float((drawn.sum() + 1) / (listening.sum() * self._weight + 2))
            shares = free.sum(axis=0) + _PRIOR_LOOKS * self._usual
            found = found._replace(shares=shares / shares.sum())
            self._move(found, drawn + free[:, :count], free[:, count], middle)
        shares[:count] += drawn.sum(axis=0)
        overall, off = shares / shares.sum(), found.means[:count, 0] - self._expected
        fit, deaf = (
            float(np.log(each).sum() * self._weight) for each in (total, likelihood @ overall)
        )
        return found._replace(
            shares=overall, fit=fit - off @ self._precision @ off / 2, gain=fit - deaf
        )

    def _move(self, found: Targets, at_people: Floats, down: Floats, middle: float) -> None:
        count, (yaw, pitch) = self._count, self._angles.T
        found.means[:count, 0] = self._places(
            at_people.sum(axis=0), yaw @ at_people, found.spreads[0, 0]
        )
        found.means[:count, 1] = self._at_eye_level(_pulled(pitch[:, None], at_people, self._level))
        for axis, start in enumerate((self._doubt.look, _PITCH_SD)):
            squares = np.square(self._angles[:, [axis]] - found.means[:count, axis])
            found.spreads[:count, axis] = max(np.sqrt(_pulled(squares, at_people, start**2)), 2)
        highest = found.means[0, 1] - 2 * found.spreads[0, 1]
        found.means[count] = (
            _pulled(yaw, down, middle),
            min(_pulled(pitch, down, self._level + _DOWN), highest),
        )

    def _places(self, support: Floats, sums: Floats, spread: float) -> Floats:
        """Each other person's yaw, between the layout's and that of the looks at them."""
        known = np.diag(support / spread**2)
        return np.linalg.solve(
            self._precision + known, self._precision @ self._expected + sums / spread**2
        )

    def _at_eye_level(self, pitch: float) -> float:
        """A room's camera is at about eye level, while one on a table may be far below."""
        return float(np.clip(pitch, -_EYE_LEVEL, _EYE_LEVEL)) if self._in_room else pitch


def _pulled(values: Floats, weights: Floats, towards: float) -> float:
    """A weighted mean that starts from a prior guess."""
    return float(
        ((values * weights).sum() + _PRIOR_LOOKS * towards) / (weights.sum() + _PRIOR_LOOKS)
    )


def _mode(yaws: Floats, weights: Floats) -> float:
    counts, edges = np.histogram(yaws, 90, (-90, 90), weights=weights)
    return float(edges[np.convolve(counts, np.hanning(9), "same").argmax()] + 1)
