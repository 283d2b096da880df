"""Which overlay videos a run writes, and under what names."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from kinesics.core.options import Options
from kinesics.core.work import Workers
from kinesics.pipeline.casting import Footage
from kinesics.pipeline.folder import safe_stems
from kinesics.pipeline.inputs import distinct_stems
from kinesics.pipeline.reading import Read


def overlays(read: Read, options: Options, workers: Workers) -> Callable[[Path], None] | None:
    """A function that writes them into `overlays/` of a folder, if they were asked for."""
    if not (options.overlay and read.footage):
        return None
    from kinesics.sound.clocks import Clock
    from kinesics.tracking.overlay import write_overlay

    cameras = Counter(video.recording for video in read.footage)
    names = [
        video.recording if cameras[video.recording] == 1 else f"{video.recording}-{stem}"
        for video, stem in zip(
            read.footage, distinct_stems([v.file for v in read.footage]), strict=True
        )
    ]

    def write_all(folder: Path) -> None:
        def write(task: tuple[Footage, str]) -> None:
            (name, file, offset_s, drift, people), stem = task
            target, named_once = folder / "overlays" / f"{stem}.mp4", list(dict.fromkeys(people))
            write_overlay(
                file,
                target,
                read.recordings[name],
                named_once,
                Clock(offset_s, drift).of,
                workers.progress,
            )

        (folder / "overlays").mkdir()
        stems = safe_stems(names)
        workers.map(
            "Overlays", write, list(zip(read.footage, map(stems.__getitem__, names), strict=True))
        )

    return write_all
