"""Tracking each video of a study once, however many rows and recordings use it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from kinesics.core import channels
from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.track import Region, Track
from kinesics.core.work import Workers
from kinesics.formats.study import StudyRow
from kinesics.pipeline.inputs import Plan, is_video

if TYPE_CHECKING:
    from kinesics.tracking import TrackedVideo


def track_videos(
    plans: Sequence[Plan], options: Options, workers: Workers
) -> dict[Path, TrackedVideo | InputError]:
    """Each video's tracks, or the reason why it cannot be read."""
    rows_of = defaultdict(list)
    for row in (row for plan in plans for row in plan.rows if is_video(row.file)):
        rows_of[row.file].append(row)
    if not rows_of:
        return {}
    from kinesics.tracking import track_video  # Slow to import, and tables have no use for it.

    def track(path: Path) -> TrackedVideo | InputError:
        rows = rows_of[path]
        try:
            return track_video(
                path,
                faces=any(_needs_faces(row, options) for row in rows),
                regions={row.region for row in rows if row.region},
                people=options.people,
                progress=workers.progress,
            )
        except InputError as error:
            return error

    return dict(zip(rows_of, workers.map("Videos", track, list(rows_of)), strict=True))


def tracks_for(row: StudyRow, video: TrackedVideo | InputError) -> tuple[list[Track], list[str]]:
    """The people that a video offers to one row of a study, and notes on the video."""
    if isinstance(video, InputError):
        raise video
    notes = list(video.notes)
    if row.region is None:
        if not video.faces:
            raise InputError(
                f"{row.file}: no face of a person was found. {' '.join([*notes, ''])}Faces must be "
                "about 40 pixels wide. To measure body motion without one, give a region in a "
                "study.csv."
            )
        return video.faces, notes
    motion = video.regions[row.region]
    faces = [face for face in video.faces if _is_inside(face, row.region)]
    if row.face:
        faces = video.faces[row.face - 1 : row.face]
    if len(faces) != 1:
        note = f"{len(faces)} faces lie in the region; fill in 'face' to use one."
        return [replace(motion, notes=(note,) if faces else ())], notes
    values, sources = {**faces[0].values, **motion.values}, {**faces[0].sources, **motion.sources}
    return [replace(faces[0], values=values, sources=sources)], notes


def _needs_faces(row: StudyRow, options: Options) -> bool:
    """False where the motion in a region is all that is asked for."""
    asked = [row.channel] if row.channel else options.channels
    return not (row.region and set(map(channels.canonical, asked)) == {"motion"})


def _is_inside(face: Track, region: Region) -> bool:
    left, top, width, height = region
    x, y = (np.nanmedian(face.values[name]) for name in ("face_x", "face_y"))
    return bool(left <= x < left + width and top <= y < top + height)
