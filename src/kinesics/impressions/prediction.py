"""Applying a trained model of impressions."""

import importlib
from collections.abc import Sequence
from functools import cache

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.errors import InputError
from kinesics.core.model import Model
from kinesics.core.options import Options
from kinesics.core.tables import tidy
from kinesics.core.work import Workers
from kinesics.impressions.component import Component
from kinesics.impressions.evaluation import Fusion
from kinesics.impressions.features import FeatureClass, feature_class, pair_table
from kinesics.impressions.game import Game
from kinesics.learning.devices import require_torch, torch_threads
from kinesics.learning.task import Learned

_COLUMNS = "recording source target outcome prediction negative note".split()


def predict(model: Model, games: Sequence[Game], options: Options, workers: Workers) -> Learned:
    """The probability that each person rates each other negatively."""
    about, pairs, rows = model.about, pair_table(games), []
    used = {name for own in about["outcomes"] for name in own["components"]}
    lacking = {game.name: _lacking(game, used, about["network"]["inputs"]) for game in games}
    if all(lacking.values()):
        raise InputError(f"Recording {games[0].name!r}: {lacking[games[0].name]}")
    usable = [game for game in games if not lacking[game.name]]
    notes = pairs["recording"].map(lacking)

    @cache
    def features(name: str) -> FeatureClass:
        return feature_class(name, about["contents"][name], usable)

    @cache
    def networks(name: str, count: int) -> Floats:
        require_torch("This model's network")
        network = importlib.import_module("kinesics.impressions.network_training").Network
        stored = (model.under(f"{name.replace(':', '-')}/{number}") for number in range(count))
        each = [network(name.partition(":")[2], about["network"]["inputs"], own) for own in stored]
        with torch_threads(1):
            return np.mean(workers.map("Network", lambda own: own(usable)[0], each), axis=0)

    for question, own in enumerate(about["outcomes"]):
        chances = {}
        for place, (name, (classifier, kind)) in enumerate(own["components"].items()):
            if classifier == "network":
                chances[name] = networks(name, kind)[:, question]
            else:
                arrays = model.under(f"{question}/{place}")
                chances[name] = Component.stored(classifier, kind, arrays)(
                    features(name).matrix(arrays["bins"])
                )
        fusion = Fusion(
            list(chances), **model.under(f"{question}/fusion"), threshold=own["threshold"]
        )
        found = np.full(len(pairs), np.nan)
        found[notes == ""] = fusion(chances)
        doubt = "" if own["has_skill"] else "In training this model did not beat chance."
        columns = {
            "prediction": found,
            "negative": found >= fusion.threshold,
            "note": notes.replace("", doubt),
        }
        rows += pairs.assign(outcome=own["outcome"], **columns).to_dict("records")
    return Learned(model, {"predictions": tidy(rows, _COLUMNS)})


def _lacking(game: Game, components: set[str], inputs: Sequence[str]) -> str:
    """Why the model cannot be used on a game, or "" if it can."""
    for kind, _, relation in (name.partition(":") for name in sorted(components)):
        if relation and relation not in game.edges:
            return (
                f"The model needs {relation}, from looks and speech. Give seats and sound, or "
                "annotations."
            )
        if kind == "imbalance" and relation not in game.imbalances:
            return (
                "The model uses sign imbalance, which needs three people. Train it on pairs to "
                "use it on pairs."
            )
        if kind == "network" and (missing := [name for name in inputs if name not in game.nodes]):
            return (
                f"The model's network starts from {missing[0]}. Give the same kind of input as in "
                "training."
            )
    return ""
