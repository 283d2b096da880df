"""`Chance`: how one value compares with the same measure where no interaction is possible."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Chance:
    """The chance `level`, and the value's `z` and one-sided `p` among `draws` chance values.

    `log_level` is the level of the value's logarithm.
    """

    kind: str
    level: float
    z: float
    p: float
    draws: int
    log_level: float
