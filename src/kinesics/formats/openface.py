"""The CSV files of OpenFace 1 and 2."""

import re

import numpy as np

from kinesics.core import channels
from kinesics.core.arrays import Flags, Floats
from kinesics.core.errors import InputError
from kinesics.core.recording import Source
from kinesics.core.track import Track
from kinesics.formats.table import Table
from kinesics.formats.times import time_rows

# OpenFace's angles are radians, and positive for head down, gaze down and gaze to image right.
_ANGLES = {
    "head_yaw": ("pose_ry", 1),
    "head_pitch": ("pose_rx", -1),
    "head_roll": ("pose_rz", 1),
    "gaze_yaw": ("gaze_angle_x", -1),
    "gaze_pitch": ("gaze_angle_y", -1),
}
_GAZE_VECTORS = [f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"]
_JAW = [f"{axis}_{point}" for axis in "xy" for point in (0, 16)]
_ACTION_UNIT = re.compile(r"au\d\d_[rc]")
_STATUS = ("frame", "face_id", "timestamp", "confidence", "success")
_LARGEST = {"confidence": 1.001, "au": 10.0, "pose_r": 7.0, "gaze": 7.0}
_FASTEST_CAMERA_HZ = 500


def is_openface(table: Table) -> bool:
    """Whether the table has OpenFace's status columns, or its way of naming action units."""
    status = {"success", "confidence"} & set(table.keys)
    named = any(_ACTION_UNIT.fullmatch(key) or key in ("pose_rx", "gaze_0_x") for key in table.keys)
    return named and (bool(status) or {"frame", "timestamp"} <= set(table.keys))


def read_openface(table: Table, rate: float | None, min_confidence: float) -> Track:
    """One face's channels, under our names and in our units, with failed frames as gaps."""
    angles = [key for key, _ in _ANGLES.values()]
    units = [key for key in table.keys if _ACTION_UNIT.fullmatch(key)]
    positions = {
        key: column  # `find` takes the first, so x_0 in pixels comes before X_0 in millimetres.
        for key in (*_STATUS, *units, *angles, *_GAZE_VECTORS, *_JAW)
        if (column := table.find(key)) is not None
    }
    if "x_0" in positions and table.names[positions["x_0"]] != "x_0":
        positions = {key: column for key, column in positions.items() if key not in _JAW}
    table.load(positions.values())
    columns = {key: table.numbers(column) for key, column in positions.items()}
    _refuse_several_faces(table, columns)
    count = len(next(iter(columns.values())))
    timing, rows = time_rows(
        table, rate, np.arange(count), first_frame=1, max_rate=_FASTEST_CAMERA_HZ
    )
    columns = {key: values[rows] for key, values in columns.items()}
    failed = _failed(columns, rows.size, min_confidence)
    _refuse_rescaled(table, columns, ~failed)

    values = {channels.canonical(key): columns[key] for key in units}
    values |= _angles(columns) | _place(columns)
    if "confidence" in columns:
        values["confidence"] = columns["confidence"]
    values = {name: np.where(failed, np.nan, v).astype(np.float32) for name, v in values.items()}
    version = "2" if "face_id" in columns or "gaze_angle_x" in columns else "1"
    sources = {
        name: Source("OpenFace", version, channels.unit(name), timing.rate) for name in values
    }
    return Track(timing, values, sources, notes=tuple(table.notes))


def _failed(columns: dict[str, Floats], count: int, min_confidence: float) -> Flags:
    """Failed and doubtful frames, and the neighbours that OpenFace's smoothing drags down.

    It averages intensities over three frames, which reaches one frame each way.
    """
    lost = np.zeros(count, bool)
    if "success" in columns:
        lost = columns["success"] != 1
    failed = lost.copy()
    failed[1:] |= lost[:-1]
    failed[:-1] |= lost[1:]
    if "confidence" in columns:
        failed |= ~(columns["confidence"] >= min_confidence)
    return failed


def _angles(columns: dict[str, Floats]) -> dict[str, Floats]:
    if "gaze_angle_x" not in columns and all(key in columns for key in _GAZE_VECTORS):
        x, y, z = (columns[f"gaze_0_{axis}"] + columns[f"gaze_1_{axis}"] for axis in "xyz")
        columns = columns | {"gaze_angle_x": np.arctan2(x, -z), "gaze_angle_y": np.arctan2(y, -z)}
    return {
        name: sign * np.degrees(columns[key])
        for name, (key, sign) in _ANGLES.items()
        if key in columns
    }


def _place(columns: dict[str, Floats]) -> dict[str, Floats]:
    """The face's centre and width, from the two ends of the jaw line."""
    if not all(key in columns for key in _JAW):
        return {}
    left_x, right_x, left_y, right_y = (columns[key] for key in _JAW)
    return {
        "face_x": (left_x + right_x) / 2,
        "face_y": (left_y + right_y) / 2,
        "face_size": np.hypot(right_x - left_x, right_y - left_y),
    }


def _refuse_several_faces(table: Table, columns: dict[str, Floats]) -> None:
    ids = columns.get("face_id", np.empty(0))
    if np.unique(ids[~np.isnan(ids)]).size > 1:
        raise InputError(
            f"{table.path}: holds several faces, and OpenFace reuses a face_id for different "
            "people. Give kinesics the video itself, or one OpenFace file for each person."
        )


def _refuse_rescaled(table: Table, columns: dict[str, Floats], tracked: Flags) -> None:
    for key, values in columns.items():
        largest = next((top for start, top in _LARGEST.items() if key.startswith(start)), np.inf)
        if (beyond := values[tracked & (np.abs(values) > largest)]).size:
            raise InputError(
                f"{table.path}: {table.names[table.keys.index(key)]} reaches {beyond[0]:g}, which "
                "OpenFace never writes. A spreadsheet has probably dropped its decimal points. "
                "Use the file as OpenFace saved it."
            )
