"""What the benchmarks share: the real data, timing, and printing Markdown tables."""

import os
import subprocess
import sys
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("KINESICS_DATA", Path(__file__).parents[2] / "shared" / "data"))
missed: list[str] = []


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


# A process inherits its parent's peak memory, so a small one in between starts and measures it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def kinesics_command(*arguments: object) -> Cost:
    """What the whole command costs. Needs Linux."""
    command = [
        sys.executable,
        "-c",
        _MEASURE,
        sys.executable,
        "-m",
        "kinesics",
        *map(str, arguments),
    ]
    return Cost(*map(float, subprocess.check_output(command).split()))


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


def target(name: str, met: bool) -> str:
    """A cell that says whether a target was met. A script exits with 1 if any was `missed`."""
    if not met:
        missed.append(name)
    return f"{name}: {'met' if met else 'MISSED'}"
