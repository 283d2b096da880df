"""Peak picking, after Boker, Rotondo, Xu and King (2002)."""

import numpy as np

from kinesics.core.arrays import Floats, mean_of
from kinesics.synchrony.measures.measure import Details, Estimate, Output, fisher_z
from kinesics.synchrony.measures.wcc import WindowedCrossCorrelation


class PeakPicking(WindowedCrossCorrelation):
    """The mean Fisher z of each window's peak nearest to lag zero.

    A peak is a lag from which the correlation falls for `peak_span_s` on both sides.
    """

    name = "peaks"
    nothing = "No window's correlation has a peak within the lags."

    def outputs(self, people: int) -> list[Output]:
        return [Output(self.name, signed=True)]

    def __call__(self, *signals: Floats) -> Estimate:
        z, _ = self._peaks(*signals)
        return Estimate([float(mean_of(z))], self.seconds(int(np.sum(z == z))))

    def details(self, *signals: Floats) -> Details:
        z, lags = self._peaks(*signals)
        windows = self.spans(signals[0].size) | {"value": z, "lag_s": lags}
        return Details({"lag_s": [float(mean_of(lags))]}, windows)

    def _peaks(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        r, span = self.correlations(a, b), self._frames(self.options.peak_span_s)
        if span > self.max_lag:
            return np.full(len(r), np.nan), np.full(len(r), np.nan)
        climbed = np.zeros(r.shape, np.int32)
        np.cumsum(np.sign(np.nan_to_num(np.diff(r))), axis=1, dtype=np.int32, out=climbed[:, 1:])
        steady = climbed[:, span:] - climbed[:, :-span]
        is_peak = (steady[:, :-span] == span) & (steady[:, span:] == -span)
        heights, lags = r[:, span:-span], self.lags_s[span:-span]
        nearest = np.where(is_peak, np.abs(lags) - heights * 1e-4, np.inf).argmin(axis=1)
        found = np.where(is_peak.any(axis=1), 0, np.nan)
        return found + fisher_z(heights[np.arange(len(r)), nearest]), found + lags[nearest]
