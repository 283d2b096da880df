"""The settings for training."""

from typing import Annotated, Literal

from pydantic import Field

from kinesics.core.options.base import Ascending, CommaSeparated, Settings
from kinesics.core.options.synchrony import MeasureName

Task = Literal["ratings"]
Scale = Annotated[tuple[float, float], Ascending]


class RatingsOptions(Settings):
    """`features` are measures of synchrony, and each person's own `activity`."""

    features: Annotated[
        tuple[MeasureName | Literal["activity"], ...], CommaSeparated, Field(min_length=1)
    ] = ("buckets", "wcc", "rmea", "activity")
    folds: Annotated[int, Field(ge=3, le=20)] = 5
    permutations: Annotated[int, Field(ge=19, le=9999)] = 199
    max_rsd: Annotated[float, Field(gt=0)] = 50.0
