"""`Trail`: one face, followed from frame to frame for as long as it stays in view."""

import math
from array import array

import cv2
import numpy as np

from kinesics.core.arrays import Floats, Integers
from kinesics.tracking.shape import Shape, measure_shape
from kinesics.video.faces import MARGIN, FaceNetworks, Mesh
from kinesics.video.frame import Frame, Square

MEASURES = ("face_x", "face_y", "confidence", "eye_opening", *Shape._fields, "motion")
_UNSEEN = [math.nan] * (len(MEASURES) - 1)
_TURNED_DEGREES = 15
_GLANCE_S = 0.25
_REFERENCE_S = 2.0
_PATCH = 24
_SIGN_OF_LIFE = 0.004


class Trail:
    """Keeps a row of `MEASURES` for each frame from `first_frame` on, and never a picture."""

    def __init__(self, first_frame: int, time: float, square: Square) -> None:
        self.first_frame = first_frame
        self.square = square
        self.seen_at = self.confirmed_at = self.sought_at = time
        self.mesh: Mesh | None = None
        self._rows = array("f")
        self._eye = 0
        self._reference: tuple[float, Square, Floats] | None = None
        self._glanced_at = -math.inf
        self._glances = self._changes = 0

    def see(self, time: float, mesh: Mesh | None) -> None:
        """Take the mesh of the current frame, or None where the face was not found."""
        self.mesh = mesh
        if mesh:
            self.square, self.seen_at = mesh.next_square(), time

    def record(
        self, time: float, frame: Frame | None, networks: FaceNetworks, motion: float
    ) -> None:
        """Add the current frame's row."""
        if frame is None or self.mesh is None:
            self._rows.extend([*_UNSEEN, motion])
            return
        shape = measure_shape(self.mesh.points)
        if abs(shape.head_yaw) > _TURNED_DEGREES:  # Both eyes blink as one. Watch the nearer.
            self._eye = int(shape.head_yaw > 0)
        opening = networks.eye_opening(frame, self.mesh, self._eye) / shape.eye_span
        self._rows.extend([*self.square[:2], self.mesh.confidence, opening, *shape, motion])
        self._look_for_life(time, frame)

    @property
    def is_still(self) -> bool:
        """Whether the face has kept as still as a picture, so far."""
        return self._changes <= 0.1 * self._glances

    def rows(self) -> tuple[Integers, Floats]:
        """The frames up to the last in which the face was seen, and their `MEASURES`."""
        rows = np.frombuffer(self._rows, np.float32).reshape(-1, len(MEASURES))
        rows = rows[: np.flatnonzero(~np.isnan(rows[:, 0])).max(initial=-1) + 1]
        return self.first_frame + np.arange(len(rows)), rows

    def _look_for_life(self, time: float, frame: Frame) -> None:
        """Compare the middle of the face with the same pixels up to two seconds ago."""
        if time - self._glanced_at < _GLANCE_S:
            return
        self._glanced_at = time
        if self._reference:
            then, place, before = self._reference
            self._glances += 1
            self._changes += 1 - float(before @ _patch(frame, place)) > _SIGN_OF_LIFE
            if time - then < _REFERENCE_S:
                return
        place = Square(self.square.x, self.square.y, 0.8 * self.square.side / MARGIN)
        self._reference = time, place, _patch(frame, place)


def _patch(frame: Frame, place: Square) -> Floats:
    """A unit vector that noise and a change of lighting hardly move."""
    grey = cv2.cvtColor(frame.crop(place, 2 * _PATCH), cv2.COLOR_RGB2GRAY).astype(np.float32)
    patch = cv2.pyrDown(grey).ravel().astype(np.float32)
    patch -= patch.mean()
    return patch / (np.linalg.norm(patch) + 1e-6)
