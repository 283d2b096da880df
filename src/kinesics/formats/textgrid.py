"""Praat's TextGrid, in its long and its short text form."""

import re
from pathlib import Path

from kinesics.formats.layout import read_text
from kinesics.formats.tiers import Annotations, Tier, unreadable

# Praat reads only free-standing numbers and quoted texts, and so do we. (pympi drops minus signs
# and exponents, which turns 5e-05 s into 5 s.)
_VALUE = re.compile(r'"((?:[^"]|"")*)"|(?<!\S)([-+]?[\d.]+(?:[eE][-+]?\d+)?)(?!\S)')


def read_textgrid(path: Path, recording: str) -> Annotations:
    """The labelled intervals of each interval tier."""
    values = (number or text.replace('""', '"') for text, number in _VALUE.findall(read_text(path)))
    tiers = []
    try:
        _, kind, _, end_s, count = (next(values) for _ in range(5))
        if kind != "TextGrid":
            raise ValueError(kind)
        for _ in range(int(count)):
            form, name, _, _, size = (next(values) for _ in range(5))
            width = 3 if form == "IntervalTier" else 2
            rows = [[next(values) for _ in range(width)] for _ in range(int(size))]
            labelled = [row for row in rows if width == 3 and row[2].strip()]
            tiers.append(Tier(name, "", [(float(a), float(b), text) for a, b, text in labelled]))
        return Annotations("Praat", tiers, float(end_s))
    except (RuntimeError, StopIteration, ValueError):
        raise unreadable(path, "TextGrid", "Praat") from None
