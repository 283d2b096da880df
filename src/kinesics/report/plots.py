"""Figures, as the plain dictionaries that Plotly draws. The colours are Okabe and Ito's."""

import html
import math
from typing import Any

import numpy as np
import pandas as pd

from kinesics.core import channels
from kinesics.core.arrays import Floats
from kinesics.stats.fdr import ALPHA
from kinesics.synchrony import LagMap

Figure = dict[str, Any]
_REAL, _CHANCE, _ABOVE = "#0072b2", "#8c8c8c", "#d55e00"
_VALUE = "Synchrony (mean |Fisher z|)"


def real_against_chance(pairs: pd.DataFrame) -> Figure:
    """A row for each channel: every pair's value, and under it every pair's chance level."""
    labels = [_text(channels.label(name)) for name in pairs["channel"]]
    names = _names(pairs)
    box: Figure = {
        "type": "box",
        "orientation": "h",
        "y": labels,
        "text": names,
        "hoveron": "points",
    }
    box |= {"boxpoints": "all", "pointpos": 0, "jitter": 0.7, "line": {"width": 1.2}}
    box |= {"hovertemplate": "%{text}<br>%{x:.3f}<extra></extra>"}
    traces = [
        box | {"name": name, "x": _numbers(pairs[column]), "marker": {"color": colour, "size": 5}}
        for name, column, colour in (("Real pairs", "value", _REAL), ("Chance", "chance", _CHANCE))
    ]
    rows = len(set(labels))
    layout = _layout(_VALUE, "", height=max(300, 120 + rows * (36 if rows > 6 else 90)))
    layout["yaxis"] |= {"type": "category", "autorange": "reversed"}
    return {"data": traces, "layout": layout | {"boxmode": "group"}}


def pair_by_pair(pairs: pd.DataFrame) -> Figure:
    """One channel: each pair's value over its own chance level."""
    both = pairs[["value", "chance"]].to_numpy()
    ends = [float(both.min()) * 0.9, float(both.max()) * 1.05]
    line = {"color": _CHANCE, "dash": "dash", "width": 1}
    traces: list[Figure] = [{"x": ends, "y": ends, "mode": "lines", "line": line, "name": "Chance"}]
    above = pairs["q"] <= ALPHA
    for name, rows, colour, symbol in (
        ("q > .05", pairs[~above], _REAL, "circle-open"),
        ("q \N{LESS-THAN OR EQUAL TO} .05", pairs[above], _ABOVE, "circle"),
    ):
        traces.append(
            {
                "x": _numbers(rows["chance"]),
                "y": _numbers(rows["value"]),
                "text": _names(rows),
                "name": name,
                "mode": "markers",
                "marker": {"color": colour, "symbol": symbol, "size": 8},
                "hovertemplate": "%{text}<br>%{y:.3f} against %{x:.3f}<extra></extra>",
            }
        )
    return {"data": traces, "layout": _layout("The pair's chance level", _VALUE, height=400)}


def lag_by_time(lag_map: LagMap, a: str, b: str, planted_lag_s: float = math.nan) -> Figure:
    """One pair and channel: how closely they match in each window, at each lag."""
    heatmap = {
        "type": "heatmap",
        "x": _numbers(lag_map.times_s, 2),
        "y": _numbers(lag_map.lags_s, 3),
        "z": [_numbers(row, 2) for row in lag_map.values.T],
        "zmin": 0,
        "zmax": 1.2,
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": "|z|"}, "thickness": 12},
        "hovertemplate": "%{x:.0f} s, lag %{y:.1f} s: %{z}<extra></extra>",
    }
    layout = _layout("Middle of the window (s)", "Lag (s)", height=400)
    layout["annotations"] = [
        {"text": f"{_text(name)} first", "xref": "paper", "yref": "paper", "x": 0.01, "y": y}
        | {"showarrow": False, "bgcolor": "rgba(255,255,255,0.85)"}
        for name, y in ((a, 0.98), (b, 0.02))
    ]
    if not math.isnan(planted_lag_s):
        across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1}
        line = {"color": "white", "dash": "dash", "width": 1.5}
        layout["shapes"] = [across | {"y0": planted_lag_s, "y1": planted_lag_s, "line": line}]
    return {"data": [heatmap], "layout": layout}


def _layout(x_title: str, y_title: str, height: int) -> Figure:
    axis = {"automargin": True, "zeroline": False}
    return {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "xaxis": axis | {"title": {"text": x_title, "standoff": 10}},
        "yaxis": axis | {"title": {"text": y_title, "standoff": 10}},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "font": {"family": "system-ui, sans-serif", "size": 13},
    }


def _names(pairs: pd.DataFrame) -> list[str]:
    return [_text(f"{r.recording}: {r.person_a} and {r.person_b}") for r in pairs.itertuples()]


def _text(name: str) -> str:
    """Plotly reads tags in its labels, so users' names are escaped for it too."""
    return html.escape(name, quote=False)


def _numbers(values: Floats | pd.Series, places: int = 4) -> list[float | None]:
    rounded = np.asarray(values, np.float64).round(places).tolist()
    return [None if math.isnan(value) else value for value in rounded]
