"""Who will rate whom negatively, from a group's recording.

After "DIPS: A Dyadic Impression Prediction System for Group Interaction Videos", with every choice
made inside the training folds.
"""

from kinesics.impressions.game import describe
from kinesics.impressions.prediction import contributions, predict
from kinesics.impressions.training import train

LAYOUTS = (("source", "target"),)

__all__ = ["LAYOUTS", "contributions", "describe", "predict", "train"]
