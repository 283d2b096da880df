"""Tracking each video of a study once, however many rows and recordings use it."""

from __future__ import annotations

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kinesics.core import channels
from kinesics.core.errors import InputError
from kinesics.core.memory import digest, packed, unpacked
from kinesics.core.options import Options
from kinesics.core.track import Track
from kinesics.core.work import Workers, guarded
from kinesics.formats.study import StudyRow
from kinesics.pipeline.hashes import sha256_of
from kinesics.pipeline.inputs import Plan, is_video

if TYPE_CHECKING:
    from kinesics.tracking import TrackedVideo


class Keeping(NamedTuple):
    """The folders for the `parts` of videos that are being tracked, and for `whole` ones."""

    parts: Path
    whole: Path

    def forget_all_but(self, hashes: Iterable[str]) -> None:
        """What was tracked in a video does not outlast that video's place in the results."""
        wanted = {each[:16] for each in hashes}
        for file in self.whole.glob("*"):
            if file.name[:16] not in wanted:
                file.unlink(missing_ok=True)


def track_videos(
    plans: Sequence[Plan], options: Options, workers: Workers, keeping: Keeping | None
) -> dict[Path, TrackedVideo | str]:
    """Each video's tracks, or why it cannot be read. The parts of all videos share the cores."""
    rows_of = defaultdict(list)
    for row in (row for plan in plans for row in plan.rows if is_video(row.file)):
        rows_of[row.file].append(row)
    if not rows_of:
        return {}
    from kinesics.tracking import TrackedVideo, VideoJob  # Slow, and tables have no use for it.

    def prepare(path: Path) -> VideoJob:
        return VideoJob(
            path,
            options,
            faces=any(_needs_faces(row, options) for row in rows_of[path]),
            regions=sorted({row.region for row in rows_of[path] if row.region}),
            resume=keeping and keeping.parts,
            progress=workers.progress,
        )

    jobs = workers.map("Opening videos", lambda path: guarded(path, prepare, path), list(rows_of))
    videos: dict[Path, TrackedVideo | str] = {}
    fresh, files = [], {}
    for path, job in zip(rows_of, jobs, strict=True):
        if not isinstance(job, str) and keeping:
            files[path] = file = (
                keeping.whole / f"{sha256_of(path)[:16]}-{digest(job.settings).hex()[:16]}"
            )
            if file.is_file() and isinstance(kept := unpacked(file.read_bytes()), TrackedVideo):
                videos[path] = replace(kept, path=path)
        if isinstance(job, str):
            videos[path] = job
        elif path not in videos:
            fresh.append(job)
    todo = [(job, number) for job in fresh for number in range(job.parts)]
    done = iter(
        workers.map("All videos", lambda task: guarded(task[0].path, task[0].run, task[1]), todo)
    )
    for job in fresh:
        parts = [next(done) for _ in range(job.parts)]
        failures = [part for part in parts if isinstance(part, str)]
        videos[job.path] = found = failures[0] if failures else guarded(job.path, job.finish, parts)
        if keeping and not isinstance(found, str):
            _keep(found, files[job.path])
    return videos


def _keep(video: TrackedVideo, file: Path) -> None:
    """In place of what was kept of the same footage at other settings."""
    file.parent.mkdir(parents=True, exist_ok=True)
    for older in file.parent.glob(f"{file.name[:16]}-*"):
        older.unlink(missing_ok=True)
    partial = file.with_name(f"{file.name}-{uuid.uuid4().hex}")
    partial.write_bytes(packed(video))
    partial.replace(file)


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
            raise InputError(
                f"{row.file}: no face or body was found. {' '.join([*video.notes, ''])}People need "
                "their head and shoulders in view."
            )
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
