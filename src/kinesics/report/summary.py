"""What went into a study, in plain sentences."""

import pandas as pd

from kinesics.report.wording import count


def data_summary(quality: pd.DataFrame) -> list[str]:
    """What went in, and what was left out."""
    people = quality.dropna(subset="coverage")
    lengths = people.groupby("recording")["duration_s"].first()
    shortest, longest = _length(lengths.min()), _length(lengths.max())
    heads = len(people.drop_duplicates(["group", "person"]))
    groups = people["group"].nunique()
    worst = people.loc[people["coverage"].idxmin()]
    sentences = [
        f"{count(len(lengths), 'recording')} of {count(heads, 'person', 'people')}"
        + (f" in {count(groups, 'group')}" if len(lengths) > 1 else "")
        + f", {shortest if shortest == longest else f'{shortest} to {longest}'} long.",
        "Everyone has data throughout."
        if worst["coverage"] >= 0.9995
        else f"People have data for {people['coverage'].mean():.1%} of the time on average. The "
        f"lowest is {worst['coverage']:.1%}, for {worst['person']} in {worst['recording']}. "
        "Gaps are never filled.",
    ]
    if failed := len(quality) - len(people):
        sentences.append(f"{count(failed, 'recording')} could not be read; see below.")
    return sentences


def _length(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.1f} minutes"
