"""Running the analyses that were asked for, each on what the earlier ones found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import pandas as pd

from kinesics.attention import measure_attention
from kinesics.conditions import compare_conditions
from kinesics.core.options import Analysis, Options
from kinesics.core.recording import Recording
from kinesics.core.work import Workers
from kinesics.influence import measure_influence
from kinesics.leadership import by_role, find_leaders
from kinesics.synchrony import measure_synchrony

_ANALYSES = {
    "synchrony": measure_synchrony,
    "leadership": find_leaders,
    "influence": measure_influence,
    "attention": measure_attention,
}


def run_analyses(
    recordings: Sequence[Recording], options: Options, workers: Workers
) -> dict[str, Any]:
    """Each analysis's result by its name. All of them have `tables`.

    `conditions` compares the analyses that run beside it, or all that it can if none does.
    """
    asked = set(options.only or get_args(Analysis))
    needed = _ANALYSES if asked == {"conditions"} else asked
    found: dict[str, Any] = {
        name: run(recordings, options, workers) for name, run in _ANALYSES.items() if name in needed
    }
    if "conditions" in asked:
        found["conditions"] = compare_conditions(
            recordings, list(_outcomes(found)), options, workers
        )
    return {name: result for name, result in found.items() if name in asked}


def _outcomes(found: Mapping[str, Any]) -> Iterator[pd.DataFrame]:
    if "synchrony" in found:
        rows = found["synchrony"].pairs
        excess = rows["value"] - rows["chance"]
        yield _with_roles(rows).assign(outcome=rows["measure"], value=excess)
    if "leadership" in found:
        rows = _with_roles(by_role(found["leadership"].pairs))
        for name in ("coupling", "lead"):
            yield rows.assign(outcome=name, value=rows[name])
    if "attention" in found:
        people, pairs = (
            found["attention"].found[name] for name in ("attention_people", "attention")
        )
        for name in ("speaks", "gives", "receives"):
            yield people.assign(outcome=name, channel="", roles=people["role"], value=people[name])
        mutual = pairs[pairs["relation"] == "mutual_gaze"]
        yield mutual.assign(outcome="mutual_gaze", channel="", roles="", value=mutual["share"])


def _with_roles(pairs: pd.DataFrame) -> pd.DataFrame:
    """The roles of each row: "a to b" where a pair has a row each way, or of one person alone."""
    keys = [name for name in ("recording", "channel", "measure") if name in pairs]
    forth, back = (
        pd.MultiIndex.from_frame(pairs[[*keys, *names]])
        for names in (["person_a", "person_b"], ["person_b", "person_a"])
    )
    rows = zip(pairs["role_a"], pairs["role_b"], pairs["person_b"], forth.isin(back), strict=True)
    return pairs.assign(roles=[_roles(*row) for row in rows])


def _roles(a: str, b: str, second_person: str, is_directed: bool) -> str:
    if not (a and b):
        return "" if second_person else a
    return f"{a} to {b}" if is_directed else " and ".join(sorted([a, b]))
