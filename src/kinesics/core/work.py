"""Spreading work over the cores, and telling someone how far it has come."""

import threading
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import joblib
import threadpoolctl

from kinesics.core.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_per_thread = threading.local()

Progress = Callable[[str, float], None]
"""Called with the name of a task and the share of it that is done, from any thread."""


def no_progress(task: str, share: float) -> None:
    """The `Progress` that shows nothing."""


def attempt(function: Callable[..., _Result], *arguments: object) -> _Result | str:
    """The result, or the reason why bad input prevents one, so that other work can go on."""
    try:
        return function(*arguments)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"{error.filename}: {error.strerror}. Check the path and your access to it."


def for_this_thread(make: Callable[..., _Result], *arguments: Hashable) -> _Result:
    """`make(*arguments)`, which each thread keeps: for networks, which cannot be shared."""
    own: dict[Any, Any] = vars(_per_thread)
    if own.get(make, (None,))[0] != arguments:
        own[make] = arguments, make(*arguments)
    return own[make][1]


class Workers:
    """`jobs` threads, or one a core. Kernels, decoders and networks all release the GIL."""

    def __init__(self, jobs: int | None = None, progress: Progress = no_progress) -> None:
        self.jobs, self._progress = jobs or joblib.cpu_count(), progress
        self._stopped = threading.Event()
        self._limits: list[Any] = []

    def __enter__(self) -> None:
        """Matrices here are small, so BLAS's own threads would only spin, and vary the rounding."""
        self._limits.append(threadpoolctl.threadpool_limits(1, "blas"))

    def __exit__(self, *_: object) -> None:
        self._limits.pop().restore_original_limits()

    def progress(self, task: str, share: float) -> None:
        """The `Progress` for long work, which is also where it ends once the run has failed."""
        self.check()
        self._progress(task, share)

    def check(self) -> None:
        """End the calling task if the run has failed."""
        if self._stopped.is_set():
            raise CancelledError

    def map(
        self, task: str, function: Callable[[_Item], _Result], items: Sequence[_Item]
    ) -> list[_Result]:
        """`function` of each item, in the items' order whatever the number of jobs."""
        jobs = min(self.jobs, max(len(items), 1))
        idle = threading.Semaphore(jobs)

        def run(item: _Item) -> _Result | None:
            with idle:
                return None if self._stopped.is_set() else function(item)

        parallel, results = joblib.Parallel(jobs, backend="threading", return_as="generator"), []
        try:
            with self:
                for result in parallel(joblib.delayed(run)(item) for item in items):
                    results.append(result)
                    self.progress(task, len(results) / len(items))
        except BaseException:
            # Python aborts if it exits while a thread is inside a network, so wait for them all.
            self._stopped.set()
            for _ in range(jobs):
                idle.acquire()
            idle.release(jobs)
            raise
        return results
