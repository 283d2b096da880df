"""What the report says about the Social Relations Model."""

from typing import NamedTuple

import pandas as pd

from kinesics.report.section import Contents, Finding, Section


class Relations(NamedTuple):
    """The `social_relations` table, where it is all that was asked for."""

    table: pd.DataFrame

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"social_relations": self.table}


def relations_findings(table: pd.DataFrame) -> list[Finding]:
    shares = table.dropna(subset="share").groupby("component")["share"].mean()
    if shares.empty:
        text = f"How much of the ratings is specific to a pair is unknown. {table['note'].iloc[0]}"
        return [Finding("caution", text.strip())]
    text = (
        f"Of the variance in ratings within a group, {shares['rater']:.0%} is the rater's, "
        f"{shares['target']:.0%} the target's, and at most {shares['relationship']:.0%} specific "
        "to the pair, since that part includes error."
    )
    return [Finding("fact", text)]


SECTION = Section(
    lambda found, options: relations_findings(found.table),
    lambda found, results: Contents({"relations": list(found.table.itertuples())}, {}),
)
