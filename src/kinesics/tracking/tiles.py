"""Whether faces share a room, or sit in the tiles of a call or a split screen."""

from collections.abc import Sequence

import cv2
import numpy as np

from kinesics.core.arrays import Floats, Pixels

_STEP = 6  # Of brightness, across a seam.
_ALONG = 0.6  # The share of a seam's length along which it shows.


def has_tiles(picture: Pixels, places: Sequence[tuple[float, float]]) -> bool:
    """Whether a straight seam crosses the whole grey `picture` between two faces.

    `places` are the faces' centres as shares of the width and height. A door frame or a table's
    edge is hidden in places, or bends with the lens, and so does not count.
    """
    grey, (across, down) = picture.astype(np.int16), np.transpose(places)
    return _has_seam(grey, across) or _has_seam(grey.T, down)


def _has_seam(grey: np.ndarray, places: Floats) -> bool:
    steps = np.abs(cv2.blur(grey[:, 2:] - grey[:, :-2], (1, 7)))
    steps = steps[grey.std(axis=1) > 3]  # Without the bars above and below a picture.
    inner = steps[:, 3:-3]
    sharp = (inner >= _STEP) & (inner >= 2 * np.minimum(steps[:, :-6], steps[:, 6:]))
    columns = (np.arange(inner.shape[1]) + 4.5) / grey.shape[1]
    between = (columns > places.min() + 0.08) & (columns < places.max() - 0.08)
    return bool(len(steps) and (sharp[:, between].mean(axis=0) >= _ALONG).any())
