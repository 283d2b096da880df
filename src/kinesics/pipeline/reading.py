"""Carrying out a plan: reading each file once, and making recordings of the tracks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kinesics.attention import with_looks
from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.recording import Recording
from kinesics.core.track import Timing, Track
from kinesics.core.work import Workers, attempt
from kinesics.formats import plain
from kinesics.formats.elan import read_elan
from kinesics.formats.gft import is_gft, read_gft
from kinesics.formats.openface import is_openface, read_openface
from kinesics.formats.openpose import is_openpose, read_openpose
from kinesics.formats.resistance import is_resistance, read_resistance
from kinesics.formats.rttm import read_rttm
from kinesics.formats.study import StudyRow
from kinesics.formats.table import Table
from kinesics.formats.textgrid import read_textgrid
from kinesics.formats.tiers import tracks_from
from kinesics.formats.tracks import read_tracks, split_people
from kinesics.pipeline.casting import Opened, cast
from kinesics.pipeline.inputs import Plan, Study, is_audio, is_stored, is_video
from kinesics.pipeline.sounds import audio_length_s, hear, with_clocks
from kinesics.pipeline.videos import track_videos


class Reader(NamedTuple):
    """A tracker's table format: how to recognise it, and how to read it."""

    recognises: Callable[[Table], bool]
    read: Callable[[Table, float | None, Options], list[Track]]


_TRACKER_FORMATS = [
    Reader(is_openface, lambda table, rate, o: [read_openface(table, rate, o.min_confidence)]),
    Reader(is_gft, lambda table, rate, _: [read_gft(table, rate)]),
    Reader(is_resistance, lambda table, *_: read_resistance(table)),
]
_ANNOTATION_FORMATS = {".eaf": read_elan, ".rttm": read_rttm, ".textgrid": read_textgrid}
_SOUND_RATE = 50.0  # For a recording of nothing but sound.


@dataclass(frozen=True)
class Read:
    """The recordings that could be made, why the others could not, and the plans with clocks."""

    recordings: dict[str, Recording]
    failures: dict[str, str]
    plans: list[Plan]


def require_any(count: int, failures: Mapping[str, str]) -> None:
    """Raise if every recording failed."""
    if not count:
        first, *others = failures.values()
        also = f" (None of the {len(failures)} recordings could be read.)" if others else ""
        raise InputError(first + also)


def read_recordings(
    study: Study, options: Options, workers: Workers, resume: Path | None = None
) -> Read:
    """Make every planned recording. One that fails never stops the rest.

    Videos keep their progress in the folder `resume`.
    """
    opened = workers.map("Reading", lambda plan: attempt(_open, plan, options), study.plans)
    plans = [each.plan for each in opened if isinstance(each, Opened)]
    videos = track_videos(plans, options, workers, resume)
    waiting = dict(enumerate([*study.ready, *opened]))
    opened.clear()

    def make(index: int) -> Recording:
        found = waiting.pop(index)  # Let go of each file's samples once they are in a recording.
        if isinstance(found, str):
            raise InputError(found)
        return with_looks(cast(found, videos, options) if isinstance(found, Opened) else found)

    made = workers.map("Aligning", lambda index: attempt(make, index), list(waiting))
    recordings, failures = {}, {}
    for name, found in zip(
        [each.name for each in study.ready] + [p.name for p in study.plans], made, strict=True
    ):
        if isinstance(found, str):
            failures[name] = found
        else:
            recordings[name] = found
    return Read(recordings, failures, plans)


def _open(plan: Plan, options: Options) -> Recording | Opened:
    """Everything but tracking, which comes last as it takes longest."""
    for row in plan.rows:
        if not (row.file.is_file() or is_openpose(row.file)):
            raise InputError(
                f"{row.file}: no such file. Check the path; those in a study are relative to it."
            )
        if row.region and not is_video(row.file):
            raise InputError(f"{row.file}: has a region, but is not a video. Empty that cell.")
    if plan.whole:
        return read_tracks(plan.rows[0].file)
    open_table, tracks = cache(Table), {}
    for index, row in enumerate(plan.rows):
        if row.file.is_dir():
            tracks[index] = read_openpose(row.file, row.rate or options.rate)
        elif is_stored(row.file):
            tracks[index] = split_people(read_tracks(row.file))
        elif reader := _ANNOTATION_FORMATS.get(row.file.suffix.lower()):
            people = [each.person for each in plan.rows if each.person]
            tracks[index] = tracks_from(reader(row.file, plan.name), row, people)
        elif not (is_video(row.file) or is_audio(row.file)):
            tracks[index] = _from_table(open_table(row.file), row, options)
    sounds = hear(plan)
    for index, row in enumerate(plan.rows):
        if is_audio(row.file):
            times = np.arange(0, audio_length_s(row, sounds), 1 / _SOUND_RATE)
            tracks[index] = [Track(Timing.regular(times, _SOUND_RATE), {}, {}, sets_clock=False)]
    return Opened(with_clocks(plan, sounds), tracks, sounds)


def _from_table(table: Table, row: StudyRow, options: Options) -> list[Track]:
    rate = row.rate or options.rate
    if reader := next((each for each in _TRACKER_FORMATS if each.recognises(table)), None):
        return reader.read(table, rate, options)
    if row.column:
        return [plain.read_column(table, rate, row.column, row.channel, row.equals)]
    if row.channel and plain.has_people_in_columns(table, row.channel):
        return plain.read_people(table, rate, row.channel)
    return plain.read_channels(table, rate)
