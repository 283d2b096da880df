"""Writing into an output folder, so that a failure changes nothing and no earlier work is lost."""

import contextlib
import itertools
import re
import shutil
import tempfile
import unicodedata
import zlib
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from pathlib import Path

import filelock

from kinesics.core.errors import OutputError
from kinesics.formats.run import RUN_FILE

_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_LONGEST_STEM = 60


def safe_stems(names: Iterable[str]) -> dict[str, str]:
    """A file stem for each name that is valid, and distinct, on every file system."""
    stems: dict[str, str] = {}
    taken = set()
    for name in names:
        stem = re.sub(r"[^\w .,()+=@&#-]", "_", unicodedata.normalize("NFC", name))
        stem = stem[:_LONGEST_STEM].strip(". ")
        if not stem or _RESERVED_ON_WINDOWS.fullmatch(stem):
            stem = f"_{stem}"
        if stem != name or stem.casefold() in taken:
            stem += f"-{zlib.crc32(name.encode(errors='replace')):08x}"
        stems[name] = stem
        taken.add(stem.casefold())
    return stems


def check_writable(folder: Path) -> None:
    """Fail now, and not after hours of work, if `folder` cannot be written."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise OutputError(f"{nearest}: is a file. Name a folder for the results.")
    with explained(folder), tempfile.TemporaryFile(dir=nearest):
        pass


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty folder inside `folder`, to write into before `publish`."""
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        stage = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder))
        try:
            yield stage
        finally:
            shutil.rmtree(stage, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system lets go if this process dies."""
    is_new, lock = not folder.exists(), filelock.FileLock(folder / ".lock", blocking=False)
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise OutputError(
                f"{folder}: another run is writing there. Wait for it, or choose another folder."
            ) from None
    try:
        for abandoned in folder.glob(".writing-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        yield
    finally:
        with contextlib.suppress(OSError):  # Windows removes it on release, and not before.
            (folder / ".lock").unlink()
        lock.release()
        with contextlib.suppress(OSError):
            if is_new:
                folder.rmdir()  # Only if it is empty.


def files_in(stage: Path) -> list[str]:
    """Paths relative to `stage`, with the run file last."""
    names = (path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
    return sorted(names, key=lambda name: (name == RUN_FILE, name))


def publish(stage: Path, folder: Path, earlier: Collection[str], *, keep: bool) -> Path | None:
    """Move the staged files into `folder`, in place of the `earlier` ones. All, or none.

    What they displace goes to a new folder under `earlier/`, which is returned. It is deleted
    instead if `keep` is false and all of it is among the `earlier` files.
    """
    new = files_in(stage)
    displaced = [name for name in dict.fromkeys([*earlier, *new]) if (folder / name).is_file()]
    stamp = datetime.now().strftime("%Y-%m-%d_%H%M%S")
    places = (folder / "earlier" / (stamp + f"-{n}" * bool(n)) for n in itertools.count())
    attic = next(place for place in places if not place.exists())
    moves = [(folder / name, attic / name) for name in displaced]
    moves += [(stage / name, folder / name) for name in new]
    done = []
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        _remove(attic)
        raise
    if displaced and (keep or not set(displaced) <= set(earlier)):
        return attic
    _remove(attic)
    return None


def _remove(attic: Path) -> None:
    shutil.rmtree(attic, ignore_errors=True)
    with contextlib.suppress(OSError):
        attic.parent.rmdir()  # Only if it is empty.


@contextlib.contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{folder}: cannot be written ({error.strerror or error}). Close any of its files that "
            "are open in another program, free some space, or choose another folder."
        ) from None
