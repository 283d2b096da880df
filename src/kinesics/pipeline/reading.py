"""Carrying out a plan: reading each file once, and making recordings of the tracks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from kinesics.core import channels
from kinesics.core.assembly import Placed, assemble
from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.recording import Recording
from kinesics.core.track import Track
from kinesics.core.work import Workers, attempt
from kinesics.formats import plain
from kinesics.formats.gft import is_gft, read_gft
from kinesics.formats.openface import is_openface, read_openface
from kinesics.formats.study import StudyRow
from kinesics.formats.table import Table
from kinesics.formats.tracks import read_tracks, split_people
from kinesics.pipeline.inputs import Plan, Study, distinct_stems, is_stored, is_video
from kinesics.pipeline.videos import track_videos, tracks_for

if TYPE_CHECKING:
    from kinesics.tracking import TrackedVideo


class Reader(NamedTuple):
    """A tracker's table format: how to recognise it, and how to read it."""

    recognises: Callable[[Table], bool]
    read: Callable[[Table, float | None, Options], list[Track]]


_TRACKER_FORMATS = [
    Reader(is_openface, lambda table, rate, o: [read_openface(table, rate, o.min_confidence)]),
    Reader(is_gft, lambda table, rate, _: [read_gft(table, rate)]),
]


class Footage(NamedTuple):
    """A video of a recording, with the people who were taken from it."""

    recording: str
    file: Path
    offset_s: float
    people: list[str]


@dataclass(frozen=True)
class Read:
    """The recordings that could be made, and why each of the others could not."""

    recordings: dict[str, Recording]
    failures: dict[str, str]
    footage: list[Footage]


def read_recordings(
    study: Study, options: Options, workers: Workers, resume: Path | None = None
) -> Read:
    """Make every planned recording. One that fails never stops the rest, but if all do, raise.

    Videos keep their progress in the folder `resume`.
    """
    plans = study.plans
    tables = workers.map("Reading", lambda plan: attempt(_read_tables, plan, options), plans)
    sound = [plan for plan, found in zip(plans, tables, strict=True) if not isinstance(found, str)]
    videos = track_videos(sound, options, workers, resume)
    recordings = {recording.name: recording for recording in study.ready}
    failures, footage = {}, []
    for plan in plans:
        found = tables.pop(0)  # Let go of each file's samples once they are in a recording.
        made = attempt(_make, plan, found, videos, options) if isinstance(found, dict) else found
        if isinstance(made, str):
            failures[plan.name] = made
        elif isinstance(made, Recording):
            recordings[made.name] = made
        else:
            recordings[plan.name] = made[0]
            footage += made[1]
    if not recordings:
        first, *others = failures.values()
        also = f" (None of the {len(failures)} recordings could be read.)" if others else ""
        raise InputError(first + also)
    return Read(recordings, failures, footage)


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
        return read_tracks(plan.rows[0].file)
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
    videos: "Mapping[Path, TrackedVideo | str]",
    options: Options,
) -> tuple[Recording, list[Footage]]:
    by_row, notes = [], list[str]()
    for index, row in enumerate(plan.rows):
        if index in tables:
            tracks = [row.chosen_face(tables[index])] if row.face else tables[index]
        elif isinstance(video := videos[row.file], str):
            raise InputError(video)
        else:
            tracks = tracks_for(row, video, options)
            notes += video.notes
        by_row.append([_select(track, row) for track in _choose(tracks, row, plan)])
    crowds = {r.file for r, tracks in zip(plan.rows, by_row, strict=True) if len(tracks) > 1}
    stems = distinct_stems([row.file for row in plan.rows])
    parts, footage = [], dict[Path, Footage]()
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
            if is_video(row.file):
                footage.setdefault(row.file, Footage(plan.name, row.file, row.offset_s, []))
                footage[row.file].people.append(name)
    group, condition, note = (
        plan.shared("group"),
        plan.shared("condition"),
        " ".join(dict.fromkeys(notes)),
    )
    recording = assemble(plan.name, parts, group=group, condition=condition, note=note)
    return recording, list(footage.values())


def _nameless(row: StudyRow, plan: Plan) -> str:
    """A name for someone whom a row picks out of a file but does not name."""
    if row.face:
        return f"P{row.face}"
    if row.region:
        return f"P{[other.region for other in plan.rows if other.region].index(row.region) + 1}"
    return row.column if row.channel else ""


def _choose(tracks: list[Track], row: StudyRow, plan: Plan) -> list[Track]:
    """The people of a file that this row is about."""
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
