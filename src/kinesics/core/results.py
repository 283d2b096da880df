"""`Results`: what a run produced, in memory."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kinesics.core.recording import Recording


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The contents of a results folder.

    Attributes
    ----------
    recordings : mapping of str to Recording
    tables : mapping of str to DataFrame
        Named as the files in `tables/`: "synchrony", "quality" and so on.
    run : mapping
        The contents of run.json: versions, settings, inputs with their hashes.
    folder : Path or None
        Where they are stored, if anywhere.
    earlier : Path or None
        Where different results that were in the folder have been moved.
    """

    recordings: Mapping[str, Recording]
    tables: Mapping[str, pd.DataFrame]
    run: Mapping[str, Any]
    folder: Path | None = None
    earlier: Path | None = None

    @property
    def findings(self) -> list[str]:
        """The report's headlines, in plain sentences."""
        return list(self.run["findings"])

    @property
    def failures(self) -> dict[str, str]:
        """Why each recording that could not be read was left out."""
        return dict(self.run["failures"])

    def __repr__(self) -> str:
        title = f"Results of {len(self.recordings)} recording(s); tables: {', '.join(self.tables)}"
        return "\n".join([title, *(f"- {line}" for line in self.findings)])
