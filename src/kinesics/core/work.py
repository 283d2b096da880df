"""Spreading work over the cores, and telling someone how far it has come."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import joblib

from kinesics.core.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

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


@dataclass(frozen=True)
class Workers:
    """`jobs` threads, or one a core. Kernels, decoders and networks all release the GIL."""

    jobs: int | None = None
    progress: Progress = no_progress

    def map(
        self, task: str, function: Callable[[_Item], _Result], items: Sequence[_Item]
    ) -> list[_Result]:
        """`function` of each item, in the items' order whatever the number of jobs."""
        jobs = min(self.jobs or joblib.cpu_count(), max(len(items), 1))
        parallel = joblib.Parallel(jobs, backend="threading", return_as="generator")
        results = []
        for result in parallel(joblib.delayed(function)(item) for item in items):
            results.append(result)
            self.progress(task, len(results) / len(items))
        return results
