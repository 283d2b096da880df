"""What the benchmarks share: the real data, timing, and printing Markdown tables."""

import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("KINESICS_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def run(*command: object) -> Cost:
    """What a whole process costs. Needs Linux."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {command}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def kinesics_command(*arguments: object) -> Cost:
    return run(sys.executable, "-m", "kinesics", *arguments)


def best_ms(function: Callable[[], object]) -> float:
    """The best of five timings, after a call to warm up."""
    function()
    number, _ = timeit.Timer(function).autorange()
    return min(timeit.repeat(function, number=number, repeat=5)) / number * 1000


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
