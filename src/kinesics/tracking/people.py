"""Which faces are people in the recording, and which are pictures or passers-by."""

import numpy as np

from kinesics.tracking.identity import PLACE, Face, distance, join
from kinesics.tracking.measure import COLUMN

_GLIMPSE_S = 0.4
_PRESENT_SHARE, _PRESENT_S = 0.15, 60.0  # Of the face that is seen most, or this long in any case.
_WALK_WIDTHS = 3.0
_SURELY = 3.0
# How much each measure wavers on a photograph that is filmed by a moving camera.
_WAVER = {"head_yaw": 6, "head_pitch": 8, "lip_gap": 0.03, "lower_AU12": 0.15, "upper_AU45": 0.2}


def find_people(
    chains: list[Face], rate: float, wanted: int | None
) -> tuple[list[Face], list[str]]:
    """The people from left to right, and notes on the faces that were left out.

    With `wanted`, that many are kept if there are: living faces first, then those seen longest.
    """
    # The surest joins come first, so that look-alikes keep their own seats. The last round uses
    # what has been learned of each person by then.
    faces = join(join(join(chains, rate, _SURELY, in_place=True), rate), rate)
    glimpse = min(_GLIMPSE_S * rate, max((face.frames for face in faces), default=0))
    faces = [face for face in faces if face.frames >= glimpse]
    moving = [face for face in faces if _changes(face)]
    alive = [face for face in moving if not _is_rigid(face)] or moving
    pictures = [face for face in faces if face not in alive]
    if wanted is None:
        people = [face for face in alive if not _passes_by(face, alive[0], rate)]
    else:
        alive = join(alive, rate, most=wanted)
        people = (alive + pictures)[:wanted]
    reasons = {
        "as passers-by" if wanted is None else f"to keep {wanted}": alive,
        "as pictures, because they never move": pictures,
    }
    notes = [
        f"Left out {reason}: {_places(left_out)}."
        for reason, group in reasons.items()
        if (left_out := [face for face in group if face not in people])
    ]
    return sorted(people, key=lambda face: face.place[0]), notes


def _changes(face: Face) -> bool:
    return sum(len(piece.rows) for piece in face.pieces if piece.changed) > 0.25 * face.frames


def _is_rigid(face: Face) -> bool:
    """Whether it never turns, talks, smiles or blinks."""
    low, high = np.quantile(face.column(*map(COLUMN.__getitem__, _WAVER)), [0.01, 0.99], axis=0)
    return bool((high - low < list(_WAVER.values())).all())


def _passes_by(face: Face, most_seen: Face, rate: float) -> bool:
    """Whether it is hardly there, or only walks through."""
    if face.frames >= min(0.5 * most_seen.frames, _PRESENT_S * rate):
        return False
    walk = distance(face.pieces[0].rows[0, PLACE], face.pieces[-1].rows[-1, PLACE])
    once = face.pieces[-1].end - face.pieces[0].first < 2 * face.frames
    return face.frames < _PRESENT_SHARE * most_seen.frames or (once and walk > _WALK_WIDTHS)


def _places(faces: list[Face]) -> str:
    places = [f"({face.place[0]:.0f}, {face.place[1]:.0f})" for face in faces[:5]]
    count = "1 face" if len(faces) == 1 else f"{len(faces)} faces"
    return f"{count}, at {', '.join(places)}{' and elsewhere' if len(faces) > 5 else ''}"
