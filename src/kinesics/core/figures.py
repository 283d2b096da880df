"""The report's figures as data: how they lie in the page, and how they come out again."""

import base64
import json
import re
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

Figures = Mapping[str, Sequence[Mapping[str, Any]]]
"""For each place on the page, the entries that its `menus` choose between."""


def compressed(figures: Figures) -> Figures:
    """All but each place's first entry, which the page draws at once."""

    def deflated(entry: Mapping[str, Any]) -> dict[str, Any]:
        text = json.dumps(entry["figure"], separators=(",", ":"), allow_nan=False)
        return {**entry, "figure": base64.b64encode(zlib.compress(text.encode(), 2)).decode()}

    return {name: [entries[0], *map(deflated, entries[1:])] for name, entries in figures.items()}


def figure_of(entry: Mapping[str, Any]) -> dict[str, Any]:
    own = entry["figure"]
    return json.loads(zlib.decompress(base64.b64decode(own))) if isinstance(own, str) else own


def figures_in(report: str | Path) -> Figures:
    """Those of a page, or of its file if there is one."""
    if isinstance(report, Path):
        report = report.read_text(encoding="utf-8") if report.is_file() else ""
    found = re.search(r'<script type="application/json" id="figures">([^<]*)', report)
    return json.loads(found[1]) if found else {}
