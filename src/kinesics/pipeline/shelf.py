"""Recordings that wait on disk, so that a study of any size takes little memory."""

from collections.abc import Mapping
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.core.recording import Recording


class Shelved(Recording):
    """Its `values` are mapped from a file when they are needed, and it travels as that path."""

    @classmethod
    def at(cls, path: Path, about: Mapping[str, Any]) -> "Shelved":
        found = object.__new__(cls)
        vars(found).update(about, vectors={}, _path=str(path.absolute()))
        return found

    def __getattr__(self, name: str) -> Floats:
        if name != "values":
            raise AttributeError(name)
        return _mapped(vars(self)["_path"], self.fingerprint)

    @property
    def relations(self) -> dict[str, Floats]:
        return _relations(self)


def shelve(recording: Recording, path: Path) -> dict[str, Any]:
    """Write its values, and return all else that `Shelved.at` needs."""
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(
            file, np.lib.format.header_data_from_array_1_0(recording.values)
        )
        file.write(recording.values.data)  # NumPy's own writing hides why it fails.
    about = {
        f.name: getattr(recording, f.name)
        for f in fields(recording)
        if f.name not in ("values", "vectors")
    }
    return about | {"fingerprint": recording.fingerprint}


def let_go() -> None:
    """Close the files, which Windows cannot remove while they are mapped."""
    _mapped.cache_clear()
    _relations.cache_clear()


@lru_cache(64)
def _mapped(path: str, _fingerprint: bytes) -> Floats:
    return np.asarray(np.load(path, mmap_mode="r"))


@lru_cache(4)
def _relations(recording: Recording) -> dict[str, Floats]:
    return vars(Recording)["relations"].func(recording)
