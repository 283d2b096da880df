"""The measures of synchrony, one to a module, by their names in the settings."""

from kinesics.synchrony.measures.buckets import Buckets
from kinesics.synchrony.measures.coherence import WaveletCoherence
from kinesics.synchrony.measures.dtw import TimeWarping
from kinesics.synchrony.measures.measure import Measure
from kinesics.synchrony.measures.mimicry import Mimicry
from kinesics.synchrony.measures.peaks import PeakPicking
from kinesics.synchrony.measures.phase import GroupPhase
from kinesics.synchrony.measures.recurrence import CrossRecurrence, GroupRecurrence
from kinesics.synchrony.measures.rmea import LagSummaries
from kinesics.synchrony.measures.susy import Susy
from kinesics.synchrony.measures.wcc import WindowedCrossCorrelation

_ALL: list[type[Measure]] = [
    WindowedCrossCorrelation,
    LagSummaries,
    Susy,
    PeakPicking,
    CrossRecurrence,
    TimeWarping,
    WaveletCoherence,
    Mimicry,
    Buckets,
    GroupPhase,
    GroupRecurrence,
]
MEASURES = {measure.name: measure for measure in _ALL}
