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

    def __post_init__(self) -> None:
        for name in ("level", "z", "p", "log_level"):  # NumPy's numbers are slow to store and send.
            object.__setattr__(self, name, float(getattr(self, name)))
