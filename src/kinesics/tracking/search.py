"""Where to point the face detector, which sees only 192 pixels a side."""

import itertools
import math

import numpy as np

from kinesics.video.frame import Geometry, Square

_OVERLAP = 0.2
_FINEST_SIDE = 600  # In a tile about this large, the detector finds a face of 40 pixels.


def search_tiles(geometry: Geometry) -> list[Square]:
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
