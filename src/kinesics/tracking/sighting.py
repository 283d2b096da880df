"""`Sighting`: a face in one frame, and the checks that it really is one."""

import math
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.video.aligned import aligned_face
from kinesics.video.faces import FaceNetworks, Mesh, same_face
from kinesics.video.frame import Frame, Square

# The mesh's confidence to keep a face, to start on one, and to do without the detector.
_KEEP, _START, _SURE = 0.5, 0.99, 0.9999
_SMALLEST_SQUARE = 30
_OUTLINE = [234, 454, 10, 152]
_WIDEST = 1.05  # Over its height. One real face in a thousand is wider, but two side by side are.
_SAME_PICTURE = 0.7
_SIZES = (0.82, 1.33)  # The mesh's square over the detector's, for a sound fit.
_RESIZED = 0.13
_ROOM = 0.45
_SURROUNDINGS = 3.0


class Sighting(NamedTuple):
    """The mesh, the square around it, and the aligned picture of that square."""

    mesh: Mesh
    square: Square
    face: Floats

    @classmethod
    def of(cls, frame: Frame, mesh: Mesh) -> "Sighting":
        square = mesh.next_square()
        return cls(mesh, square, aligned_face(frame, square))

    @classmethod
    def of_detection(
        cls, networks: FaceNetworks, frame: Frame, detected: Square
    ) -> "Sighting | None":
        """Fits twice, as the detector's square is not the one that tracking will use."""
        mesh = networks.mesh(frame, detected)
        if mesh.confidence < _KEEP:
            return None
        seen = cls.of(frame, networks.mesh(frame, mesh.next_square()))
        return seen if seen._is_sound(_START) and seen._agrees_with(detected) else None

    def continues(self, before: "Sighting") -> bool:
        """Whether this is the face of the frame before: as large, and much the same picture."""
        alike = float(np.vdot(self.face, before.face) / (np.vdot(self.face, self.face) + 1))
        return (
            self._is_sound(_KEEP)
            and alike >= _SAME_PICTURE
            and not resized(self.square, before.square)
        )

    def is_confirmed(self, networks: FaceNetworks, frame: Frame) -> bool:
        """Ask the detector, since the mesh can cling to part of a face or to what replaced it."""
        found = networks.detect(frame, surroundings(self.square))
        if near := [square for square in found if overlap(square, self.square)]:
            return any(map(self._agrees_with, near))
        return self.mesh.confidence >= _SURE

    def _is_sound(self, confidence: float) -> bool:
        left, right, top, bottom = self.mesh.points[_OUTLINE].tolist()
        shapely = math.dist(left, right) <= _WIDEST * math.dist(top, bottom)
        return (
            shapely and self.mesh.confidence >= confidence and self.square.side >= _SMALLEST_SQUARE
        )

    def _agrees_with(self, detected: Square) -> bool:
        ratio = self.square.side / detected.side
        return same_face(detected, self.square) and _SIZES[0] < ratio < _SIZES[1]


def resized(a: Square, b: Square) -> bool:
    """No face changes its size so much in a moment, but a mesh on two faces, or on half, does."""
    return abs(math.log(a.side / b.side)) > _RESIZED


def overlap(square: Square, face: Square) -> bool:
    """Whether `square` is too close to `face` to hold another. The networks see faces in hair."""
    return math.dist(square[:2], face[:2]) < _ROOM * face.side


def surroundings(face: Square) -> Square:
    return Square(face.x, face.y, face.side * _SURROUNDINGS)
