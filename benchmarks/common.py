"""What the benchmarks share: the real data, timing, and printing Markdown tables."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import psutil

DATA = Path(os.environ.get("KINESICS_DATA", Path(__file__).parents[2] / "shared" / "data"))
missed: list[str] = []


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def kinesics_command(*arguments: object) -> Cost:
    """What the whole command costs. Memory is that of all its processes together. Needs Linux."""
    start, peak, before = time.perf_counter(), 0, os.times()
    command = [sys.executable, "-m", "kinesics", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
        for turn in itertools.count():
            if process.poll() is not None:
                break
            with contextlib.suppress(psutil.Error):
                if turn % 20 == 0:
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4]), peak / 2**20)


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
