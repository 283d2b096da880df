"""Short names for array types, and the mean of an array with gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Pixels = NDArray[np.uint8]


def mean_of(values: Floats, axis: int | None = None) -> Floats:
    """The mean of what is not NaN, and quietly NaN if nothing is."""
    there = values == values
    counts = there.sum(axis)
    return np.where(there, values, 0).sum(axis) / np.where(counts, counts, np.nan)
