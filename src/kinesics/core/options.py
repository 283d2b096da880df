"""Every setting, with its default. The command, the config file and Python all end up here."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from kinesics.core import limits
from kinesics.core.errors import InputError


def _split_commas(names: object) -> object:
    if isinstance(names, str):
        return [name.strip() for name in names.split(",") if name.strip()]
    return names


def _interval(given: object) -> object:
    ends = _split_commas(given)
    if isinstance(ends, list | tuple) and (len(ends) != 2 or float(ends[0]) >= float(ends[1])):
        raise ValueError("Give a start and a later end in seconds, such as 0,5")
    return ends


_CommaSeparated = BeforeValidator(_split_commas)
Rate = Annotated[float, Field(gt=0, le=limits.MAX_RATE)]
ExpressionModel = Literal["default", "dbn"]
Seconds = Annotated[float, Field(ge=0, le=limits.MAX_HOURS * 3600)]


def explain(error: ValidationError) -> str:
    """Pydantic's first complaint as one sentence that names the setting and its value."""
    first = error.errors()[0]
    name = ".".join(part for part in first["loc"] if isinstance(part, str))
    if first["type"] == "extra_forbidden":
        return f"there is no setting {name!r}. Check its spelling against docs/settings.md."
    reason = first["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    if not name or isinstance(first["input"], dict):
        return f"{reason}."
    return f"{name} cannot be {first['input']!r}. {reason}."


class Settings(BaseModel):
    """Frozen settings that refuse unknown names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def checked(cls, values: Mapping[str, Any], where: object = "Settings") -> Self:
        """Build the settings, or raise `InputError`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(f"{where}: {explain(error)}") from None


class SynchronyOptions(Settings):
    """Windowed cross-correlation. The defaults are rMEA's conventions."""

    window_s: Annotated[Seconds, Field(gt=0)] = 30.0
    step_s: Annotated[Seconds, Field(ge=0.1)] = 10.0
    max_lag_s: Seconds = 5.0
    smooth_s: Seconds = 0.5
    chance: Literal["auto", "shifts"] = "auto"
    shifts: Annotated[int, Field(ge=100, le=10_000)] = 100

    @model_validator(mode="after")
    def _fits_the_window(self) -> Self:
        if self.max_lag_s > self.window_s or self.smooth_s >= self.window_s:
            raise ValueError("window_s must be at least max_lag_s, and longer than smooth_s")
        return self


class TimeScale(Settings):
    """One of the two time scales at which leadership is sought."""

    smooth_s: Annotated[Seconds, Field(gt=0)]
    window_s: Annotated[Seconds, Field(gt=0)]
    max_lag_s: Annotated[Seconds, Field(gt=0)]

    @model_validator(mode="after")
    def _fits_the_window(self) -> Self:
        if 2 * self.max_lag_s > self.window_s or 4 * self.smooth_s > self.window_s:
            raise ValueError("window_s must be at least twice max_lag_s and four times smooth_s")
        return self


class FastScale(TimeScale):
    smooth_s: Annotated[Seconds, Field(gt=0)] = 0.06
    window_s: Annotated[Seconds, Field(gt=0)] = 2.0
    max_lag_s: Annotated[Seconds, Field(gt=0)] = 0.48


class SlowScale(TimeScale):
    smooth_s: Annotated[Seconds, Field(gt=0)] = 0.5
    window_s: Annotated[Seconds, Field(gt=0)] = 6.0
    max_lag_s: Annotated[Seconds, Field(gt=0)] = 2.0


class GrangerOptions(Settings):
    """The paper's settings, turned from frames at 25 Hz into seconds."""

    max_order_s: Annotated[Seconds, Field(gt=0, le=10)] = 0.48
    min_interval_s: Annotated[Seconds, Field(gt=0)] = 3.0
    threshold: Annotated[float, Field(gt=0, lt=1)] = 0.8
    shifts_s: Annotated[tuple[Seconds, ...], Field(min_length=1)] = (0.0, 0.16, 0.32, 0.48)
    median_s: Seconds = 2.04
    smooth_s: Annotated[Seconds, Field(le=10)] = 0.04
    window_s: Annotated[Seconds, Field(gt=0, le=60)] = 2.0
    step_s: Annotated[Seconds, Field(gt=0)] = 0.08


LeadershipMethod = Literal[
    "default", "granger", "granger-intervals", "granger-conditional", "granger-windows"
]


class LeadershipOptions(Settings):
    """Who leads. Only `default` feeds the findings."""

    methods: Annotated[tuple[LeadershipMethod, ...], _CommaSeparated, Field(min_length=1)] = (
        "default",
        "granger",
        "granger-intervals",
        "granger-conditional",
    )
    fast: FastScale = FastScale()
    slow: SlowScale = SlowScale()
    granger: GrangerOptions = GrangerOptions()


Analysis = Literal["synchrony", "leadership", "conditions"]


class Options(Settings):
    """The settings of one run. docs/settings.md explains each."""

    only: Annotated[tuple[Analysis, ...], _CommaSeparated] = ()
    channels: Annotated[tuple[str, ...], _CommaSeparated] = ()
    rate: Rate | None = None
    people_in_columns: Annotated[str, Field(min_length=1)] | None = None
    people: Annotated[int, Field(ge=1, le=limits.MAX_PEOPLE)] | None = None
    neutral_s: Annotated[tuple[Seconds, Seconds], BeforeValidator(_interval)] | None = None
    expression_model: ExpressionModel = "default"
    overlay: bool = False
    min_confidence: Annotated[float, Field(ge=0, le=1)] = 0.75
    mix_trackers: bool = False
    jobs: Annotated[int, Field(ge=1)] | None = None
    seed: Annotated[int, Field(ge=0)] = 0
    synchrony: SynchronyOptions = SynchronyOptions()
    leadership: LeadershipOptions = LeadershipOptions()


Config = str | PathLike[str] | Mapping[str, Any] | Options | None


def resolve_options(config: Config = None, **arguments: Any) -> Options:
    """The defaults, overridden by `config`, overridden by the arguments that are not None."""
    if isinstance(config, str | PathLike):
        config = Options.checked(_read_toml(Path(config)), where=config)
    base = config.model_dump() if isinstance(config, Options) else config or {}
    return Options.checked({**base, **{k: v for k, v in arguments.items() if v is not None}})


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path of the config file.") from None
    except ValueError as error:
        raise InputError(
            f"{path}: is not TOML in UTF-8 ({error}). See docs/settings.md for an example."
        ) from None
