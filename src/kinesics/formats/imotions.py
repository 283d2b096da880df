"""iMotions' exports of facial expressions, by Emotient FACET or Affectiva AFFDEX."""

import re

import numpy as np
from scipy import special

from kinesics.core import channels
from kinesics.core.track import Track
from kinesics.formats.faces import EMOTIONS, Rows, box_places, face_tracks
from kinesics.formats.table import Table
from kinesics.formats.times import Clock

_AFFDEX = {
    **{"inner_brow_raise": 1, "brow_raise": 2, "brow_furrow": 4, "eye_widen": 5, "cheek_raise": 6},
    **{"lid_tighten": 7, "nose_wrinkle": 9, "upper_lip_raise": 10, "smile": 12, "dimpler": 14},
    **{"lip_corner_depressor": 15, "chin_raise": 17, "lip_pucker": 18, "lip_stretch": 20},
    **{"lip_press": 24, "mouth_open": 25, "jaw_drop": 26, "lip_suck": 28, "eye_closure": 43},
}
_BOX = ("facerect_x", "facerect_y", "facerect_width", "facerect_height")
_POSE = ("yaw", "pitch", "roll")


def is_imotions(table: Table) -> bool:
    return "joy_evidence" in table.keys or {"joy", "brow_furrow", "timestamp"} <= set(table.keys)


def read_imotions(table: Table, rate: float | None) -> list[Track]:
    """FACET's evidence (log10 odds) and AFFDEX's percentages both become probabilities.

    Times are milliseconds, and the rows of other sensors are skipped.
    """
    if is_facet := "joy_evidence" in table.keys:
        stems = {
            key: key.removesuffix("_evidence") for key in table.keys if key.endswith("_evidence")
        }
        names = {
            k: EMOTIONS.get(s, s)
            for k, s in stems.items()
            if s in EMOTIONS or re.fullmatch(r"au\d\d?", s)
        }
    else:
        names = EMOTIONS | {key: f"au{number}" for key, number in _AFFDEX.items()}
    pose = {f"{axis}_degrees" if is_facet else axis: f"imotions_{axis}" for axis in _POSE}
    found = table.named([*names, *pose, *_BOX])
    values = {
        channels.canonical(names[key]): special.expit(np.log(10) * own) if is_facet else own / 100
        for key, own in found.items()
        if key in names
    }
    units, failed = (
        dict.fromkeys(values, "probability"),
        np.isnan(list(values.values())).all(axis=0),
    )
    values |= {name: found[key] for key, name in pose.items() if key in found}
    if set(_BOX) <= found.keys():
        values |= box_places(*(found[key] for key in _BOX))
    clock = Clock(("timestamp", "frametime", "mediatime"), "", unit_s=0.001)
    tracker = "iMotions FACET" if is_facet else "iMotions AFFDEX"
    rows = Rows(
        tracker, "", values, np.asarray(failed), clock, units, skips_failed=not np.all(failed)
    )
    return face_tracks(table, rate, rows)
