"""Who moves in step with whom, and whether that is more than chance."""

from kinesics.synchrony.analysis import Synchrony, measure_synchrony
from kinesics.synchrony.measures.wcc import LagMap, WindowedCrossCorrelation

__all__ = ["LagMap", "Synchrony", "WindowedCrossCorrelation", "measure_synchrony"]
