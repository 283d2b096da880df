"""The largest inputs that kinesics accepts."""

from kinesics.core.errors import InputError

MAX_HOURS = 12
MAX_PEOPLE = 32
MAX_RATE = 1000
MAX_COLUMNS = 10_000
MAX_FRAME_SIDES = (4320, 8192)  # 8K, short side first


def check_duration(where: object, seconds: float) -> None:
    """Refuse a recording, or one of its files, that spans more than the limit."""
    if seconds > MAX_HOURS * 3600:
        raise InputError(
            f"{where}: spans {seconds / 3600:,.1f} hours, and the limit is {MAX_HOURS}. "
            "Check that its times are in seconds and its rate is right, or split it."
        )


def check_columns(where: object, count: int) -> None:
    """Refuse a table that is wider than the limit."""
    if count > MAX_COLUMNS:
        raise InputError(
            f"{where}: has {count:,} columns or more, and the limit is {MAX_COLUMNS:,}. Time must "
            "run down the rows; keep the columns you need."
        )


def check_people(where: object, count: int) -> None:
    """Refuse more people than one recording may hold."""
    if count > MAX_PEOPLE:
        raise InputError(
            f"{where}: holds {count} people, and the limit is {MAX_PEOPLE} a recording. "
            "Use a study.csv to say who belongs to which recording."
        )


def check_rate(where: object, rate: float) -> None:
    """Refuse a rate above the limit, allowing for rounding in the times that gave it."""
    if not 0 < rate <= MAX_RATE * 1.001:
        raise InputError(
            f"{where}: its rate is {rate:,.6g} Hz, and must be above 0 and at most {MAX_RATE:,}. "
            "Check that its times are in seconds, or downsample it."
        )
