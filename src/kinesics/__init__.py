"""Nonverbal synchrony from video or face-tracker files, always beside its chance level.

>>> import kinesics
>>> results = kinesics.analyze("study.csv", "out")  # doctest: +SKIP
>>> results.tables["synchrony"]  # doctest: +SKIP
"""

import importlib
from typing import TYPE_CHECKING, Any

from kinesics.core.errors import InputError, KinesicsError, ModelError, OutputError
from kinesics.core.version import __version__

if TYPE_CHECKING:
    from kinesics.core.options import Options
    from kinesics.core.recording import Recording
    from kinesics.core.results import Results
    from kinesics.pipeline.commands import analyze, demo, extract, models, simulate
    from kinesics.pipeline.drafting import init
    from kinesics.pipeline.exporting import export
    from kinesics.pipeline.store import load
    from kinesics.pipeline.training import agreement, explain, predict, preview, train

# Imported on first use, so that `kinesics --help` does not wait for NumPy.
_HOMES = {
    "Options": "core.options",
    "Recording": "core.recording",
    "Results": "core.results",
    "load": "pipeline.store",
    "init": "pipeline.drafting",
    "export": "pipeline.exporting",
    **dict.fromkeys(["analyze", "demo", "extract", "models", "simulate"], "pipeline.commands"),
    **dict.fromkeys(["agreement", "explain", "predict", "preview", "train"], "pipeline.training"),
}
__all__ = [
    "InputError",
    "KinesicsError",
    "ModelError",
    "Options",
    "OutputError",
    "Recording",
    "Results",
    "__version__",
    "agreement",
    "analyze",
    "demo",
    "explain",
    "export",
    "extract",
    "init",
    "load",
    "models",
    "predict",
    "preview",
    "simulate",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kinesics' has no attribute {name!r}")
    return getattr(importlib.import_module(f"kinesics.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
