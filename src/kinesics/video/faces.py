"""The face networks: a detector, a 468-point mesh, and a closer look at each eye."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.video.frame import Frame, Square
from kinesics.video.models import Network

_GRID = 48
MARGIN = 1.5  # The mesh was trained on crops this much larger than the face.
_DETECTION_LOGIT = 0.0
EYE_CORNERS = ((33, 133), (362, 263))  # Image left to right.
_EYE_MARGIN = 2.3


class Mesh(NamedTuple):
    """468 points as x, y and depth in pixels of the upright frame, and the belief in a face."""

    points: Floats
    confidence: float

    def next_square(self) -> Square:
        """Where to look for this face in the next frame."""
        (left, top), (right, bottom) = self.points[:, :2].min(0), self.points[:, :2].max(0)
        side = max(right - left, bottom - top) * MARGIN
        angle = _slope(self.points[EYE_CORNERS[0][0]], self.points[EYE_CORNERS[1][1]])
        return Square(float(left + right) / 2, float(top + bottom) / 2, float(side), angle)


class FaceNetworks:
    """Not for sharing between threads."""

    def __init__(self, folder: Path) -> None:
        self._detector = Network(folder, "face_detection_full_range_sparse", darkest=-1.0)
        self._mesh = Network(folder, "face_landmark")
        self._eye = Network(folder, "iris_landmark")

    def detect(self, frame: Frame, within: Square) -> list[Square]:
        """A square for `mesh` around each face in an upright part of the frame, surest first."""
        size = self._detector.size
        boxes, logits = self._detector(frame.crop(within, size))
        cells = np.flatnonzero(logits[:, 0] > _DETECTION_LOGIT)
        scale, found = within.side / size, list[Square]()
        for cell in cells[np.argsort(-logits[cells, 0], kind="stable")]:
            row, column = divmod(int(cell), _GRID)
            dx, dy, width, height = boxes[cell, :4].tolist()
            x = within.x + ((column + 0.5) * size / _GRID + dx - size / 2) * scale
            y = within.y + ((row + 0.5) * size / _GRID + dy - size / 2) * scale
            angle = _slope(boxes[cell, 4:6], boxes[cell, 6:8])
            square = Square(x, y, max(width, height) * scale * MARGIN, angle)
            if square.side > 0 and not any(same_face(square, other) for other in found):
                found.append(square)
        return found

    def mesh(self, frame: Frame, square: Square) -> Mesh:
        """Fit the mesh to the face that fills `square`."""
        size = self._mesh.size
        points, logit = self._mesh(frame.crop(square, size))
        placement = square.placement(size)
        to_frame = np.diag([0, 0, square.side / size])
        to_frame[:2, :2] = placement[:2, :2].T
        points = points.reshape(-1, 3) @ to_frame + [placement[0, 2], placement[1, 2], 0]
        return Mesh(points, (1 + math.tanh(logit.item() / 2)) / 2)

    def eye_opening(self, frame: Frame, mesh: Mesh, eye: int) -> float:
        """The gap between the lids of eye 0 (image left) or 1, in pixels."""
        left, right = mesh.points[list(EYE_CORNERS[eye])]
        x, y, _ = (left + right) / 2
        square = Square(x, y, math.dist(left, right) * _EYE_MARGIN, _slope(left, right))
        contour, _ = self._eye(frame.crop(square, self._eye.size, mirror=eye == 1))
        heights = contour[1::3]
        return float(heights[3:6].mean() - heights[11:14].mean()) * square.side / self._eye.size


def same_face(a: Square, b: Square) -> bool:
    """Whether two squares for the mesh are too close to hold different faces."""
    return math.hypot(a.x - b.x, a.y - b.y) < 0.25 * max(a.side, b.side)


def _slope(left: Floats, right: Floats) -> float:
    return math.atan2(right[1] - left[1], right[0] - left[0])
