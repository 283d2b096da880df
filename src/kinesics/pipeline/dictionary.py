"""What every column of every table means."""

from collections.abc import Mapping

import pandas as pd

# Column: type, meaning. "table.column" overrides "column".
_COLUMNS = {
    "recording": ("text", "One interaction: people on one clock."),
    "person": ("text", "A person's name within their group. Empty if the recording failed."),
    "person_a": ("text", "The first person of the pair."),
    "person_b": ("text", "The second person of the pair."),
    "group": ("text", "The people behind one or more recordings. Use it as a random effect."),
    "condition": ("text", "The recording's condition, from the study."),
    "role": ("text", "The person's role, from the study."),
    "role_a": ("text", "The role of person_a."),
    "role_b": ("text", "The role of person_b."),
    "channel": ("text", "The signal that was compared, such as AU12 (smile)."),
    "measure": ("text", "wcc: windowed cross-correlation."),
    "note": ("text", "Why a value is empty, or what to know before using it."),
    "coverage": (
        "number",
        "Share of the recording, 0 to 1, in which their median channel has data.",
    ),
    "duration_s": ("number", "The length of the recording in seconds."),
    "rate": ("number", "Frames a second on the recording's clock."),
    "tracker": ("text", "What measured the person's channels, where the file says."),
    "file": ("text", "An input file."),
    "offset_s": ("number", "Seconds added to the file's times to put them on the shared clock."),
    "value": ("number", "Mean absolute Fisher z over all windows and lags. Read it beside chance."),
    "chance": ("number", "The value expected for these two people had they not interacted."),
    "z": ("number", "Value minus chance, in standard deviations of the chance draws."),
    "p": ("number", "One-sided p for a value this far above chance. Not corrected."),
    "q": ("number", "p corrected over all rows of this table (Benjamini-Hochberg)."),
    "chance_from": ("text", "strangers: people of other groups. shifts: circularly shifted time."),
    "draws": ("number", "How many chance values the value was compared with."),
    "seconds": ("number", "About how many seconds the usable windows cover."),
    "groups": ("number", "How many groups were tested. Each counts once."),
    "pairs": ("number", "How many pairs, over all recordings, have a value on this channel."),
    "synchrony_study.value": ("number", "The mean over groups of their pairs' mean value."),
    "synchrony_study.chance": ("number", "The mean over groups of their pairs' mean chance."),
    "difference": ("number", "Value minus chance."),
    "low": ("number", "The lower end of the difference's 95% confidence interval."),
    "high": ("number", "The upper end of the difference's 95% confidence interval."),
    "d": ("number", "Cohen's d(z): the difference over its standard deviation between groups."),
    "t": ("number", "The paired t statistic, with groups - 1 degrees of freedom."),
    "synchrony_study.p": ("number", "Two-sided p of the paired t-test. Not corrected."),
    "coupled": ("true or false", "Whether the simulation made person_b respond to person_a."),
    "leader": ("text", "Who leads in the simulation, if anyone."),
    "lag_s": ("number", "The planted delay of the response, in seconds."),
    "table": ("text", "The table's file name, without .csv."),
    "column": ("text", "The column's name."),
    "type": ("text", "text, number, or true or false."),
    "meaning": ("text", "What the column holds. An empty cell could not be estimated."),
}
TEXT_COLUMNS = frozenset(name for name, (kind, _) in _COLUMNS.items() if kind == "text")
_HEADER = ["table", "column", "type", "meaning"]


def with_dictionary(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables, and one more with a row for each of their columns."""
    headers = {name: list(table) for name, table in tables.items()} | {"dictionary": _HEADER}
    rows = [
        (table, column, *_COLUMNS.get(f"{table}.{column}", _COLUMNS[column]))
        for table, columns in headers.items()
        for column in columns
    ]
    return {**tables, "dictionary": pd.DataFrame(rows, columns=_HEADER)}
