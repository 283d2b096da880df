"""How every command with a report begins and ends."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.recording import Recording
from kinesics.core.results import Results
from kinesics.core.work import Workers, attempt
from kinesics.pipeline import store
from kinesics.pipeline.dictionary import with_dictionary
from kinesics.pipeline.inputs import AnyPath, Study
from kinesics.pipeline.quality import clocks_table, quality_table
from kinesics.pipeline.reading import Read, read_recordings, require_any
from kinesics.report import findings, render_report

_Found = TypeVar("_Found")


class Input(NamedTuple):
    """What went in: the recordings to store, those that failed, and the tables about all."""

    study: Study
    recordings: Mapping[str, Recording]
    failures: Mapping[str, str]
    tables: Mapping[str, pd.DataFrame]

    @classmethod
    def of(cls, study: Study, read: Read) -> "Input":
        clocks = clocks_table([plan for plan in read.plans if plan.name in read.recordings])
        tables = {"quality": quality_table(read.recordings, read.failures), "clocks": clocks}
        return cls(study, read.recordings, read.failures, tables)


def read_for(study: Study, out: AnyPath | None, options: Options, workers: Workers) -> Read:
    """Read the study, once it is clear that the results will have somewhere to go."""
    read = read_recordings(study, options, workers, _progress_folder(out, options))
    require_any(len(read.recordings), read.failures)
    return read


def describe_each(
    study: Study,
    out: AnyPath | None,
    options: Options,
    workers: Workers,
    describe: Callable[[Recording, Options], _Found],
) -> tuple[list[_Found], Input]:
    """Read the recordings a few at a time, and keep only what `describe` makes of them."""
    folder, names = _progress_folder(out, options), study.names
    found, failures, tables = [], dict[str, str](), []
    for start in range(0, len(names), workers.jobs):
        part = study.only(names[start : start + workers.jobs])
        read = read_recordings(part, options, workers, folder)
        each = workers.map(
            "Features", lambda r: attempt(describe, r, options), [*read.recordings.values()]
        )
        for name, own in zip(list(read.recordings), each, strict=True):
            if isinstance(own, str):
                read.failures[name] = own
                del read.recordings[name]
            else:
                found.append(own)
        failures |= read.failures
        tables.append(Input.of(part, read).tables)
        workers.progress("All recordings", min((start + workers.jobs) / len(names), 1))
    require_any(len(found), failures)
    whole = {
        n: pd.concat([own[n] for own in tables if len(own[n])] or [tables[0][n]], ignore_index=True)
        for n in tables[0]
    }
    return found, Input(study, {}, failures, whole)


def _progress_folder(out: AnyPath | None, options: Options) -> Path | None:
    if out is None:
        if options.overlay:
            raise InputError("An overlay is a file. Give `out`, the folder to write it to.")
        return None
    store.earlier_run(Path(out))
    return Path(out) / store.UNFINISHED


def finish(
    command: str,
    given: Input,
    found: Mapping[str, Any],
    options: Options,
    out: AnyPath | None,
    add_files: Callable[[Path], None] | None = None,
) -> Results:
    """Gather what was `found`, by the name of its section of the report, and store it in `out`."""
    tables = {
        name: table for each in (given, *found.values()) for name, table in each.tables.items()
    }
    run = store.describe_run(command, given.study, options, given.failures)
    if "synchrony" in found:
        run["synchrony_used"] = found["synchrony"].used.model_dump(mode="json")
    run["findings"] = [finding.text for finding in findings(found, options)]
    results = Results(given.recordings, with_dictionary(tables), run)
    if out is None:
        return results
    return store.save(results, Path(out), render_report(results, found, options), add_files)
