"""Carrying out a plan: reading each file once, and making recordings of the tracks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from kinesics.core import channels
from kinesics.core.assembly import Placed, assemble
from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.recording import Recording
from kinesics.core.track import Track
from kinesics.core.work import Workers
from kinesics.formats import plain
from kinesics.formats.openface import is_openface, read_openface
from kinesics.formats.study import StudyRow
from kinesics.formats.table import Table
from kinesics.formats.tracks import read_tracks, split_people
from kinesics.pipeline.inputs import Plan, Study, distinct_stems, is_stored, is_video
from kinesics.pipeline.videos import track_videos, tracks_for

if TYPE_CHECKING:
    from kinesics.tracking import TrackedVideo

_Result = TypeVar("_Result")


class Reader(NamedTuple):
    """A tracker's table format: how to recognise it, and how to read it."""

    recognises: Callable[[Table], bool]
    read: Callable[[Table, float | None, Options], list[Track]]


_TRACKER_FORMATS = [
    Reader(is_openface, lambda table, rate, o: [read_openface(table, rate, o.min_confidence)]),
]


@dataclass(frozen=True)
class Read:
    """The recordings that could be made, and why each of the others could not."""

    recordings: dict[str, Recording]
    failures: dict[str, str]


def read_recordings(study: Study, options: Options, workers: Workers) -> Read:
    """Make every planned recording. One that fails never stops the rest, but if all do, raise."""
    plans = study.plans
    tables = workers.map("Reading", lambda plan: _attempt(_read_tables, plan, options), plans)
    sound = [plan for plan, found in zip(plans, tables, strict=True) if not isinstance(found, str)]
    videos = track_videos(sound, options, workers)
    recordings = {recording.name: recording for recording in study.ready}
    failures = {}
    for plan in plans:
        found = tables.pop(0)  # Let go of each file's samples once they are in a recording.
        made = _attempt(_make, plan, found, videos) if isinstance(found, dict) else found
        if isinstance(made, str):
            failures[plan.name] = made
        else:
            recordings[plan.name] = made
    if not recordings:
        first, *others = failures.values()
        also = f" (None of the {len(failures)} recordings could be read.)" if others else ""
        raise InputError(first + also)
    return Read(recordings, failures)


def _attempt(function: Callable[..., _Result], *arguments: object) -> _Result | str:
    try:
        return function(*arguments)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename}: {error.strerror}. Check the path and your access to it."


def _read_tables(plan: Plan, options: Options) -> Recording | dict[int, list[Track]]:
    """The tracks of each row that is not a video. They come first, as they fail soonest."""
    for row in plan.rows:
        if not row.file.is_file():
            raise InputError(
                f"{row.file}: no such file. Check the path; those in a study are relative to it."
            )
        if row.region and not is_video(row.file):
            raise InputError(f"{row.file}: has a region, but is not a video. Empty that cell.")
    if plan.whole:
        return replace(stored := read_tracks(plan.rows[0].file), name=plan.name, group=stored.group)
    open_table = cache(Table)
    return {
        index: (
            split_people(read_tracks(row.file))
            if is_stored(row.file)
            else _from_table(open_table(row.file), row, options)
        )
        for index, row in enumerate(plan.rows)
        if not is_video(row.file)
    }


def _from_table(table: Table, row: StudyRow, options: Options) -> list[Track]:
    rate = row.rate or options.rate
    if reader := next((each for each in _TRACKER_FORMATS if each.recognises(table)), None):
        return reader.read(table, rate, options)
    if row.column:
        return [plain.read_column(table, rate, row.column, row.channel, row.equals)]
    if row.channel and plain.has_people_in_columns(table, row.channel):
        return plain.read_people(table, rate, row.channel)
    return plain.read_channels(table, rate)


def _make(
    plan: Plan,
    tables: Mapping[int, list[Track]],
    videos: "Mapping[Path, TrackedVideo | InputError]",
) -> Recording:
    by_row, notes = [], []
    for index, row in enumerate(plan.rows):
        if index in tables:
            tracks = tables[index]
        else:
            tracks, about_video = tracks_for(row, videos[row.file])
            notes += about_video
        by_row.append([_select(track, row) for track in _choose(tracks, row, plan)])
    crowds = {r.file for r, tracks in zip(plan.rows, by_row, strict=True) if len(tracks) > 1}
    stems = distinct_stems([row.file for row in plan.rows])
    parts = []
    for row, stem, tracks in zip(plan.rows, stems, by_row, strict=True):
        for number, track in enumerate(tracks, 1):
            if len(tracks) > 1:
                name = track.person or f"P{number}"
                numbered = name == f"P{number}" and len(crowds) > 1 and not row.channel
                name = f"{stem}-{name}" if numbered else name
            else:
                name = row.person or track.person or _nameless(row, plan) or stem
            place = Placed(track, name, str(row.file), row.offset_s, row.start_s, row.end_s)
            attributes = {**track.attributes, **row.attributes}
            parts.append(replace(place, role=row.role or track.role, attributes=attributes))
    return assemble(
        plan.name,
        parts,
        group=plan.shared("group"),
        condition=plan.shared("condition"),
        note=" ".join(dict.fromkeys(notes)),
    )


def _nameless(row: StudyRow, plan: Plan) -> str:
    """A name for someone whom a row picks out of a file but does not name."""
    if row.face:
        return f"P{row.face}"
    if row.region:
        return f"P{[other.region for other in plan.rows if other.region].index(row.region) + 1}"
    return row.column if row.channel else ""


def _choose(tracks: list[Track], row: StudyRow, plan: Plan) -> list[Track]:
    """The people of a file that this row is about."""
    if row.face and not row.region:
        if row.face > len(tracks):
            raise InputError(
                f"{row.file}: has no face {row.face}, only {len(tracks)}. Faces count from 1 at "
                "the left."
            )
        return [tracks[row.face - 1]]
    if len(tracks) == 1 or not row.person:
        return tracks
    if named := [track for track in tracks if track.person.casefold() == row.person.casefold()]:
        return named
    raise InputError(
        f"{row.file}: holds {len(tracks)} people, and recording {plan.name!r} does not say which "
        f"is {row.person!r}. Fill in 'face' (1 = leftmost) or 'column', or leave 'person' empty."
    )


def _select(track: Track, row: StudyRow) -> Track:
    """The one channel that a row asks of a file with several."""
    wanted, name = (
        channels.canonical(n or row.column or row.channel) for n in (row.column, row.channel)
    )
    if not wanted or [own.casefold() for own in track.values] == [name.casefold()]:
        return track
    found = next((own for own in track.values if own.casefold() == wanted.casefold()), None)
    if found is None:
        raise InputError(
            f"{row.file}: gives no channel {wanted!r}. Choose from {', '.join(track.values)}."
        )
    if row.equals:
        raise InputError(f"{row.file}: 'equals' is for codes in a plain table. Empty that cell.")
    values, sources = {name: track.values[found]}, {name: track.sources[found]}
    return replace(track, values=values, sources=sources, vectors={})
