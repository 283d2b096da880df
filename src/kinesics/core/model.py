"""`Model`: what training leaves for prediction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class Model:
    """Settings in `about`, and numbers in `arrays`, whose names are paths such as "0/weights".

    It holds no code and no objects of other libraries, so it is safe to open and does not age.
    """

    task: str
    about: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]

    def under(self, prefix: str) -> dict[str, np.ndarray]:
        """The arrays below one path, by the rest of their names."""
        start = prefix + "/"
        return {k.removeprefix(start): v for k, v in self.arrays.items() if k.startswith(start)}


def prefixed(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The inverse of `Model.under`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}
