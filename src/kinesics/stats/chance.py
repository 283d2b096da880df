"""`Chance`: how one value compares with the same measure where no interaction is possible."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Chance:
    """The chance `level`, and the value's `z` and one-sided `p` among `draws` chance values."""

    kind: Literal["strangers", "shifts"]
    level: float
    z: float
    p: float
    draws: int
