"""One run's hold on its output folder, with the work that outlasts an interruption."""

import contextlib
import shutil
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kinesics.core.errors import InputError, KinesicsError, OutputError, is_out_of_space
from kinesics.core.memory import Memory
from kinesics.core.options import Options
from kinesics.core.work import Progress, Workers
from kinesics.pipeline import spreading, store
from kinesics.pipeline.folder import explained, locked
from kinesics.pipeline.inputs import AnyPath
from kinesics.pipeline.shelf import let_go
from kinesics.pipeline.videos import Keeping

UNFINISHED = ".unfinished"
_VIDEOS = ".cache/videos"
CLIPS = "clips"
"""The part of it that shows faces, and so does not outlast bad input."""
_WORTH_KEEPING_S = 20.0


@dataclass(frozen=True)
class Workspace:
    """Without an `out`, there is no `unfinished` folder either, and nothing is remembered."""

    workers: Workers
    out: Path | None = None
    keeping: Keeping | None = None

    @property
    def unfinished(self) -> Path | None:
        return self.out and self.out / UNFINISHED


@contextlib.contextmanager
def workspace(
    out: AnyPath | None, options: Options, progress: Progress, *, remembers: bool = False
) -> Iterator[Workspace]:
    """Unfinished work stays for the next run, unless this one ends well or fails early."""
    workers = Workers(options.jobs, progress)
    keeping = None
    with contextlib.ExitStack() as stack:
        if out is None and options.overlay:
            raise InputError("An overlay is a file. Give `out`, the folder to write it to.")
        if out is not None:
            store.earlier_run(folder := Path(out))
            stack.enter_context(locked(folder))
            stack.enter_context(_unfinished(folder / UNFINISHED))
            stack.callback(let_go)
            keeping = Keeping(folder / UNFINISHED, folder / (_VIDEOS if remembers else UNFINISHED))
            if remembers:
                with explained(folder):
                    workers.memory = Memory(folder / store.MEMORY, folder / UNFINISHED / "memory")
                stack.callback(workers.memory.close)
        if options.scheduler and remembers:
            workers.elsewhere = stack.enter_context(spreading.cluster(options.scheduler))
        try:
            yield Workspace(workers, None if out is None else Path(out), keeping)
        except OSError as error:
            if out is None or not is_out_of_space(error):
                raise
            raise OutputError(
                f"{out}: cannot be written ({error.strerror}). Free some space; the same command "
                "then goes on from here."
            ) from None


@contextlib.contextmanager
def _unfinished(folder: Path) -> Iterator[None]:
    is_new, start = not folder.exists(), time.monotonic()
    with explained(folder.parent):
        folder.mkdir(exist_ok=True)
    try:
        yield
    except KinesicsError as error:
        if isinstance(error, InputError):
            shutil.rmtree(folder / CLIPS, ignore_errors=True)
        if is_new and time.monotonic() - start < _WORTH_KEEPING_S:
            shutil.rmtree(folder, ignore_errors=True)
        raise
    shutil.rmtree(folder, ignore_errors=True)
