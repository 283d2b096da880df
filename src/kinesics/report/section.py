"""What each analysis gives the report."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from kinesics.core.options import Options
from kinesics.core.results import Results

Kind = Literal["effect", "null", "fact", "caution"]
TABLE_ROWS = 500
"""The most that a table on the page shows. The files in `tables/` have all."""
MOST_RECORDINGS = 60
"""How many get a graph or a timeline."""


class Finding(NamedTuple):
    """One sentence or two: an effect, the lack of one, a description, or a limit on them."""

    kind: Kind
    text: str


class Contents(NamedTuple):
    """The `values` that a section's template reads, and the `figures` for each place in it.

    A place's menus choose between its entries, each of which has `menus`, a Plotly `figure`
    and perhaps a `caption`.
    """

    values: Mapping[str, Any]
    figures: Mapping[str, list[dict[str, Any]]]


class Section(NamedTuple):
    """How one analysis's result is told. Its template has the analysis's name."""

    findings: Callable[[Any, Options], list[Finding]]
    contents: Callable[[Any, Results], Contents]
