"""Ratings of a pair, a person or a recording, learned from synchrony.

After "Understanding the Dynamics of Group Formation", but tested on unseen groups and against
always guessing the mean.
"""

from kinesics.ratings.features import describe
from kinesics.ratings.training import LAYOUTS, contributions, predict, rater_agreement, train

__all__ = ["LAYOUTS", "contributions", "describe", "predict", "rater_agreement", "train"]
