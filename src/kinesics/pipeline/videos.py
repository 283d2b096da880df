"""Tracking each video of a study once, however many rows and recordings use it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from kinesics.core import channels
from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.track import Track
from kinesics.core.work import Workers, attempt
from kinesics.formats.study import StudyRow
from kinesics.pipeline.inputs import Plan, is_video

if TYPE_CHECKING:
    from kinesics.tracking import TrackedVideo


def track_videos(
    plans: Sequence[Plan], options: Options, workers: Workers, resume: Path | None
) -> dict[Path, TrackedVideo | str]:
    """Each video's tracks, or why it cannot be read. The parts of all videos share the cores."""
    rows_of = defaultdict(list)
    for row in (row for plan in plans for row in plan.rows if is_video(row.file)):
        rows_of[row.file].append(row)
    if not rows_of:
        return {}
    from kinesics.tracking import VideoJob  # Slow to import, and tables have no use for it.

    def prepare(path: Path) -> VideoJob:
        return VideoJob(
            path,
            options,
            faces=any(_needs_faces(row, options) for row in rows_of[path]),
            regions=sorted({row.region for row in rows_of[path] if row.region}),
            resume=resume,
            progress=workers.progress,
        )

    jobs = workers.map("Opening videos", lambda path: attempt(prepare, path), list(rows_of))
    todo = [(job, n) for job in jobs if not isinstance(job, str) for n in range(job.parts)]
    done = iter(workers.map("All videos", lambda task: attempt(task[0].run, task[1]), todo))
    videos: dict[Path, TrackedVideo | str] = {}
    for path, job in zip(rows_of, jobs, strict=True):
        if isinstance(job, str):
            videos[path] = job
        else:
            parts = [next(done) for _ in range(job.parts)]
            failure = next((part for part in parts if isinstance(part, str)), None)
            videos[path] = failure or attempt(job.finish, parts)
    return videos


def tracks_for(row: StudyRow, video: TrackedVideo, options: Options) -> list[Track]:
    """The people that a video offers to one row of a study."""
    neutral = options.neutral_s
    if row.neutral_start_s is not None and row.neutral_end_s is not None:
        neutral = row.neutral_start_s, row.neutral_end_s
    neutral = neutral and (neutral[0] - row.offset_s, neutral[1] - row.offset_s)
    if not video.people and options.body and options.keep_empty_videos:
        from kinesics.tracking.bodies.people import Body

        return [replace(video.track(Body(None)), notes=("Nobody was found in this video.",))]
    if not (video.people or row.region):
        if options.body:
            raise InputError(f"{row.file}: no face or body was found. {' '.join(video.notes)}")
        raise InputError(
            f"{row.file}: no face of a person was found. {' '.join([*video.notes, ''])}Faces must "
            "be about 40 pixels wide. Without one, use --body, or give a region in a study.csv."
        )
    faces = video.people
    if row.face and _needs_faces(row, options):
        faces = [row.chosen_face(faces)]
    elif row.region:
        x, y, width, height = row.region
        faces = [f for f in faces if x <= f.place[0] < x + width and y <= f.place[1] < y + height]
    if row.region is None:
        return [video.track(face, neutral) for face in faces]
    motion = video.region_track(row.region)
    if len(faces) != 1:
        note = f"{len(faces)} faces lie in the region; fill in 'face' to use one."
        return [replace(motion, notes=(note,) if faces else ())]
    track = video.track(faces[0], neutral)
    values, sources = {**track.values, **motion.values}, {**track.sources, **motion.sources}
    return [replace(track, values=values, sources=sources)]


def _needs_faces(row: StudyRow, options: Options) -> bool:
    """False where the motion in a region is all that is asked for."""
    asked = [row.channel] if row.channel else options.channels
    return options.body or not (row.region and set(map(channels.canonical, asked)) == {"motion"})
