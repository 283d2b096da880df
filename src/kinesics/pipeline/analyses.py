"""Running the analyses that were asked for, each on what the earlier ones found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, get_args

import pandas as pd

from kinesics.conditions import compare_conditions
from kinesics.core.options import Analysis, Options
from kinesics.core.recording import Recording
from kinesics.core.work import Workers
from kinesics.leadership import by_role, find_leaders
from kinesics.synchrony import measure_synchrony

_ANALYSES = {"synchrony": measure_synchrony, "leadership": find_leaders}
_COMPARED = {"synchrony", "leadership"}


def run_analyses(
    recordings: Sequence[Recording], options: Options, workers: Workers
) -> dict[str, Any]:
    """Each analysis's result by its name. All of them have `tables`.

    `conditions` compares the analyses that run beside it, or all that it can if none does.
    """
    asked = set(options.only or get_args(Analysis))
    needed = asked | _COMPARED if "conditions" in asked and not asked & _COMPARED else asked
    found: dict[str, Any] = {
        name: run(recordings, options, workers) for name, run in _ANALYSES.items() if name in needed
    }
    if "conditions" in asked:
        found["conditions"] = compare_conditions(recordings, list(_outcomes(found)), options)
    return {name: result for name, result in found.items() if name in asked}


def _outcomes(found: Mapping[str, Any]) -> Iterator[pd.DataFrame]:
    if "synchrony" in found:
        rows = found["synchrony"].pairs
        yield _with_roles(rows).assign(
            outcome=rows["measure"], value=rows["value"] - rows["chance"]
        )
    if "leadership" in found:
        rows = _with_roles(by_role(found["leadership"].pairs))
        for name in ("coupling", "lead"):
            yield rows.assign(outcome=name, value=rows[name])


def _with_roles(pairs: pd.DataFrame) -> pd.DataFrame:
    both = zip(pairs["role_a"], pairs["role_b"], strict=True)
    return pairs.assign(roles=[" and ".join(sorted(two)) if all(two) else "" for two in both])
