"""The tables that say what went in: `quality` and `clocks`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from kinesics.core import channels
from kinesics.core.recording import Recording
from kinesics.pipeline.inputs import Plan
from kinesics.synchrony.measures.measure import MIN_PRESENT

_QUALITY = "recording person coverage note group condition role duration_s rate tracker"


def quality_table(recordings: Mapping[str, Recording], failures: Mapping[str, str]) -> pd.DataFrame:
    """A row for each person, and one for each recording that failed."""
    rows = [row for recording in recordings.values() for row in _people(recording)]
    rows += [
        (name, "", np.nan, f"Left out. {reason}", "", "", "", np.nan, np.nan, "")
        for name, reason in failures.items()
    ]
    return pd.DataFrame(rows, columns=_QUALITY.split())


def clocks_table(plans: Sequence[Plan]) -> pd.DataFrame:
    """The offset of each file."""
    rows = [
        (plan.name, row.file.as_posix(), row.offset_s, row.drift * 1e6, row.auto_offset)
        for plan in plans
        for row in plan.rows
    ]
    columns = ["recording", "file", "offset_s", "drift_ppm", "from_sound"]
    return pd.DataFrame(list(dict.fromkeys(rows)), columns=columns)


def _people(recording: Recording) -> Iterator[tuple[object, ...]]:
    for person in recording.people:
        names = list(recording.sources.get(person) or recording.channels)
        signals = {name: recording.signal(person, name) for name in names}
        shares = {name: 1 - np.isnan(signal).mean() for name, signal in signals.items()}
        coverage = float(np.median(list(shares.values())))
        shown = [name for name in names if channels.is_analysed_by_default(name, names)]
        shown = [name for name in shown if recording.source(person, name).validated]
        sparse = [name for name in shown if shares[name] < MIN_PRESENT]
        flat = [n for n in shown if shares[n] and np.nanmin(signals[n]) == np.nanmax(signals[n])]
        notes = [recording.notes.get(person), recording.notes.get("")]
        if coverage < MIN_PRESENT:
            notes.append(f"Has data for under {MIN_PRESENT:.0%} of the recording.")
        elif sparse:
            notes.append(f"Under {MIN_PRESENT:.0%} present: {', '.join(sparse)}.")
        if flat:
            notes.append(f"Never changes: {', '.join(flat)}.")
        if len(recording.people) == 1:
            notes.append("Alone in this recording; synchrony needs two people.")
        sources = (recording.source(person, name) for name in names)
        trackers = {f"{source.tracker} {source.version}".strip() for source in sources}
        yield (
            recording.name,
            person,
            coverage,
            " ".join(filter(None, notes)),
            recording.group,
            recording.condition,
            recording.roles.get(person, ""),
            recording.duration_s,
            recording.rate,
            ", ".join(sorted(trackers - {""})),
        )
