"""Whose emotions spread, and whose speech moves others."""

from kinesics.influence.analysis import Influence, measure_influence
from kinesics.influence.labels import NONE, Seconds, by_second

__all__ = ["NONE", "Influence", "Seconds", "by_second", "measure_influence"]
