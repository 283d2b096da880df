"""Simulated studies with a planted truth."""

from kinesics.simulation.design import Design, Kind
from kinesics.simulation.dyads import simulate_dyads

__all__ = ["Design", "Kind", "simulate_dyads"]
