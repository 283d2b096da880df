"""Findings about synchrony in plain sentences. Every headline rests on q, never on p."""

from typing import Any

import pandas as pd

from kinesics.core import channels
from kinesics.core.options import Options
from kinesics.report.section import Finding
from kinesics.report.wording import capitalised_label, count, decimal, listing, pair_name, q_is
from kinesics.stats import strangers, study
from kinesics.stats.fdr import ALPHA
from kinesics.stats.study import is_above_chance
from kinesics.synchrony import Synchrony

_NAMED_PAIRS = 5
_NAMED_NULLS = 4


def findings(synchrony: Synchrony, options: Options) -> list[Finding]:
    """Effects first, then null results, then cautions."""
    pairs = synchrony.pairs
    tested = pairs.dropna(subset="q")
    if pairs.empty:
        text = (
            "Synchrony could not be measured: no recording has two people with a channel in "
            "common. If the columns of a table are people, use --people-in-columns."
        )
        return [Finding("caution", text)]
    over_groups = synchrony.study.dropna(subset="q").sort_values("p", kind="stable")
    found = _study_findings(over_groups, tested)
    found += _pair_findings(tested[~tested["channel"].isin(over_groups["channel"])])
    found.sort(key=lambda finding: finding.kind != "effect")
    return found + [Finding("caution", text) for text in _cautions(synchrony, options)]


def _study_findings(tests: pd.DataFrame, pairs: pd.DataFrame) -> list[Finding]:
    found, above = [], is_above_chance(tests)
    for test in tests[above].itertuples():
        own = pairs[pairs["channel"] == test.channel]
        text = (
            f"{_subject(test.channel)} is above chance: "
            f"{_comparison(test)} Tested one by one, {(own['q'] <= ALPHA).sum()} of "
            f"{count(len(own), 'pair')} are above chance after correction."
        )
        found.append(Finding("effect", text))
    nulls = tests[~above]
    if len(nulls) > _NAMED_NULLS:
        names = listing(map(channels.label, nulls["channel"]), "or")
        return [*found, Finding("null", f"There is no evidence of synchrony in {names}.")]
    for test in nulls.itertuples():
        text = f"{_subject(test.channel)} is not above chance: {_comparison(test)}"
        found.append(Finding("null", text))
    return found


def _subject(channel: str) -> str:
    return f"{capitalised_label(channel)} synchrony"


def _comparison(test: Any) -> str:
    low, high, difference = (decimal(value, 3) for value in (test.low, test.high, test.difference))
    return (
        f"{decimal(test.value, 3)} against {decimal(test.chance, 3)} over {test.groups} groups "
        f"(difference {difference}, 95% CI {low} to {high}, {q_is(test.q)})."
    )


def _pair_findings(pairs: pd.DataFrame) -> list[Finding]:
    """For channels that too few groups have for a study-level test."""
    if pairs.empty:
        return []
    above = pairs[pairs["q"] <= ALPHA].sort_values("p", kind="stable")
    found = []
    for row in above.head(_NAMED_PAIRS).itertuples():
        names = listing(pair_name(row.person_a, row.person_b, row.role_a, row.role_b))
        text = (
            f"{_subject(row.channel)} between {names} in {row.recording} is above chance: "
            f"{decimal(row.value)} against {decimal(row.chance)} ({q_is(row.q)})."
        )
        found.append(Finding("effect", text))
    if len(above) > _NAMED_PAIRS:
        more = count(len(above) - _NAMED_PAIRS, "more value")
        found.append(Finding("effect", f"The table of values marks {more} with q of .05 or less."))
    if not (rest := pairs.drop(above.index)).empty:
        value, chance = decimal(rest["value"].mean()), decimal(rest["chance"].mean())
        text = (
            f"There is no evidence of synchrony in {'the other' if len(above) else 'the'} "
            f"{count(len(rest), 'value')} tested pair by pair "
            f"({count(rest['channel'].nunique(), 'channel')}; on average "
            f"{value}, where chance gives {chance})."
        )
        found.append(Finding("null", text))
    return found


def _cautions(synchrony: Synchrony, options: Options) -> list[str]:
    pairs, used, asked = synchrony.pairs, synchrony.used, options.synchrony
    cautions = []
    if used != asked:
        cautions.append(
            f"No recording is long enough for {asked.window_s:g} s windows with lags of "
            f"{asked.max_lag_s:g} s, so the windows were shrunk to {used.window_s:g} s with lags "
            f"of {used.max_lag_s:g} s. These values cannot be compared with those of longer "
            "windows, and so little data can show only strong synchrony."
        )
    missing = pairs[pairs["q"].isna()]
    short = missing["note"].str.startswith("Too short")
    if short.any():
        names = missing.loc[short, "recording"].unique().tolist()
        cautions.append(
            f"Too short for the window, which needs {used.window_s + used.max_lag_s:g} s with its "
            f"lags: {listing(names[:8])}{' and others' if len(names) > 8 else ''}."
        )
    if not short.all():
        cautions.append(
            f"{(~short).sum()} of {count(len(pairs), 'value')} could not be estimated. The "
            f"commonest reason: {missing.loc[~short, 'note'].mode()[0]}"
        )
    if shifted := int((pairs["chance_from"] == "shifts").sum()):
        share = "" if shifted == pairs["q"].count() else f" for {count(shifted, 'value')}"
        needs = [
            f"Strangers need {strangers.FEWEST_GROUPS} groups in the same roles and condition."
        ]
        if synchrony.study["q"].isna().all():
            needs.append(f"A test of the study as a whole needs {study.FEWEST_GROUPS} groups.")
        cautions.append(
            f"Chance comes from shifted time{share}, so responding to the same task or film would "
            f"count as synchrony too. {' '.join(needs)}"
        )
    return cautions
