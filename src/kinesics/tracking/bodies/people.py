"""Whose each body is: a known face's, or someone's whose face is too small or turned away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy import ndimage

from kinesics.core.arrays import Floats, Integers
from kinesics.core.channels import BODY_BOX, JOINTS
from kinesics.core.clock import Resampler
from kinesics.core.track import Timing
from kinesics.tracking.bodies.follow import COLOUR, OUTLINE, POINTS, RATE, BodyPiece, slot_of
from kinesics.tracking.identity import PLACE, Face

_VISIBLE = 0.1
_PRESENT_SHARE, _PRESENT_S = 0.3, 60.0  # Of the body that is seen most, or this long in any case.
_SAME_PERSON, _DOUBLE = 2.5, 0.45  # In torsos.
_COLOUR_STEP = 60.0  # A difference of colour that counts as much as a torso's length of distance.
_STILL = 0.004  # Of the torso. A figure on a poster wavers less than anyone who breathes.


@dataclass(eq=False)
class Body:
    """Pieces that never share a sample, and the face that they carry, if it was found."""

    face: Face | None
    pieces: list[BodyPiece] = field(default_factory=list)

    @property
    def slots(self) -> Integers:
        return np.concatenate([piece.slots for piece in self.pieces] or [np.empty(0, int)])

    @property
    def rows(self) -> Floats:
        return np.concatenate([piece.rows for piece in self.pieces])

    @property
    def place(self) -> Floats:
        """The median x and y of the head."""
        return self.face.place if self.face else np.median(_joints(self.rows)[:, 0], axis=0)

    def without_looks(self) -> "Body":
        """Once it is settled who is who, nothing that could tell this person again is kept."""
        nothing, is_colour = np.empty(0, np.float32), np.arange(COLOUR.stop) >= COLOUR.start
        face = self.face and Face([each._replace(looks=nothing) for each in self.face.pieces])
        return Body(face, [BodyPiece(p.slots, np.where(is_colour, 0, p.rows)) for p in self.pieces])


def find_bodies(
    pieces: Sequence[BodyPiece], faces: Sequence[Face], times: Floats, wanted: int | None
) -> list[Body]:
    """Everyone from left to right: each of the `faces`, and those without one."""
    slots, frames = np.unique(slot_of(times), return_index=True)
    places = np.full((len(faces), times.size, 3), np.nan, np.float32)
    for own, face in zip(places, faces, strict=True):
        for seen in face.pieces:
            own[seen.first : seen.end] = seen.rows[:, PLACE]
    bodies, loose = [Body(face) for face in faces], []
    for whole in _without_doubles(pieces):
        for owner, piece in _by_face(whole, places[:, frames[slots.searchsorted(whole.slots)]]):
            if owner < 0:
                loose.append(piece)
            else:
                _add(bodies[owner], piece)
    for piece in loose:
        costs = [_cost(piece, body) for body in bodies]
        limit = 2 * _SAME_PERSON if wanted and len(bodies) >= wanted else _SAME_PERSON
        if min(costs, default=np.inf) <= limit:
            _add(bodies[int(np.argmin(costs))], piece)
        else:
            bodies.append(Body(None, [piece]))
    most = max((body.slots.size for body in bodies), default=0)
    needed = max(min(_PRESENT_SHARE * most, _PRESENT_S * RATE), 2)
    others = sorted(bodies[len(faces) :], key=lambda body: -body.slots.size)
    if wanted:
        others = others[: wanted - len(faces)]
    else:
        others = [body for body in others if body.slots.size >= needed and _moves(body)]
    return sorted(bodies[: len(faces)] + others, key=lambda body: body.place[0])


def body_channels(body: Body, times: Floats) -> tuple[dict[str, Floats], Floats]:
    """Joints and box by name, and the outline, on every frame. Samples are joined by lines."""
    slots, frames = np.unique(slot_of(times), return_index=True)
    rows = np.full((slots.size, COLOUR.stop), np.nan, np.float32)
    for piece in body.pieces:
        rows[slots.searchsorted(piece.slots)] = piece.rows
    points = rows[:, POINTS].reshape(len(rows), -1, 3)
    joints = np.where(points[..., 2:] >= _VISIBLE, points[..., :2], np.nan).reshape(len(rows), -1)
    outline = rows[:, OUTLINE].reshape(len(rows), -1, 2)
    low, high = outline.min(axis=1), outline.max(axis=1)
    sampled = Timing(times[frames], RATE, 1.9 / RATE)
    resample = Resampler(sampled, np.minimum(times, sampled.times[-1]))
    values = resample(np.column_stack([joints, (low + high) / 2, high - low]))
    names = [f"{joint}_{axis}" for joint in JOINTS for axis in "xy"] + list(BODY_BOX)
    return dict(zip(names, values.T, strict=True)), resample(rows[:, OUTLINE], nearest=True)


def _joints(rows: Floats) -> Floats:
    return rows[..., POINTS].reshape(*rows.shape[:-1], -1, 3)[..., :2]


def _torso(joints: Floats) -> float:
    trunk = joints[:, 5:7].mean(axis=1) - joints[:, 11:13].mean(axis=1)
    return max(float(np.median(np.linalg.norm(trunk, axis=1))), 1.0)


def _without_doubles(pieces: Sequence[BodyPiece]) -> list[BodyPiece]:
    """Longest first, without those that mostly lie on a longer one: one person found twice."""
    kept, shoulders = [], dict[int, list[Floats]]()
    for piece in sorted(pieces, key=lambda piece: -piece.slots.size):
        joints = _joints(piece.rows)
        own = dict(zip(piece.slots.tolist(), joints[:, 5:7].mean(axis=1), strict=True))
        reach = _DOUBLE * _torso(joints)
        covered = [
            any(math.dist(place, other) < reach for other in shoulders.get(slot, ()))
            for slot, place in own.items()
        ]
        if np.mean(covered) < 0.6:
            kept.append(piece)
            for slot, place in own.items():
                shoulders.setdefault(slot, []).append(place)
    return kept


def _by_face(piece: BodyPiece, places: Floats) -> list[tuple[int, BodyPiece]]:
    """The piece, cut where the face on it changes, as after a hug. -1 is no face."""
    apart = np.linalg.norm(places[..., :2] - _joints(piece.rows)[:, 0], axis=-1) / places[..., 2]
    near = np.nan_to_num(apart, nan=np.inf)
    if not (seen := np.flatnonzero((near < 0.8).any(axis=0))).size:
        return [(-1, piece)]
    votes = np.eye(len(places))[near[:, seen].argmin(axis=0)]
    owners = ndimage.uniform_filter1d(votes, 5, axis=0).argmax(axis=1)
    owners = owners[np.searchsorted((seen[1:] + seen[:-1]) / 2, np.arange(piece.slots.size))]
    return [
        (int(owner), BodyPiece(piece.slots[owners == owner], piece.rows[owners == owner]))
        for owner in np.unique(owners)
    ]


def _add(body: Body, piece: BodyPiece) -> None:
    if (free := ~np.isin(piece.slots, body.slots)).any():
        body.pieces.append(BodyPiece(piece.slots[free], piece.rows[free]))


def _cost(piece: BodyPiece, body: Body) -> float:
    """How far it is from where the body was last or next seen, and how unlike their clothes are."""
    joints = _joints(piece.rows)
    if not body.pieces:
        return (
            2 * float(np.linalg.norm(np.median(joints[:, 0], 0) - body.place[:2])) / _torso(joints)
        )
    slots, rows = body.slots, body.rows
    if np.isin(piece.slots, slots).mean() > 0.2:
        return np.inf
    gaps = np.abs(slots - piece.slots[[0, -1], None])
    end, nearest = np.unravel_index(gaps.argmin(), gaps.shape)
    moved = np.linalg.norm(joints[-int(end), 5:7].mean(0) - _joints(rows[nearest])[5:7].mean(0))
    colours = np.median(piece.rows[:, COLOUR], axis=0) - np.median(rows[:, COLOUR], axis=0)
    return min(moved / _torso(joints), 1.8) + float(np.linalg.norm(colours)) / _COLOUR_STEP


def _moves(body: Body) -> bool:
    joints = _joints(body.rows)
    return (
        bool(joints[2:, :7].std(axis=0).mean() > _STILL * _torso(joints))
        if len(joints) > 3
        else True
    )
