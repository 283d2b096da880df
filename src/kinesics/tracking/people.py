"""From trails to people: joining a face's appearances by place, and leaving out other faces."""

import math
from dataclasses import dataclass

import numpy as np

from kinesics.core.arrays import Flags, Floats, Integers
from kinesics.tracking.trail import MEASURES, Trail

_PLACE = [MEASURES.index(name) for name in ("face_x", "face_y", "face_size")]
_SAME_SEAT = 2.0  # Face widths
_PASSER_BY = 0.15  # Of the frames of the face that is seen most
_GLIMPSE_S = 0.3


@dataclass
class Face:
    """`rows[i]` holds the `MEASURES` of frame `frames[i]`. `moved_at` lists uncertain joins."""

    frames: Integers
    rows: Floats
    moved_at: tuple[int, ...] = ()

    @property
    def seen(self) -> Integers:
        return self.frames[~np.isnan(self.rows[:, 0])]

    @property
    def place(self) -> Floats:
        """The median x, y and width."""
        return np.nanmedian(self.rows[:, _PLACE], axis=0)


def find_people(
    trails: list[Trail], frames: int, rate: float, wanted: int | None
) -> tuple[list[Face], list[str]]:
    """The people from left to right, and notes on the faces that were left out.

    `wanted` keeps that many faces: moving before still, and then those seen longest.
    """
    moving, still = (
        _join([Face(*trail.rows()) for trail in trails if trail.is_still == kind], frames, rate)
        for kind in (False, True)
    )
    people = [face for face in moving if face.seen.size >= _PASSER_BY * moving[0].seen.size]
    if wanted is not None:
        people = (moving + still)[:wanted]
    notes = [
        f"Left out {reason}: {_places(left_out)}."
        for reason, faces in (
            ("as passers-by" if wanted is None else f"to keep {wanted}", moving),
            ("as pictures, because they never move", still),
        )
        if (left_out := [face for face in faces if not any(face is kept for kept in people)])
    ]
    return sorted(people, key=lambda face: face.place[0]), notes


def _join(pieces: list[Face], frames: int, rate: float) -> list[Face]:
    """Join pieces that are never in view at once, longest first. Returns the most seen first."""
    pieces = [piece for piece in pieces if piece.seen.size >= min(_GLIMPSE_S * rate, frames / 2)]
    faces: list[Face] = []
    for reach in (_SAME_SEAT, math.inf):
        groups: list[tuple[Floats, Flags, list[Face]]] = []
        for piece in sorted(faces or pieces, key=lambda piece: -piece.seen.size):
            place, seen = piece.place, piece.seen
            free = [group for group in groups if not group[1][seen].any()]
            near = [group for group in free if _distance(group[0], place) <= reach]
            if reach == math.inf and (len(near) > 1 or any(_alternate(g[1], seen) for g in near)):
                near = []
            if not near:
                near = [(place, np.zeros(frames, bool), [])]
                groups += near
            _, in_view, members = min(near, key=lambda group: _distance(group[0], place))
            in_view[seen] = True
            members.append(piece)
        faces = [_merge(members, uncertain=reach == math.inf) for _, _, members in groups]
    return sorted(faces, key=lambda face: -face.seen.size)


def _alternate(in_view: Flags, seen: Integers) -> bool:
    """Whether two places take turns again and again, as two people do in edited footage."""
    place = in_view.astype(np.int8)
    place[seen] = 2
    return int(np.count_nonzero(np.diff(place[place > 0]))) > 2


def _merge(members: list[Face], *, uncertain: bool) -> Face:
    frames = np.concatenate([member.frames for member in members])
    rows = np.concatenate([member.rows for member in members])
    order = np.lexsort((np.isnan(rows[:, 0]), frames))  # Where two cover a frame, one saw the face.
    frames, first = np.unique(frames[order], return_index=True)
    moves = sorted(int(member.frames[0]) for member in members)[1:] if uncertain else []
    return Face(frames, rows[order[first]], tuple(moves))


def _distance(a: Floats, b: Floats) -> float:
    return math.dist(a[:2], b[:2]) / min(a[2], b[2]) + 2 * abs(math.log(a[2] / b[2]))


def _places(faces: list[Face]) -> str:
    places = [f"({face.place[0]:.0f}, {face.place[1]:.0f})" for face in faces[:5]]
    count = "1 face" if len(faces) == 1 else f"{len(faces)} faces"
    return f"{count}, at {', '.join(places)}{' and elsewhere' if len(faces) > 5 else ''}"
