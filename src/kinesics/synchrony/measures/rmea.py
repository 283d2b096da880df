"""rMEA's other summaries of the windowed cross-correlation."""

import numpy as np

from kinesics.core.arrays import Floats, mean_of
from kinesics.synchrony.measures.measure import Details, Estimate, Output, fisher_z
from kinesics.synchrony.measures.wcc import WindowedCrossCorrelation


class LagSummaries(WindowedCrossCorrelation):
    """The mean absolute Fisher z at lag zero, with each person first, and at the best lag."""

    name = "rmea"

    def outputs(self, people: int) -> list[Output]:
        leads = [Output("wcc_lead", (0, 1)), Output("wcc_lead", (1, 0))]
        return [Output("wcc_zero"), *leads, Output("wcc_best")]

    def __call__(self, *signals: Floats) -> Estimate:
        z, zero = fisher_z(np.abs(self.correlations(*signals))), self.max_lag
        sides = mean_of(z[:, zero + 1 :]), mean_of(z[:, :zero])
        profile = mean_of(z, axis=0)
        values = np.array([profile[zero], *sides, np.fmax.reduce(profile)])
        return Estimate(values, self.seconds(np.count_nonzero(z == z) / z.shape[1]))

    def details(self, *signals: Floats) -> Details:
        z, zero = fisher_z(np.abs(self.correlations(*signals))), self.max_lag
        parts = {"value": z, "lag_zero": z[:, zero : zero + 1]}
        parts |= {"a_first": z[:, zero + 1 :], "b_first": z[:, :zero]}
        parts |= {"a_first_0": z[:, zero:], "b_first_0": z[:, : zero + 1]}
        windows = {name: mean_of(part, axis=1) for name, part in parts.items()}
        best = self.lags_s[np.nan_to_num(z).argmax(axis=1)]
        windows["lag_s"] = np.where(np.isnan(windows["value"]), np.nan, best)
        overall = self.lags_s[np.nan_to_num(mean_of(z, axis=0)).argmax()]
        return Details({"lag_s": [np.nan] * 3 + [overall]}, self.spans(signals[0].size) | windows)
