"""`Video`: a file's frames, one at a time, each with its presentation time."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av

from kinesics.core import limits
from kinesics.core.errors import InputError
from kinesics.video.frame import Frame, Geometry

_CLOCK_RESET_S = 1.0
_CUT_OFF_S = 0.5


class Video:
    """Iterating gives `(seconds, frame)`, with None for a frame that is damaged.

    No rate or frame count is taken from the header, which can claim anything. `notes` say what
    went wrong, once the frames are used up.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.notes: list[str] = []
        try:
            # A playlist can pose as a video. It must not make FFmpeg reach for the network.
            only_files = {"protocol_whitelist": "file"}
            self._file = av.open(
                str(path.absolute()), container_options=only_files, metadata_errors="ignore"
            )
        except av.FFmpegError as error:
            raise self._not_a_video(error.strerror or "unknown format") from None
        try:
            self._start()
        except BaseException:
            self._file.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __iter__(self) -> Iterator[tuple[float, Frame | None]]:
        step = 1 / float(self._stream.guessed_rate or 25)
        origin, last, damaged, repeated = None, -step, 0, 0
        for picture, intact in self._pictures:
            if origin is None:
                origin = picture.time or 0.0
            time = last + step if picture.time is None else picture.time - origin
            if time < last - _CLOCK_RESET_S:  # Two files joined end to end.
                origin, time = origin + time - (last + step), last + step
            if time <= last:
                repeated += 1
                continue
            limits.check_duration(self.path, time)
            last, damaged = time, damaged + (not intact)
            yield time, Frame(picture, self.geometry) if intact else None
        name = self.path.name
        if damaged or self._broken_packets:
            self.notes.append(f"{name} is damaged; the frames that this affects are a gap.")
        if repeated:
            self.notes.append(f"{repeated} frames of {name} repeat a time, and were left out.")
        if self.duration_s - last > _CUT_OFF_S + 2 * step:
            self.notes.append(
                f"{name} is cut off: it promises {self.duration_s:.1f} s and holds {last:.1f} s."
            )

    def _start(self) -> None:
        stream = self._file.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise self._not_a_video("it has no picture")
        self._stream, self._broken_packets = stream, 0
        self._check_size(stream.width, stream.height)
        self.duration_s = (self._file.duration or 0) / av.time_base
        if stream.duration and stream.time_base:
            self.duration_s = float(stream.duration * stream.time_base)
        limits.check_duration(self.path, self.duration_s)
        # Fail on damage rather than paint over it, which would look like stillness.
        stream.codec_context.options = {"err_detect": "explode"}
        stream.codec_context.thread_count = 1
        pictures = self._decode()
        head = list(itertools.islice(pictures, 2))
        if len(head) < 2:
            raise self._not_a_video("it holds fewer than two frames")
        first = head[0][0]
        self._check_size(first.width, first.height)
        turns = round(first.rotation / 90) % 4
        sides = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        self.geometry = Geometry(sides[turns % 2], sides[1 - turns % 2], turns)
        self._pictures = itertools.chain(head, pictures)

    def _decode(self) -> Iterator[tuple[av.VideoFrame, bool]]:
        """Pictures, and whether each is intact. Damage lasts until the next key frame."""
        intact = True
        try:
            for packet in self._file.demux(self._stream):
                try:
                    pictures = self._stream.decode(packet)
                except av.FFmpegError:
                    self._broken_packets += 1
                    intact = False
                    continue
                for picture in pictures:
                    intact = (intact or picture.key_frame) and not picture.is_corrupt
                    yield picture, intact
        except av.FFmpegError:  # The container itself ends in rubble. Keep what came before.
            self._broken_packets += 1

    def _check_size(self, width: int, height: int) -> None:
        short, long = limits.MAX_FRAME_SIDES
        if min(width, height) > short or max(width, height) > long:
            raise InputError(
                f"{self.path}: its frames are {width} x {height}, and the limit is 8K "
                f"({long} x {short}). Scale it down."
            )

    def _not_a_video(self, reason: str) -> InputError:
        return InputError(
            f"{self.path}: is not a video that can be read ({reason}). Check that it plays, "
            "and copy or export it again."
        )
