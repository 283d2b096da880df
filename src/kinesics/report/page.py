"""report.html: one file that needs no network."""

import math
from importlib import resources
from typing import Any

import jinja2
import pandas as pd

from kinesics.core import channels
from kinesics.core.options import Options
from kinesics.core.results import Results
from kinesics.report import plots, wording
from kinesics.report.sentences import data_summary, findings
from kinesics.report.truth import compare_with_truth
from kinesics.stats.fdr import ALPHA
from kinesics.stats.study import is_above_chance
from kinesics.synchrony import Synchrony

_LAG_MAP_CELLS = 2_500_000  # In all, which is about 12 MB. Large studies get coarser maps.
_TABLE_ROWS = 500

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("kinesics.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
_templates.filters |= {
    "decimal": wording.decimal,
    "probability": wording.probability,
    "label": channels.label,
}


def render_report(results: Results, synchrony: Synchrony, options: Options) -> str:
    """The whole page, with Plotly and the data of its figures inside."""
    quality, truth = results.tables["quality"], results.tables.get("truth")
    tested = synchrony.pairs.dropna(subset="q")
    noted = quality[quality["note"] != ""].groupby(["recording", "note"], sort=False)["person"]
    plotly = resources.files("plotly") / "package_data" / "plotly.min.js"
    return _templates.get_template("report.html").render(
        run=results.run,
        title=next(iter(results.recordings)) if len(results.recordings) == 1 else "",
        summary=data_summary(quality),
        notes=[(*key, ", ".join(people)) for key, people in noted],
        quality=list(quality.dropna(subset="coverage").itertuples()),
        findings=findings(synchrony, options),
        truth=[] if truth is None else compare_with_truth(truth, synchrony),
        study=list(synchrony.study.assign(above=is_above_chance).dropna(subset="q").itertuples()),
        values=list(synchrony.pairs.sort_values("p", kind="stable").head(_TABLE_ROWS).itertuples()),
        all_values=len(synchrony.pairs),
        kinds=set(tested["chance_from"]),
        used=synchrony.used,
        alpha=ALPHA,
        figures=_figures(tested, synchrony, truth) if len(tested) else None,
        plotly=plotly.read_text(encoding="utf-8") if len(tested) else "",
    )


def _figures(
    tested: pd.DataFrame, synchrony: Synchrony, truth: pd.DataFrame | None
) -> dict[str, list[dict[str, Any]]]:
    """For each place on the page, the figures that its menus choose between."""
    planted = {} if truth is None else truth.groupby("channel")["lag_s"].max().to_dict()
    side = math.isqrt(_LAG_MAP_CELLS // len(tested))
    lag_maps = []
    for row in tested.itertuples():
        lag_map = synchrony.lag_maps[row.recording, row.person_a, row.person_b, row.channel]
        names = wording.pair_name(row.person_a, row.person_b, row.role_a, row.role_b)
        lag_map = lag_map.coarser(side, side | 1)
        lag_maps.append(
            {
                "menus": [
                    row.recording,
                    f"{row.person_a} and {row.person_b}",
                    channels.label(row.channel),
                ],
                "caption": f"Synchrony {wording.decimal(row.value, 3)} against "
                f"{wording.decimal(row.chance, 3)} by chance (z = {row.z:.1f}, "
                f"{wording.q_is(row.q)}).",
                "figure": plots.lag_by_time(lag_map, *names, planted.get(row.channel, math.nan)),
            }
        )
    return {
        "overview": [{"menus": [], "figure": plots.real_against_chance(tested)}],
        "pairs": [
            {"menus": [channels.label(channel)], "figure": plots.pair_by_pair(rows)}
            for channel, rows in tested.groupby("channel", sort=False)
            if len(rows) > 2
        ],
        "lags": lag_maps,
    }
