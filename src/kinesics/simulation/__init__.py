"""Simulated studies with a planted truth."""

from kinesics.simulation.dyads import Design, Kind, simulate_dyads

__all__ = ["Design", "Kind", "simulate_dyads"]
