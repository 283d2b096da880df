"""How every command with a report begins and ends."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kinesics.core.errors import InputError
from kinesics.core.options import Options
from kinesics.core.results import Results
from kinesics.core.work import Workers
from kinesics.pipeline import store
from kinesics.pipeline.dictionary import with_dictionary
from kinesics.pipeline.inputs import AnyPath, Study
from kinesics.pipeline.quality import clocks_table, quality_table
from kinesics.pipeline.reading import Read, read_recordings
from kinesics.report import findings, render_report


def read_for(study: Study, out: AnyPath | None, options: Options, workers: Workers) -> Read:
    """Read the study, once it is clear that the results will have somewhere to go."""
    if out is None:
        if options.overlay:
            raise InputError("An overlay is a file. Give `out`, the folder to write it to.")
        return read_recordings(study, options, workers)
    store.earlier_run(Path(out))
    return read_recordings(study, options, workers, Path(out) / store.UNFINISHED)


def finish(
    command: str,
    study: Study,
    read: Read,
    found: Mapping[str, Any],
    options: Options,
    out: AnyPath | None,
    add_files: Callable[[Path], None] | None = None,
) -> Results:
    """Gather what was `found`, by the name of its section of the report, and store it in `out`."""
    tables = {name: table for each in found.values() for name, table in each.tables.items()}
    if read.recordings:
        clocks = clocks_table([plan for plan in read.plans if plan.name in read.recordings])
        tables = {
            "quality": quality_table(read.recordings, read.failures),
            "clocks": clocks,
        } | tables
    run = store.describe_run(command, study, options, read.failures)
    if "synchrony" in found:
        run["synchrony_used"] = found["synchrony"].used.model_dump(mode="json")
    run["findings"] = [finding.text for finding in findings(found, options)]
    results = Results(read.recordings, with_dictionary(tables), run)
    if out is None:
        return results
    return store.save(results, Path(out), render_report(results, found, options), add_files)
