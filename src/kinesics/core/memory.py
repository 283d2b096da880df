"""Results that are remembered by what they were made from, so that no work is done twice.

They are pickled, but only as plain data and our own record classes, so a folder that comes from
someone else cannot run code.
"""

import contextlib
import dataclasses
import hashlib
import importlib
import io
import pickle
import struct
import zlib
from functools import cache
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np
from pydantic import BaseModel

from kinesics.core.version import __version__

_HEADER = struct.Struct("<16sQI")  # The key, the length, and a checksum.


def digest(*things: object) -> bytes:
    """A key for these things, under this very code. What has a `fingerprint` is known by it."""
    _Describer(file := io.BytesIO()).dump((_code(), things))
    return hashlib.sha256(file.getbuffer()).digest()[:16]


def packed(value: object) -> bytes:
    _Packer(file := io.BytesIO()).dump(value)
    return file.getvalue()


def unpacked(data: bytes) -> Any:
    """None, if it is damaged or holds anything else than `packed` writes."""
    try:
        return _Unpacker(io.BytesIO(data)).load()
    except Exception:  # A broken pickle can raise anything.
        return None


class Memory:
    """What a finished run `kept`, and a `log` of what has been added since. For one thread."""

    def __init__(self, kept: Path, log: Path) -> None:
        self._places: dict[bytes, tuple[BinaryIO, int, int, int]] = {}
        self._used: set[bytes] = set()
        self._files: list[BinaryIO] = [kept.open("rb")] if kept.is_file() else []
        self._files.append(log.open("a+b"))
        for file in self._files:
            end = self._index(file)
        self._files[-1].truncate(end)  # What an interruption left half written.

    def get(self, key: bytes) -> Any:
        """None if it is not known."""
        if key not in self._places or (data := self._read(key)) is None:
            return None
        self._used.add(key)
        return unpacked(data)

    def put(self, key: bytes, value: object) -> None:
        data, log = packed(value), self._files[-1]
        start, checksum = log.seek(0, io.SEEK_END) + _HEADER.size, zlib.crc32(data)
        log.write(_HEADER.pack(key, len(data), checksum) + data)
        log.flush()
        self._places[key] = log, start, len(data), checksum
        self._used.add(key)

    def keep(self, path: Path) -> None:
        """Write what this run has used, and close."""
        with path.open("wb") as file:
            for key in sorted(self._used):
                if (data := self._read(key)) is not None:
                    file.write(_HEADER.pack(key, *self._places[key][2:]) + data)
        self.close()

    def close(self) -> None:
        for file in self._files:
            with contextlib.suppress(OSError):  # On a full disk, the last entry is lost.
                file.close()

    def _index(self, file: BinaryIO) -> int:
        size, at = file.seek(0, io.SEEK_END), file.seek(0)
        while len(header := file.read(_HEADER.size)) == _HEADER.size:
            key, length, checksum = _HEADER.unpack(header)
            if at + _HEADER.size + length > size:
                break
            self._places[key] = file, at + _HEADER.size, length, checksum
            at = file.seek(length, io.SEEK_CUR)
        return at

    def _read(self, key: bytes) -> bytes | None:
        file, start, length, checksum = self._places[key]
        file.seek(start)
        return data if zlib.crc32(data := file.read(length)) == checksum else None


@cache
def _code() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join([__version__.encode(), *map(Path.read_bytes, files)])).digest()


class _Packer(pickle.Pickler):
    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, 4)
        self.fast = True  # Without references to earlier objects, equal things give equal bytes.

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type):
            return NotImplemented
        if type(thing) is np.float64:
            return np.float64, (float(thing),)
        if isinstance(thing, np.str_):
            return _same, (str(thing),)
        if isinstance(thing, np.ndarray | np.generic):
            return _array, (thing.tobytes(), thing.dtype.str, thing.shape)
        if isinstance(thing, PurePath):
            return Path, (str(thing),)
        if dataclasses.is_dataclass(thing):
            return type(thing), tuple(getattr(thing, f.name) for f in dataclasses.fields(thing))
        return NotImplemented


class _Describer(_Packer):
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, BaseModel):
            return _same, (thing.model_dump_json(),)
        if not isinstance(thing, type) and hasattr(thing, "fingerprint"):
            return _same, (thing.fingerprint,)
        return super().reducer_override(thing)


class _Unpacker(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        for plain in (Path, np.float64):
            if (module, name) == (plain.__module__, plain.__name__):
                return plain
        if module.startswith("kinesics.") and "__main__" not in module:
            found = vars(importlib.import_module(module))[name]
            is_record = dataclasses.is_dataclass(found) or hasattr(found, "_fields")
            if found in (_same, _array) or (is_record and found.__module__ == module):
                return found
        raise pickle.UnpicklingError(name)


def _same(value: object) -> object:
    return value


def _array(data: bytes, kind: str, shape: tuple[int, ...]) -> np.ndarray:
    return np.frombuffer(data, kind).reshape(shape).copy()[()]  # It refuses arrays of objects.
