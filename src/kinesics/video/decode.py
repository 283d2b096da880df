"""`Video`: a file's frames, one at a time, each with its presentation time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import av

from kinesics.core import limits
from kinesics.core.errors import InputError
from kinesics.video.frame import Frame, Geometry

_CLOCK_RESET_S = 1.0
_SEEK_MARGIN_S = 1.0
# A playlist can pose as a video, and must not make FFmpeg reach for the network.
OPEN: dict[str, Any] = {"container_options": {"protocol_whitelist": "file"}}
if int(av.__version__.split(".")[0]) < 19:  # Until then, a title that is not UTF-8 is an error.
    OPEN["metadata_errors"] = "ignore"


class Stretch(NamedTuple):
    """From one key frame to another, both included, by their timestamps. None is an end.

    Decoding starts at `run_up`: the key frame before, if pictures near `first` depend on it.
    """

    first: int | None = None
    last: int | None = None
    run_up: int | None = None


class Video:
    """An open video, good for one pass: of `stretches`, or of `frames`.

    No rate or frame count is taken from the header, which can claim anything. `damaged` and
    `repeated` count the frames that were of no use, once the pass is over, and `stretches` finds
    the `length_s` that the header has only `promised_s`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damaged = self.repeated = 0
        self.length_s = 0.0
        try:
            self._file = av.open(str(path.absolute()), "r", **OPEN)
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
        del self._pictures  # It refers back to us, which would keep the decoder's frames alive.
        self._file.close()

    def stretches(self, seconds: float) -> list[Stretch]:
        """Parts of at least `seconds` that can be decoded apart. Reads the file, decoding nothing.

        A file whose timestamps are missing or start again is one part.
        """
        run_up: dict[int, int] = {}
        key = earlier = None
        for packet in filter(lambda packet: packet.size, self._packets()):
            if packet.pts is not None:
                self.length_s = max(self.length_s, packet.pts * self._tick - self.origin_s)
                limits.check_duration(self.path, self.length_s)
            if packet.is_keyframe:
                if packet.pts is None or (key is not None and packet.pts <= key):
                    return [Stretch()]
                key, earlier = packet.pts, key
                run_up[key] = key
            elif key is not None and packet.pts is not None and packet.pts < key:
                if earlier is None:
                    run_up.pop(key, None)
                else:
                    run_up[key] = earlier
        stretches, since = [Stretch()], 0.0
        for key, start in run_up.items():
            if since + seconds <= (time := self.time_of(key)) < self.length_s - 1:
                stretches[-1:] = stretches[-1]._replace(last=key), Stretch(key, None, start)
                since = time
        return stretches

    def time_of(self, stamp: int | None) -> float:
        """The seconds from the first frame to the start of a `Stretch`."""
        return 0.0 if stamp is None else stamp * self._tick - self.origin_s

    def frames(self, stretch: Stretch) -> Iterator[tuple[float, Frame | None]]:
        """Each frame with its time in seconds from the first. None stands for a damaged one."""
        pictures = (
            self._pictures if stretch.run_up is None else self._decode(self._from(stretch.run_up))
        )
        step = 1 / float(self._stream.guessed_rate or 25)
        first = -math.inf if stretch.first is None else stretch.first
        origin, before = self.origin_s, -step
        for picture, intact in pictures:
            time = before + step
            if picture.pts is not None:
                if picture.pts < first:
                    self.damaged = 0  # The stretch before answers for the run-up.
                    continue
                if stretch.last is not None and picture.pts > stretch.last:
                    return
            if (stamp := self._stamp(picture)) is not None:
                time = stamp * self._tick - origin
            if time < before - _CLOCK_RESET_S:  # Two files joined end to end.
                origin, time = origin + time - (before + step), before + step
            if time <= before:
                self.repeated += 1
                continue
            limits.check_duration(self.path, time)
            before, self.damaged = time, self.damaged + (not intact)
            yield time, Frame(picture, self.geometry) if intact else None

    def _start(self) -> None:
        stream = self._file.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise self._not_a_video("it has no picture")
        self._stream, self._tick = stream, float(stream.time_base or 0)
        self._is_avi = self._file.format.name == "avi"
        self._check_size(stream.codec_context.width, stream.codec_context.height)
        self.promised_s = (self._file.duration or 0) / av.time_base
        if stream.duration and stream.time_base:
            self.promised_s = float(stream.duration * stream.time_base)
        # Fail on damage rather than paint over it, which would look like stillness. H.264 marks
        # what it paints over, and would also fail on the harmless start of an open group.
        if stream.codec_context.name != "h264":
            stream.codec_context.options = {"err_detect": "explode"}
        stream.codec_context.thread_count = 1
        pictures = self._decode(self._packets())
        head = list(itertools.islice(pictures, 2))
        if len(head) < 2:
            raise self._not_a_video("it holds fewer than two frames")
        first = head[0][0]
        self._check_size(first.width, first.height)
        turns = round(first.rotation / 90) % 4
        sides = round(first.width * (stream.sample_aspect_ratio or 1)), first.height
        self.geometry = Geometry(sides[turns % 2], sides[1 - turns % 2], turns)
        self.origin_s = (self._stamp(first) or 0) * self._tick
        self._pictures = itertools.chain(head, pictures)

    def _stamp(self, picture: av.VideoFrame) -> int | None:
        """AVI stores no presentation times, and FFmpeg's guesses at them come out of order."""
        return picture.dts if self._is_avi else picture.pts

    def _packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        try:
            yield from self._file.demux(self._stream)
        except av.FFmpegError:  # The container itself ends in rubble. Keep what came before.
            self.damaged += 1

    def _from(self, key: int) -> Iterator[av.Packet[av.VideoStream]]:
        """Packets from this key frame on. Seeking is rough, and may need a longer run-up."""
        for earlier_s in (_SEEK_MARGIN_S, 60 * _SEEK_MARGIN_S, 3600 * limits.MAX_HOURS):
            try:
                self._file.seek(max(key - round(earlier_s / self._tick), 0), stream=self._stream)
            except av.FFmpegError:
                continue
            packets = self._packets()
            for packet in packets:
                if packet.is_keyframe and packet.pts == key:
                    return itertools.chain([packet], packets)
                if packet.is_keyframe and (packet.pts or 0) > key:
                    break
        raise self._not_a_video("its index is broken")

    def _decode(
        self, packets: Iterator[av.Packet[av.VideoStream]]
    ) -> Iterator[tuple[av.VideoFrame, bool]]:
        """Pictures, and whether each is intact. Damage lasts until the next key frame."""
        intact = True
        for packet in packets:
            try:
                pictures = self._stream.decode(packet)
            except av.FFmpegError:
                self.damaged, intact = self.damaged + 1, False
                continue
            for picture in pictures:
                intact = (intact or picture.key_frame) and not picture.is_corrupt
                yield picture, intact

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
