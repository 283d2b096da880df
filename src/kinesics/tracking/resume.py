"""Keeping finished parts of a video on disk, so that an interrupted run goes on from there."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from kinesics.core.arrays import Pixels
from kinesics.core.version import __version__
from kinesics.tracking.bodies.follow import BodyPiece
from kinesics.tracking.part import Part
from kinesics.tracking.trail import Piece

_SAMPLE_BYTES = 1 << 20


class SavedParts:
    """The parts of one video at one set of `settings`, under `folder`.

    How people look is scrambled with a key that comes from the footage, so that these files tell
    nothing about it to anyone who does not have the video.
    """

    def __init__(self, folder: Path, video: Path, settings: object) -> None:
        with video.open("rb") as file:
            self._key = hashlib.sha256(file.read(_SAMPLE_BYTES)).digest()
        status = video.stat()
        state = repr((__version__, video.absolute(), status.st_size, status.st_mtime_ns, settings))
        self._folder = folder / hashlib.sha256(self._key + state.encode()).hexdigest()[:16]

    def save(self, number: int, part: Part) -> None:
        arrays: dict[str, Any] = {"times": part.times, "regions": part.regions}
        arrays["counts"] = np.array(
            [part.damaged, part.repeated, len(part.pieces), len(part.bodies)]
        )
        for index, body in enumerate(part.bodies):
            arrays[f"slots{index}"], arrays[f"body{index}"] = body
        for index, piece in enumerate(part.pieces):
            arrays[f"rows{index}"], arrays[f"afterwards{index}"] = piece.rows, piece.afterwards
            arrays[f"facts{index}"] = np.array([piece.first, piece.changed])
            arrays[f"looks{index}"] = self._scramble(piece.looks.view(np.uint8), number, index)
        self._folder.mkdir(parents=True, exist_ok=True)
        np.savez(self._folder / f"{number}.npz", allow_pickle=False, **arrays)

    def load(self, number: int) -> Part | None:
        """None if it was never saved, or only in part."""
        try:
            with (self._folder / f"{number}.npz").open("rb") as file, np.load(file) as arrays:
                damaged, repeated, count, trails = arrays["counts"].tolist()
                bodies = [BodyPiece(arrays[f"slots{n}"], arrays[f"body{n}"]) for n in range(trails)]
                pieces = []
                for index in range(count):
                    first, changed = arrays[f"facts{index}"].tolist()
                    looks = self._scramble(arrays[f"looks{index}"], number, index).view(np.float32)
                    rows, afterwards = arrays[f"rows{index}"], arrays[f"afterwards{index}"]
                    pieces.append(Piece(first, rows, afterwards, looks, bool(changed)))
                return Part(arrays["times"], arrays["regions"], pieces, damaged, repeated, bodies)
        except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile):
            return None

    def _scramble(self, data: Pixels, number: int, index: int) -> Pixels:
        """Doing it twice gives the data back."""
        stream = hashlib.shake_256(self._key + f"{self._folder.name} {number} {index}".encode())
        return data ^ np.frombuffer(stream.digest(data.size), np.uint8)
