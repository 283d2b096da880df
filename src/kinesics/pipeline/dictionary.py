"""dictionary.csv, which explains the other tables."""

from collections.abc import Mapping

import pandas as pd

from kinesics.core.columns import COLUMNS, COUNT, NUMBER, TEXT

TEXT_COLUMNS = frozenset(name for name, (kind, _) in COLUMNS.items() if kind == TEXT)
_HEADER = ["table", "column", "type", "meaning"]


def with_dictionary(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables, and one more with a row for each of their columns."""
    headers = {name: list(table) for name, table in tables.items()} | {"dictionary": _HEADER}
    rows = [
        (table, column, *COLUMNS.get(f"{table}.{column}", COLUMNS[column]))
        for table, columns in headers.items()
        for column in columns
    ]
    return {
        **tables,
        "dictionary": pd.DataFrame(rows, columns=_HEADER).replace({"type": {COUNT: NUMBER}}),
    }
