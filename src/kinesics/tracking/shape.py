"""Head pose, smile, lip part and blink from the geometry of the face mesh."""

import math
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.video.faces import EYE_CORNERS

# Points that expressions leave in place. The first two lists mirror each other.
_LEFT = [33, 133, 234, 127, 93, 70, 105, 50]
_RIGHT = [263, 362, 454, 356, 323, 300, 334, 280]
_FOREHEAD = [10, 151, 109, 338]
_NOSE_BASE = [2, 98, 327, 164]
_LEVEL_PITCH = 7.4  # The slope of forehead to nose in a level head, in degrees (Pointing'04).

# Each row is a difference between two sets of points, so one product gives every vector.
_SPANS = [
    (_LEFT, _RIGHT),
    (_FOREHEAD, _NOSE_BASE),
    ([EYE_CORNERS[0][0]], [EYE_CORNERS[1][1]]),
    ([234], [454]),  # Cheek to cheek
    ([61], [291]),  # The corners of the mouth
    ([61, 291], _NOSE_BASE[:3]),
    ([13, 82, 312], [14, 87, 317]),  # The inner edges of the lips
]
_DIFFERENCES = np.array(
    [
        np.bincount(end, minlength=468) / len(end) - np.bincount(start, minlength=468) / len(start)
        for start, end in _SPANS
    ]
)


class Shape(NamedTuple):
    """Angles in degrees, sizes in pixels, and the mouth in shares of `eye_span`."""

    head_yaw: float
    head_pitch: float
    head_roll: float
    face_size: float
    eye_span: float
    smile: float
    lip_gap: float


def measure_shape(points: Floats) -> Shape:
    """Find the head's own axes, and measure along them so that turning changes little."""
    spans = _DIFFERENCES @ points
    across = spans[0] / math.hypot(*spans[0])
    down = spans[1] - spans[1] @ across * across
    down /= math.hypot(*down)
    (ax, ay, az), (dx, dy, dz) = across.tolist(), down.tolist()
    back = ay * dz - az * dy, az * dx - ax * dz, ax * dy - ay * dx
    eye_span, face_size, mouth_width = (spans[2:5] @ across).tolist()
    corner_lift, lip_gap = (spans[5:] @ down).tolist()
    return Shape(
        head_yaw=math.degrees(math.atan2(back[0], back[2])),
        head_pitch=math.degrees(math.atan2(back[1], math.hypot(back[0], back[2]))) - _LEVEL_PITCH,
        head_roll=math.degrees(math.atan2(ay, ax)),
        face_size=face_size,
        eye_span=eye_span,
        smile=(mouth_width + corner_lift) / eye_span,
        lip_gap=lip_gap / eye_span,
    )


def action_units(smile: Floats, lip_gap: Floats, eye_opening: Floats) -> dict[str, Floats]:
    """Intensities from 0 to 5 over one person's whole recording, relative to their face at rest.

    Rest is held within what resting faces show, for someone who smiles or talks throughout.
    A broad smile and a clearly open mouth come to about 3, and a closed eye to 5.
    """
    resting_smile = min(float(np.nanquantile(smile, 0.1)), 0.40)
    resting_gap = min(float(np.nanquantile(lip_gap, 0.1)), 0.03)
    open_eye = max(float(np.nanmedian(eye_opening)), 0.06)
    return {
        "AU12": np.clip(12 * (smile - resting_smile), 0, 5),
        "AU25": np.clip(20 * (lip_gap - resting_gap), 0, 5),
        "AU45": np.clip(5 * (1 - eye_opening / open_eye), 0, 5),
    }
