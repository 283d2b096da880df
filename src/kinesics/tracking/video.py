"""One pass over a video, which measures its faces and its regions together."""

import math
from array import array
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kinesics.core import channels, limits
from kinesics.core.arrays import Floats
from kinesics.core.clock import timing_of
from kinesics.core.errors import InputError
from kinesics.core.recording import Source
from kinesics.core.track import Region, Timing, Track
from kinesics.core.version import __version__
from kinesics.core.work import Progress, no_progress
from kinesics.tracking.follow import FaceFollower
from kinesics.tracking.motion import Box, Motion
from kinesics.tracking.people import Face, find_people
from kinesics.tracking.shape import action_units
from kinesics.tracking.trail import MEASURES
from kinesics.video.decode import Video
from kinesics.video.faces import FaceNetworks
from kinesics.video.frame import Geometry
from kinesics.video.models import model_folder

_AS_MEASURED = "head_yaw head_pitch head_roll motion face_x face_y face_size confidence"
_LONGEST_FRAME_S = 0.25  # A variable rate can hold a frame this long. Longer is a gap.


@dataclass(frozen=True)
class TrackedVideo:
    """`faces` run from left to right. `notes` are about the video as a whole."""

    faces: list[Track]
    regions: dict[Region, Track]
    notes: tuple[str, ...]


def track_video(
    path: Path,
    *,
    faces: bool = True,
    regions: Collection[Region] = (),
    people: int | None = None,
    progress: Progress = no_progress,
) -> TrackedVideo:
    """Measure each person's face and body motion, and the motion in `regions`.

    Two frames are held at a time. With `faces=False` no model is needed.
    """
    times, in_region = array("d"), {region: array("f") for region in regions}
    with Video(path) as video:
        boxes = {region: _box(path, region, video.geometry) for region in regions}
        follower = FaceFollower(FaceNetworks(model_folder()), video.geometry) if faces else None
        before = None
        for time, frame in video:
            motion = None
            if frame and before and time - times[-1] <= _longest_step(times):
                motion = Motion(before, frame)
            for region, box in boxes.items():
                in_region[region].append(motion.share(box) if motion else math.nan)
            if follower:
                follower.step(time, frame, motion)
            if len(times) % 16 == 0:
                progress(path.name, min(time / (video.duration_s or math.inf), 0.99))
            times.append(time)
            before = frame
    progress(path.name, 1.0)
    timing, notes = _timing(path, np.array(times)), video.notes
    found: list[Face] = []
    if follower:
        found, left_out = find_people(follower.trails, len(times), timing.rate, people)
        notes += [f"{path.name}: {note}" for note in left_out]
        if people and len(found) < people:
            notes.append(f"{path.name}: found {len(found)} of the {people} people asked for.")
    return TrackedVideo(
        [_face_track(face, timing) for face in found],
        {key: _track(timing, {"motion": np.array(shares)}) for key, shares in in_region.items()},
        tuple(notes),
    )


def _longest_step(times: "array[float]") -> float:
    """Allows for time-lapse footage, whose every step is long."""
    usual = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else math.inf
    return max(_LONGEST_FRAME_S, 1.5 * usual)


def _timing(path: Path, times: Floats) -> Timing:
    if times.size < 2:
        raise InputError(f"{path}: all its frames have the same time. Export it again.")
    timing = timing_of(times)
    limits.check_rate(path, timing.rate)
    return Timing(timing.times, timing.rate, max(timing.max_step_s, _LONGEST_FRAME_S))


def _box(path: Path, region: Region, geometry: Geometry) -> Box:
    x, y, width, height = region
    if x + width > geometry.width + 1 or y + height > geometry.height + 1:
        raise InputError(
            f"{path}: the region '{x} {y} {width} {height}' reaches outside its frame of "
            f"{geometry.width} x {geometry.height}. Give x, y, width and height, not two corners."
        )
    return Box(x, y, x + width, y + height)


def _face_track(face: Face, timing: Timing) -> Track:
    table = np.full((len(MEASURES), timing.times.size), np.nan, np.float32)
    table[:, face.frames] = face.rows.T
    measured = dict(zip(MEASURES, table, strict=True))
    values = action_units(measured["smile"], measured["lip_gap"], measured["eye_opening"])
    notes = tuple(
        f"A face that appears in another place at {timing.times[frame]:.1f} s was taken to be "
        "the same person. Check the video."
        for frame in face.moved_at[:3]
    )
    return _track(timing, values | {name: measured[name] for name in _AS_MEASURED.split()}, notes)


def _track(timing: Timing, values: dict[str, Floats], notes: tuple[str, ...] = ()) -> Track:
    sources = {n: Source("kinesics", __version__, channels.unit(n), timing.rate) for n in values}
    return Track(timing, values, sources, notes=notes)
