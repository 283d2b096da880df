"""Who leads whom: a calibrated default, and Granger's tests for comparison."""

from kinesics.leadership.analysis import Leadership, find_leaders
from kinesics.leadership.default import who_leads
from kinesics.leadership.roles import by_role

__all__ = ["Leadership", "by_role", "find_leaders", "who_leads"]
