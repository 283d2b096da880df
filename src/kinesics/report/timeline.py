"""Everyone's expression and speech over a recording."""

import numpy as np

from kinesics.core.channels import EXPRESSIONS
from kinesics.core.recording import Recording
from kinesics.core.runs import runs_of
from kinesics.influence import by_second
from kinesics.report.figures import (
    BLUE,
    GREEN,
    ORANGE,
    PINK,
    RED,
    SKY,
    Figure,
    axes,
    numbers,
    plain,
)

_COLOURS = ("#dfe3e7", ORANGE, BLUE, SKY, RED, GREEN, PINK, "#7a5c3e")
_MOST_STEPS = 900


def timeline(recording: Recording) -> Figure:
    """A thick band of expressions for each person, above a black line where they speak."""
    seconds, traces = by_second(recording), []
    step = -(-seconds.labels.shape[1] // _MOST_STEPS)
    kinds = [
        (name, seconds.labels == label, colour, 14, 0.0)
        for label, (name, colour) in enumerate(zip(EXPRESSIONS, _COLOURS, strict=True))
    ]
    for name, flags, colour, width, below in [
        *kinds,
        ("speaking", seconds.speaking > 0, "#1c2127", 5, 0.32),
    ]:
        if not flags.any():
            continue
        spans = [runs_of(own[::step]) * step + recording.start_s for own in flags]
        ends = np.pad(np.concatenate(spans), ((0, 0), (0, 1)), constant_values=np.nan)
        rows = np.repeat(np.arange(len(flags)) + below, [3 * len(own) for own in spans])
        line = {"mode": "lines", "line": {"color": colour, "width": width}, "name": name}
        traces.append(
            {"x": numbers(ends.ravel(), 1), "y": numbers(rows, 2), "hoverinfo": "x+name"} | line
        )
    count = len(recording.people)
    layout = axes("Time (s)", "", height=120 + 40 * count)
    layout["yaxis"] |= {"range": [count - 0.4, -0.5], "showgrid": False, "fixedrange": True}
    layout["yaxis"] |= {
        "tickvals": list(range(count)),
        "ticktext": list(map(plain, recording.people)),
    }
    return {"data": traces, "layout": layout | {"showlegend": True}}
