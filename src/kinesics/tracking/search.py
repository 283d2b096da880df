"""Where and when to point the face detector, which sees only 192 pixels a side."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from kinesics.tracking.motion import Box, Motion, body_box
from kinesics.video.frame import Geometry, Square

_OVERLAP = 0.2
_FINEST_SIDE = 600  # In a tile about this large, the detector finds a face of 40 pixels.
_OFTEN_S, _SELDOM_S = 0.25, 1.0
_STIRRING_SHARE = 0.0005


class Search:
    """Looks for new faces: often while something moves that is not a known person, else seldom."""

    def __init__(self, geometry: Geometry) -> None:
        self._tiles = _tiles(geometry)
        self._in_turn = itertools.cycle(self._tiles[1:] or self._tiles)
        self._count, self._last = 0, -math.inf

    def due(self, time: float, motion: Motion | None, known: Sequence[Square]) -> list[Square]:
        """Everywhere at a start or a cut. After that, in turns the whole frame or a moving tile."""
        if motion is None:
            self._last = time
            return self._tiles
        if time - self._last < _OFTEN_S:
            return []
        bodies = [body_box(face, ()) for face in known]
        if (
            known
            and time - self._last < _SELDOM_S
            and motion.share_outside(bodies) <= _STIRRING_SHARE
        ):
            return []
        self._count, self._last = self._count + 1, time
        if self._count % 2 == 0:
            return self._tiles[:1]
        tiles = itertools.islice(self._in_turn, len(self._tiles))
        return list(itertools.islice((tile for tile in tiles if motion.share(Box.of(tile)) > 0), 1))


def _tiles(geometry: Geometry) -> list[Square]:
    """The whole frame, then overlapping tiles that are each about half as large as the last."""
    width, height, _ = geometry
    side = float(max(width, height))
    tiles = [Square(width / 2, height / 2, side)]
    while side > _FINEST_SIDE:
        side /= 2 - _OVERLAP
        centres = itertools.product(_centres(width, side), _centres(height, side))
        tiles += [Square(x, y, side) for x, y in centres]
    return tiles


def _centres(length: int, side: float) -> list[float]:
    count = math.ceil((length - side) / (side * (1 - _OVERLAP)) - 0.05) + 1
    if count <= 1:
        return [length / 2]
    return np.linspace(side / 2, length - side / 2, count).tolist()
