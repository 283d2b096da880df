"""report.html: one file that needs no network."""

from collections.abc import Mapping
from importlib import resources
from typing import Any

import jinja2

from kinesics.core import channels
from kinesics.core.options import Options
from kinesics.core.results import Results
from kinesics.report import conditions, leadership, synchrony, wording
from kinesics.report.section import Finding
from kinesics.report.summary import data_summary
from kinesics.report.truth import compare_with_truth
from kinesics.stats.fdr import ALPHA

_SECTIONS = {
    "synchrony": synchrony.SECTION,
    "leadership": leadership.SECTION,
    "conditions": conditions.SECTION,
}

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
    "people": lambda row: wording.people(row.person_a, row.person_b),
}


_templates.globals["alpha"] = ALPHA


def findings(found: Mapping[str, Any], options: Options) -> list[Finding]:
    """What every analysis found: effects first, then null results, then cautions."""
    every = [each for name in found for each in _SECTIONS[name].findings(found[name], options)]
    return sorted(every, key=lambda finding: ("effect", "null", "caution").index(finding.kind))


def render_report(results: Results, found: Mapping[str, Any], options: Options) -> str:
    """The whole page, with Plotly and the data of its figures inside."""
    quality, truth = results.tables["quality"], results.tables.get("truth")
    noted = quality[quality["note"] != ""].groupby(["recording", "note"], sort=False)["person"]
    sections = {name: _SECTIONS[name].contents(found[name], results) for name in found}
    figures = {k: v for each in sections.values() for k, v in each.figures.items() if v}
    plotly = resources.files("plotly") / "package_data" / "plotly.min.js"
    return _templates.get_template("report.html").render(
        run=results.run,
        options=options,
        title=next(iter(results.recordings)) if len(results.recordings) == 1 else "",
        summary=data_summary(quality),
        notes=[(*key, ", ".join(people)) for key, people in noted],
        quality=list(quality.dropna(subset="coverage").itertuples()),
        findings=findings(found, options),
        truth=[] if truth is None else compare_with_truth(truth, found),
        sections={name: each.values for name, each in sections.items()},
        figures=figures,
        plotly=plotly.read_text(encoding="utf-8") if figures else "",
    )
