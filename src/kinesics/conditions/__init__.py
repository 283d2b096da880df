"""Comparisons of any outcome between conditions and between roles."""

from kinesics.conditions.comparison import Conditions, compare, compare_conditions

__all__ = ["Conditions", "compare", "compare_conditions"]
