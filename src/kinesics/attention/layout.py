"""In which direction each person would have to look to see each other one."""

import itertools
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.errors import InputError
from kinesics.core.recording import Recording

_HALF_VIEW = np.radians(22)  # Of a group in the picture: the lens is not known.
_STACKED = 2.0  # Face widths between two faces, one above the other.


class Layout(NamedTuple):
    """`bearings[source, target]` in degrees, positive towards image left of the source's camera.

    At a "table" they count from its middle and may be mirrored; in a "room", from the camera.
    """

    kind: str
    bearings: Floats


def layout_of(recording: Recording) -> Layout | str:
    """The layout, or why there is none."""
    views = [recording.source(person, "head_yaw").file for person in recording.people]
    seats = [recording.attribute(person, "seat") for person in recording.people]
    if len(set(views)) == 1 and "face_x" in recording.channels and (views[0] or not any(seats)):
        return _room(recording)
    if all(seats):
        return _table(recording, seats)
    return (
        "Separate cameras, or the tiles of a call, do not show where the others are. If everyone "
        "sat at one table, give each a 'seat' in the study."
    )


def _table(recording: Recording, seats: list[str]) -> Layout:
    """Seats are evenly spaced and numbered clockwise, so the next one is to a person's left."""
    numbers = [recording.number(person, "seat", np.nan) for person in recording.people]
    if len(set(numbers)) < len(numbers) or any(n % 1 or n < 0 for n in numbers):
        raise InputError(
            f"Recording {recording.name!r} has the seats {', '.join(seats)}. Number them 1, 2, 3 "
            "and so on around the table, each once."
        )
    count = max(numbers) + (0 in numbers)
    along = np.subtract.outer(numbers, numbers).T % count
    return Layout("table", (along - count / 2) * 180 / count)


def _room(recording: Recording) -> Layout | str:
    """Faces are about one size, so their size in the picture says how far away they are."""
    if not {"face_y", "face_size"} <= set(recording.channels):
        return "The faces' places and sizes in the picture are not known."
    places = np.full((len(recording.people), 3), np.nan)
    for place, person in zip(places, recording.people, strict=True):
        own = np.array([recording.signal(person, f"face_{each}") for each in ("x", "y", "size")])
        if (seen := ~np.isnan(own.sum(axis=0))).any():
            place[:] = np.median(own[:, seen], axis=1)
    if np.isnan(places).any() or not (places[:, 2] > 0).all():
        return "Someone's face is never seen."
    x, y, size = places.T
    for i, j in itertools.combinations(range(x.size), 2):
        width = (size[i] + size[j]) / 2
        if (
            abs(y[i] - y[j]) > max(_STACKED * width, abs(x[i] - x[j]))
            and abs(size[i] - size[j]) < width / 3
        ):
            return "The faces stand in rows, as in the tiles of a call."
    focal = max(np.ptp(x) / 2 / np.tan(_HALF_VIEW), 6 * size.mean())
    depth = np.sqrt(size.mean() / size)  # Faces do differ, so only half of that is believed.
    spots = ((x - (x.min() + x.max()) / 2) / focal + 1j) * depth
    return Layout("room", -np.degrees(np.angle((spots - spots[:, None]) / -spots[:, None])))
