"""The report's last section: each recording by itself."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pandas as pd

from kinesics.core import channels
from kinesics.core.options import Options
from kinesics.core.pairs import KEYS, channels_in, choose_channels
from kinesics.core.recording import Recording
from kinesics.core.results import Results
from kinesics.report.lanes import Lanes
from kinesics.report.section import Contents
from kinesics.report.wording import q_is
from kinesics.stats.fdr import ALPHA

MOST = 300
_POINTS, _MOST_POINTS = 900_000, 12_000  # In all, and along one lane.
_CHANNELS, _PAIRS = 4, 3


def contents(results: Results, found: Mapping[str, Any], options: Options) -> Contents:
    """A timeline for each recording, with its channels that are most clearly coupled."""
    recordings = list(results.recordings.values())
    chosen, shown = choose_channels(recordings, options.channels), recordings[:MOST]
    lanes = sum(len(each.people) * min(len(each.channels), _CHANNELS) for each in shown)
    points, tables = min(_POINTS // max(lanes, 1), _MOST_POINTS), _Leadership(found)
    entries = []
    for recording in shown:
        pairs, drawn = tables.pairs.get(recording.name, []), Lanes(recording, max(points, 50))
        present = channels_in(recording, chosen) or list(recording.channels)
        names = list(dict.fromkeys([*(pair.channel for pair in pairs), *present]))[:_CHANNELS]
        coupled = [pair for pair in pairs if pair.p_coupled <= ALPHA]
        for name in sorted(set(names) & set(present) - {"speaking"}, key=present.index):
            drawn.signals(name)
            for pair in [each for each in coupled if each.channel == name][:_PAIRS]:
                whose = f"{pair.person_a}, {pair.person_b}: " * (len(recording.people) > 2)
                drawn.coupling(whose, *tables.over_time(pair), pair.person_a, pair.person_b)
        drawn.behaviour()
        if figure := drawn.figure:
            caption = " ".join(map(_verdict, coupled[:6])) or "No pair is coupled." * bool(pairs)
            entries.append(
                {
                    "menus": [recording.name],
                    "figure": figure,
                    "caption": caption,
                    "video": _video(recording, results.folder),
                }
            )
    return Contents({"count": len(recordings), "most": MOST}, {"timeline": entries})


class _Leadership:
    """Its tables by recording, most clearly coupled first. Empty if that analysis did not run."""

    def __init__(self, found: Mapping[str, Any]) -> None:
        self.pairs: dict[str, list[Any]] = {}
        if own := found.get("leadership"):
            for row in (
                own.pairs.query("method == 'default'")
                .sort_values("p_coupled", kind="stable")
                .itertuples()
            ):
                self.pairs.setdefault(row.recording, []).append(row)
            self._tables = [
                (t[["start_s", "end_s", *({"lead"} & set(t))]], t.groupby(KEYS).indices)
                for t in (own.intervals, own.course)
            ]

    def over_time(self, pair: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        intervals, course = (
            table.iloc[rows.get(tuple(pair[1:5]), [])] for table, rows in self._tables
        )
        return intervals, course


def _verdict(pair: Any) -> str:
    lead = f"{pair.leader} leads by {abs(pair.lag_s):.2f} s" if pair.leader else "no clear leader"
    return (
        f"{pair.person_a} and {pair.person_b} in {channels.label(pair.channel)}: coupled "
        f"({q_is(pair.p_coupled, 'p')}, {q_is(pair.q_coupled)}), {lead}."
    )


def _video(recording: Recording, folder: Path | None) -> dict[str, Any] | None:
    """The first camera, by its path from the report, so that they can move together."""
    if not (folder and recording.footage):
        return None
    first = recording.footage[0]
    url = Path(first.file).absolute().as_uri()
    with contextlib.suppress(ValueError):  # On another drive.
        url = "./" + quote(os.fsencode(Path(os.path.relpath(first.file, folder)).as_posix()))
    return {"url": url, "offset_s": first.offset_s, "drift": first.drift}
