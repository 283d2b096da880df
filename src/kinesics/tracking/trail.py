"""`Trail`: one face, followed from frame to frame for as long as it is never lost."""

import math
from array import array
from typing import NamedTuple

import cv2
import numpy as np

from kinesics.core.arrays import Floats
from kinesics.tracking import looks
from kinesics.tracking.measure import WIDTH, FaceMeter
from kinesics.tracking.motion import Box, Jumps, Motion
from kinesics.tracking.shape import measure_shape
from kinesics.tracking.sighting import Sighting, resized
from kinesics.video.aligned import aligned_face, tight
from kinesics.video.faces import MARGIN, FaceNetworks
from kinesics.video.frame import Frame, Square

_CONFIRM_EVERY_S = 1.0
_CALM_SHARE = 0.1
_HOLD_S = 0.099
_UNMOVED = 0.2  # Of the face's contrast, in any patch of the aligned picture.
_GLANCE_S = 0.25
_REFERENCE_S = 2.0
_SIGN_OF_LIFE = 0.004
_ENOUGH_SIGNS = 8
_DESCRIBE_EVERY_S = 0.5
_DESCRIPTIONS = 16


class Piece(NamedTuple):
    """What a trail leaves behind: a row for each frame from `first` on, and never a picture.

    `afterwards` is the body's motion in the frames that follow, while the face was looked for.
    `changed` says whether the face's pixels changed more than those of a picture do.
    """

    first: int
    rows: Floats
    afterwards: Floats
    looks: Floats
    changed: bool

    @property
    def end(self) -> int:
        return self.first + len(self.rows)


class Trail:
    """Once `lost`, a trail only measures the motion where its face was last."""

    def __init__(self, first_frame: int, time: float, sighting: Sighting) -> None:
        self.sighting, self.lost = sighting, False
        self.seen_at, self.sought_at = time, -math.inf
        self._fitted, self._confirmed = (time, sighting.face), (time, sighting.square)
        self._jumps = Jumps()
        self._first = first_frame
        self._rows, self._afterwards = array("f"), array("f")
        self._looks: list[Floats] = []
        self._expression = b""
        self._expressed_at = self._described_at = self._glanced_at = -math.inf
        self._reference: tuple[float, Square, Floats] | None = None
        self._glances = self._changes = 0

    @property
    def square(self) -> Square:
        return self.sighting.square

    def advance(self, time: float, frame: Frame, motion: Motion, networks: FaceNetworks) -> None:
        """Find the face in the next frame, or lose it."""
        changed = motion.share(Box.of(tight(self.square)))
        self.lost = self._jumps.at(changed)
        if self.lost or (changed < _CALM_SHARE and self._holds(time, frame)):
            return
        seen = Sighting.of(frame, networks.mesh(frame, self.square))
        self.lost = not seen.continues(self.sighting)
        then, square = self._confirmed
        if not self.lost and (time - then >= _CONFIRM_EVERY_S or resized(seen.square, square)):
            self.lost, self._confirmed = not seen.is_confirmed(networks, frame), (time, seen.square)
        if not self.lost:
            self.sighting, self._fitted = seen, (time, seen.face)

    def _holds(self, time: float, frame: Frame) -> bool:
        """Keep the mesh for up to a tenth of a second, if no part of the face has moved since.

        The action units are still read from the current frame.
        """
        then, fitted = self._fitted
        if time - then >= _HOLD_S:
            return False
        face = aligned_face(frame, self.square)
        if cv2.blur(cv2.absdiff(face, fitted), (4, 4)).max() > _UNMOVED:
            return False
        self.sighting = self.sighting._replace(face=face)
        return True

    def record(self, time: float, frame: Frame | None, meter: FaceMeter, motion: float) -> None:
        """Add the current frame."""
        if self.lost or frame is None:
            self._afterwards.append(motion)
            return
        mesh, square, face = self.sighting
        if self._fitted[0] == time and time - self._expressed_at >= meter.expression_every_s:
            self._expression = meter.expression(frame, mesh, face).tobytes()
            self._expressed_at = time
        self._rows.frombytes(meter.row(mesh, square, face, motion).tobytes() + self._expression)
        self.seen_at = time
        if time - self._described_at >= _DESCRIBE_EVERY_S and len(self._looks) < _DESCRIPTIONS:
            self._looks.append(looks.describe(frame, square, face, *measure_shape(mesh.points)[:2]))
            self._described_at = time
        if time - self._glanced_at >= _GLANCE_S and self._changes < _ENOUGH_SIGNS:
            self._look_for_life(time, frame)

    def piece(self) -> Piece:
        rows = np.frombuffer(self._rows, np.float32).reshape(-1, WIDTH)
        changed = self._changes > 0.15 * self._glances or not self._glances
        return Piece(
            self._first, rows, np.array(self._afterwards), looks.average(self._looks), changed
        )

    def _look_for_life(self, time: float, frame: Frame) -> None:
        """Compare the middle of the face with the same pixels up to two seconds ago."""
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
    patch = cv2.pyrDown(frame.grey(place, 48).astype(np.float32)).ravel().astype(np.float32)
    patch -= patch.mean()
    return patch / (np.linalg.norm(patch) + 1e-6)
