"""Results on disk: describing a run, saving it, and opening it again."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from kinesics.core.errors import InputError
from kinesics.core.figures import figures_in
from kinesics.core.memory import Memory
from kinesics.core.options import Options
from kinesics.core.recording import Recording
from kinesics.core.results import Results
from kinesics.core.version import __version__
from kinesics.formats.run import FORMAT_VERSION, RUN_FILE, read_run, write_run
from kinesics.formats.tidy import read_tidy, write_tidy
from kinesics.formats.tracks import read_tracks, write_tracks
from kinesics.pipeline.folder import check_writable, files_in, publish, safe_stems, staging
from kinesics.pipeline.hashes import sha256_of, size_of
from kinesics.pipeline.inputs import AnyPath, Study
from kinesics.pipeline.quality import Facts

MEMORY = ".cache/results"
_HELD_BYTES = 200e6


class _Tracks(Mapping[str, Recording]):
    """A folder's recordings, each opened when it is asked for.

    Unless they are large, the files' bytes are held, so that the folder may change or go.
    """

    def __init__(self, folder: Path, files: Mapping[str, str]) -> None:
        self._paths = {name: folder.absolute() / file for name, file in files.items()}
        is_small = sum(path.stat().st_size for path in self._paths.values()) <= _HELD_BYTES
        self._held = {name: path.read_bytes() for name, path in self._paths.items() if is_small}
        self._last: dict[str, Recording] = {}

    def __getitem__(self, name: str) -> Recording:
        if name not in (last := self._last):
            last = self._last = {name: read_tracks(self._paths[name], self._held.get(name))}
        return last[name]

    def __contains__(self, name: object) -> bool:
        return name in self._paths

    def __iter__(self) -> Iterator[str]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


def load(folder: AnyPath) -> Results:
    """Open the results that any command stored in `folder`."""
    path = Path(folder)
    run = read_run(path)
    files = [Path(name) for name in run["files"] if name.startswith("tables/")]
    try:
        words = read_tidy(path / "tables/dictionary.csv", ["table", "column"]).query(
            "type == 'text'"
        )
        tables = {
            f.stem: read_tidy(path / f, words["column"][words["table"] == f.stem]) for f in files
        }
        figures = partial(figures_in, path.absolute() / "report.html")
        return Results(_Tracks(path, run["tracks"]), tables, run, path, None, figures)
    except OSError as error:
        raise InputError(
            f"{error.filename or path}: is missing. Restore it, or run again."
        ) from None


def earlier_run(folder: Path) -> dict[str, Any] | None:
    """Check that results can go into `folder`, and return the record of those already there."""
    check_writable(folder)
    return read_run(folder) if (folder / RUN_FILE).exists() else None


def unchanged(folder: Path | None, memory: Memory | None, key: bytes) -> Results | None:
    """The folder's results, if they were saved with this `key` and are still as they were."""
    if folder and memory and isinstance(files := memory.get(key), dict):
        return load(folder) if files == _state(folder, list(files)) else None
    return None


def describe_run(
    command: str,
    study: Study,
    facts: Sequence[Facts],
    options: Options,
    failures: Mapping[str, str],
) -> dict[str, Any]:
    """The part of run.json that is known once the inputs have been read."""
    inputs = {path.as_posix(): sha256_of(path) for path in study.described_by}
    return {
        "format_version": FORMAT_VERSION,
        "package_version": __version__,
        "command": command,
        "seed": options.seed,
        "settings": options.model_dump(mode="json", exclude={"jobs", "overlay", "scheduler"}),
        "inputs": inputs | {name: sha256 for each in facts for name, sha256 in each.hashes.items()},
        "footage": {each.name: list(map(asdict, each.footage)) for each in facts if each.footage},
        "failures": dict(failures),
        "findings": [],
    }


def save(
    results: Results,
    tracks: Mapping[str, Recording | Path],
    folder: Path,
    report: str | None = None,
    add_files: Callable[[Path], None] | None = None,
    memory: Memory | None = None,
    key: bytes | None = None,
) -> Results:
    """Store the results, and return them with their place.

    Earlier results in the folder are replaced if these hold all that they did, and else moved
    to `earlier/`. `add_files` writes further files into the folder that it is given.
    """
    earlier = earlier_run(folder)
    files = {name: f"tracks/{stem}.parquet" for name, stem in safe_stems(tracks).items()}
    with staging(folder) as stage:
        for subfolder in ("tracks", "tables"):
            (stage / subfolder).mkdir()
        for name, own in tracks.items():
            if isinstance(own, Path):
                shutil.copyfile(own, stage / files[name])
            else:
                write_tracks(own, stage / files[name])
        for name, table in results.tables.items():
            write_tidy(table, stage / "tables" / f"{name}.csv")
        if report:
            (stage / "report.html").write_text(report, encoding="utf-8", errors="replace")
        if add_files:
            add_files(stage)
        run = {
            **results.run,
            "tracks": files,
            "files": [*files_in(stage), *[MEMORY] * bool(memory), RUN_FILE],
        }
        write_run(run, stage)
        if memory:
            if key and not results.failures:  # What failed may only have been out of reach.
                memory.put(key, _state(stage, files_in(stage)))
            (stage / MEMORY).parent.mkdir()
            memory.keep(stage / MEMORY)
        keep = earlier is not None and not _covers(run, earlier)
        moved = publish(stage, folder, earlier["files"] if earlier else [], keep=keep)
    return replace(
        results,
        recordings=_Tracks(folder, files),
        run=run,
        earlier=moved,
        _figures=partial(figures_in, report or ""),
    )


def _state(folder: Path, names: Sequence[str]) -> dict[str, object]:
    """The hash of each file that people might edit, and the size of the others."""
    paths = {name: folder / name for name in names}
    return {
        n: sha256_of(p) if p.suffix in (".csv", ".html", ".json") and p.is_file() else size_of(p)
        for n, p in paths.items()
    }


def _covers(run: Mapping[str, Any], earlier: Mapping[str, Any]) -> bool:
    """Whether a run has the same settings as an earlier one, and all its inputs and outputs."""
    return (
        run["settings"] == earlier.get("settings")
        and bool(earlier["inputs"])
        and set(earlier["inputs"].values()) <= set(run["inputs"].values())
        and set(earlier["files"]) <= set(run["files"])
    )
