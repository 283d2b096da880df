"""Results on disk: describing a run, saving it, and opening it again."""

import hashlib
import shutil
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kinesics.core.errors import InputError, OutputError
from kinesics.core.options import Options
from kinesics.core.results import Results
from kinesics.core.version import __version__
from kinesics.formats.run import FORMAT_VERSION, RUN_FILE, read_run, write_run
from kinesics.formats.tidy import read_tidy, write_tidy
from kinesics.formats.tracks import read_tracks, write_tracks
from kinesics.pipeline.folder import check_writable, files_in, publish, safe_stems, staging
from kinesics.pipeline.inputs import AnyPath, Study

UNFINISHED = ".unfinished"
"""Where videos keep their progress until the results are stored."""


def load(folder: AnyPath) -> Results:
    """Open the results that `analyze`, `extract` or `demo` stored in `folder`."""
    path = Path(folder)
    run = read_run(path)
    tables = [Path(name) for name in run["files"] if name.startswith("tables/")]
    try:
        words = read_tidy(path / "tables/dictionary.csv", ["table", "column"]).query(
            "type == 'text'"
        )
        return Results(
            {name: read_tracks(path / file) for name, file in run["tracks"].items()},
            {
                t.stem: read_tidy(path / t, words["column"][words["table"] == t.stem])
                for t in tables
            },
            run,
            path,
        )
    except OSError as error:
        raise InputError(
            f"{error.filename or path}: is missing. Restore it, or run again."
        ) from None


def earlier_run(folder: Path) -> dict[str, Any] | None:
    """Check that results can go into `folder`, and return the record of those already there."""
    check_writable(folder)
    return read_run(folder) if (folder / RUN_FILE).exists() else None


def describe_run(
    command: str, study: Study, options: Options, failures: Mapping[str, str]
) -> dict[str, Any]:
    """The part of run.json that is known once the inputs have been read."""
    used = [row.file for plan in study.plans if plan.name not in failures for row in plan.rows]
    inputs = {}
    for path in dict.fromkeys([*study.described_by, *used]):
        inputs[path.as_posix()] = _sha256(path)
    return {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "command": command,
        "seed": options.seed,
        "settings": options.model_dump(mode="json", exclude={"jobs", "overlay"}),
        "inputs": inputs,
        "failures": dict(failures),
        "findings": [],
    }


def _sha256(path: Path) -> str:
    if path.is_dir():
        return hashlib.sha256("".join(map(_sha256, sorted(path.iterdir()))).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save(
    results: Results,
    folder: Path,
    report: str | None = None,
    add_files: Callable[[Path], None] | None = None,
) -> Results:
    """Store the results, and return them with their place.

    Earlier results in the folder are replaced if these hold all that they did, and else moved
    to `earlier/`. Nothing is written if a recording that they hold has now failed.
    `add_files` writes further files into the folder that it is given.
    """
    earlier = earlier_run(folder)
    for name, reason in results.failures.items():
        if earlier and name in earlier["tracks"]:
            raise OutputError(
                f"{reason} The results in {folder} include recording {name!r}, so they were left "
                "as they are. To go on without it, choose another folder."
            )
    tracks = {
        name: f"tracks/{stem}.parquet" for name, stem in safe_stems(results.recordings).items()
    }
    with staging(folder) as stage:
        for subfolder in ("tracks", "tables"):
            (stage / subfolder).mkdir()
        for name, file in tracks.items():
            write_tracks(results.recordings[name], stage / file)
        for name, table in results.tables.items():
            write_tidy(table, stage / "tables" / f"{name}.csv")
        if report:
            (stage / "report.html").write_text(report, encoding="utf-8", errors="replace")
        if add_files:
            add_files(stage)
        run = {**results.run, "tracks": tracks, "files": [*files_in(stage), RUN_FILE]}
        write_run(run, stage)
        keep = earlier is not None and not _covers(run, earlier)
        moved = publish(stage, folder, earlier["files"] if earlier else [], keep=keep)
    shutil.rmtree(folder / UNFINISHED, ignore_errors=True)
    return replace(results, run=run, folder=folder, earlier=moved)


def _covers(run: Mapping[str, Any], earlier: Mapping[str, Any]) -> bool:
    """Whether a run has the same settings as an earlier one, and all its inputs and outputs."""
    return (
        run["settings"] == earlier.get("settings")
        and bool(earlier["inputs"])
        and set(earlier["inputs"].values()) <= set(run["inputs"].values())
        and set(earlier["files"]) <= set(run["files"])
    )
