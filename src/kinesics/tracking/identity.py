"""Joining pieces of trails into one `Face` for each person, by how they look and where they are."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.tracking.looks import unlikeness
from kinesics.tracking.measure import COLUMN
from kinesics.tracking.trail import Piece

PLACE = [COLUMN[name] for name in ("face_x", "face_y", "face_size")]
# These are on the scale of `unlikeness`.
_SAME_PERSON = 5.5
_NOBODY_ELSE = 14.0
_SAME_SEAT = 0.7
_JUST_LOST = 5.0
_BRIEF_LOOK = 3.0

_SEAT_WIDTHS = 2.0
_SOON_S = 3.0
_BRIEF_S = 0.6
_EXAMPLES = 24


@dataclass(eq=False)
class Face:
    """Pieces that never share a frame, in the order of time."""

    pieces: list[Piece]

    @cached_property
    def frames(self) -> int:
        return sum(len(piece.rows) for piece in self.pieces)

    @cached_property
    def looks(self) -> Floats:
        """Examples from across the recording, leaving out glimpses if there is better."""
        longest = max(len(piece.rows) for piece in self.pieces)
        clear = [piece.looks for piece in self.pieces if 10 * len(piece.rows) >= longest]
        return np.array(clear[:: math.ceil(len(clear) / _EXAMPLES)])

    @cached_property
    def spans(self) -> Floats:
        return np.array([(piece.first, piece.end) for piece in self.pieces])

    @cached_property
    def place(self) -> Floats:
        """The median x, y and width."""
        return np.median(self.column(*PLACE), axis=0)

    def column(self, *columns: int) -> Floats:
        """These columns of every frame in which the face is seen."""
        return np.concatenate([piece.rows[:, columns] for piece in self.pieces])

    def with_(self, other: "Face") -> "Face":
        return Face(sorted(self.pieces + other.pieces, key=lambda piece: piece.first))


def join(
    faces: list[Face],
    rate: float,
    limit: float = _SAME_PERSON,
    *,
    most: float = math.inf,
    in_place: bool = False,
) -> list[Face]:
    """Give each face, longest first, to the person it fits best, if it fits within `limit`.

    Once there are `most` people, a face need only fit roughly, or is returned after them.
    With `in_place`, a face joins only someone who was last or next seen in the same spot.
    """
    people: list[Face] = []
    others: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.frames):
        costs = [_cost(face, person, rate, in_place) for person in people]
        full = len(people) >= most
        if min(costs, default=math.inf) <= (_NOBODY_ELSE if full else limit):
            best = int(np.argmin(costs))
            people[best] = people[best].with_(face)
        else:
            (others if full else people).append(face)
    return sorted(people, key=lambda face: -face.frames) + others


def _cost(face: Face, person: Face, rate: float, in_place: bool) -> float:
    """How unlike they look, less what their places say for them. Infinite if seen together."""
    starts, ends = face.spans.T
    before = np.searchsorted(person.spans[:, 0], ends) - 1  # The last to start before each ends.
    if (person.spans[before, 1] > starts)[before >= 0].any():
        return math.inf
    meetings = []
    for piece, index in zip(face.pieces, before, strict=True):
        if index >= 0:
            meetings.append((person.pieces[index], piece))
        if index + 1 < len(person.pieces):
            meetings.append((piece, person.pieces[index + 1]))
    gaps = np.array([later.first - earlier.end for earlier, later in meetings])
    soon = [meetings[i] for i in np.flatnonzero(gaps <= max(_SOON_S * rate, gaps.min()))]
    apart = np.array([distance(a.rows[-1, PLACE], b.rows[0, PLACE]) for a, b in soon])
    if in_place and apart.max() > _SEAT_WIDTHS / 2:
        return math.inf
    unlike = np.median([unlikeness(looks, person.looks).min() for looks in face.looks])
    # A face that was looked for until it came back was hidden. One that changed at once was cut.
    just_lost = np.array([0 < b.first - a.end <= len(a.afterwards) for a, b in soon])
    credit = _SAME_SEAT + _JUST_LOST * just_lost + _BRIEF_LOOK * (face.frames < _BRIEF_S * rate)
    nearness = np.clip(2 - 2 * apart / _SEAT_WIDTHS, 0, 1)
    return float(unlike - np.mean(credit * nearness - 0.1 * np.minimum(apart, 5)))


def distance(a: Floats, b: Floats) -> float:
    """Between two places, in face widths, with a difference in size counting too."""
    return math.dist(a[:2], b[:2]) / min(a[2], b[2]) + 2 * abs(math.log(a[2] / b[2]))
