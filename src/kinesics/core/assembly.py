"""Putting people on one clock: tracks from any number of files in, a `Recording` out."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kinesics.core import channels, limits
from kinesics.core.arrays import Floats
from kinesics.core.clock import SAME_TIME, Resampler
from kinesics.core.errors import InputError
from kinesics.core.recording import Recording, Source
from kinesics.core.track import Track


@dataclass(frozen=True)
class Placed:
    """A track with its place in a recording. `start_s` and `end_s` are on the shared clock."""

    track: Track
    person: str
    file: str
    offset_s: float = 0.0
    start_s: float | None = None
    end_s: float | None = None
    role: str = ""
    attributes: Mapping[str, str] = field(default_factory=dict)

    @property
    def span(self) -> tuple[float, float]:
        """Its first time on the shared clock, and the end of its last frame."""
        timing = self.track.timing
        first = timing.times[0] + self.offset_s
        end = timing.times[-1] + 1 / timing.rate + self.offset_s
        return (
            first if self.start_s is None else max(first, self.start_s),
            end if self.end_s is None else min(end, self.end_s),
        )


def assemble(
    name: str, parts: Sequence[Placed], *, group: str = "", condition: str = "", note: str = ""
) -> Recording:
    """Align the parts by time, at the fastest of their rates so that no sample is lost.

    The recording runs from the first moment of anyone to the last. Parts may give one person's
    channel for different times, as when a camera splits its files, but never twice for one time.
    """
    people = tuple(dict.fromkeys(part.person for part in parts))
    limits.check_people(f"Recording {name!r}", len(people))
    _require_common_time(name, parts)
    times, rate = _shared_clock(name, parts)
    spelling: dict[str, str] = {}
    for channel in (channel for part in parts for channel in part.track.values):
        spelling.setdefault(channel.casefold(), channel)
    names = tuple(spelling.values()) or ("speaking",)  # Sound alone, which is heard later.

    values = np.full((len(people), len(names), times.size), np.nan, np.float32)
    vectors: dict[str, Floats] = {}
    sources: dict[str, dict[str, Source]] = defaultdict(dict)
    files: dict[tuple[str, int], int] = {}
    for part in parts:
        track, who = part.track, people.index(part.person)
        during = slice(*np.searchsorted(times, np.array(part.span) - SAME_TIME / rate))
        resample = Resampler(track.timing, times[during] - part.offset_s)
        for own_name, samples in track.values.items():
            channel, source = spelling[own_name.casefold()], track.sources[own_name]
            signal = resample(samples, nearest=source.unit == channels.ON_OFF)
            target = values[who, names.index(channel), during]
            if (~np.isnan(signal + target)).any():
                raise InputError(
                    f"{part.file}: gives {channel} for {part.person} a second time in recording "
                    f"{name!r}. Give each person their own name, and each channel one source."
                )
            np.copyto(target, signal, where=~np.isnan(signal))
            file = files.setdefault((part.file, source.file), len(files) + 1)
            sources[part.person][channel] = replace(source, file=file)
        for key, samples in track.vectors.items():
            if key not in vectors:
                vectors[key] = np.full((len(people), times.size, samples.shape[1]), np.nan, "f4")
            vectors[key][who, during] = resample(samples, nearest=True)

    values.flags.writeable = False  # So that the recording need not copy them.
    own = {person: [part for part in parts if part.person == person] for person in people}
    notes = {p: _once(n for part in own[p] for n in part.track.notes) for p in people} | {"": note}
    return Recording(
        values,
        rate,
        people,
        names,
        name,
        start_s=float(times[0]),
        group=group,
        condition=condition,
        roles={part.person: part.role for part in parts if part.role},
        attributes={p: {k: v for x in own[p] for k, v in x.attributes.items()} for p in people},
        sources=dict(sources),
        notes={person: text for person, text in notes.items() if text},
        events=tuple(
            replace(e, person=p.person, start_s=e.start_s + p.offset_s, end_s=e.end_s + p.offset_s)
            for p in parts
            for e in p.track.events
            if e.end_s + p.offset_s > p.span[0] and e.start_s + p.offset_s < p.span[1]
        ),
        vectors=vectors,
        footage=tuple(
            dict.fromkeys(
                replace(each, person=p.person, offset_s=each.offset_s + p.offset_s)
                for p in parts
                for each in p.track.footage
            )
        ),
    )


def _once(notes: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(notes))


def _require_common_time(name: str, parts: Sequence[Placed]) -> None:
    for part in parts:
        mine = [other.span for other in parts if other.person == part.person]
        if all(end <= first for first, end in mine):
            times = part.track.timing.times + part.offset_s
            raise InputError(
                f"{part.file}: runs from {times[0]:.1f} to {times[-1]:.1f} s, which is outside the "
                f"part of recording {name!r} to analyse. Check start_s, end_s and offset_s."
            )
    meetings = [
        max(a.span[0], b.span[0]) < min(a.span[1], b.span[1]) - 1e-9
        for a, b in itertools.combinations(parts, 2)
        if a.person != b.person
    ]
    if meetings and not any(meetings):
        spans = "; ".join(f"{p.file}: {p.span[0]:.1f} to {p.span[1]:.1f} s" for p in parts[:6])
        raise InputError(
            f"No two people of recording {name!r} have any time in common ({spans}). If their "
            "clocks started apart, set offset_s in a study.csv."
        )


def _shared_clock(name: str, parts: Sequence[Placed]) -> tuple[Floats, float]:
    """Times that fall on the samples of the fastest track."""
    spans = [part.span for part in parts if part.span[0] < part.span[1]]
    first, end = min(span[0] for span in spans), max(span[1] for span in spans)
    fastest = max(parts, key=lambda p: (p.track.sets_clock, p.track.timing.rate, -p.span[0]))
    rate, anchor = fastest.track.timing.rate, fastest.track.timing.times[0] + fastest.offset_s
    limits.check_duration(f"Recording {name!r}", end - first - 1 / rate)
    start, stop = (math.ceil((time - anchor) * rate - SAME_TIME) for time in (first, end))
    return anchor + np.arange(start, max(stop, start + 1)) / rate, rate
