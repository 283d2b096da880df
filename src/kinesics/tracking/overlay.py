"""A copy of a video with what was measured drawn on it, for checking by eye."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from kinesics.core.arrays import Pixels
from kinesics.core.channels import EXPRESSIONS
from kinesics.core.recording import Recording
from kinesics.core.work import Progress
from kinesics.video.decode import Stretch, Video
from kinesics.video.faces import MARGIN, OUTER_EYE_CORNERS, FaceNetworks
from kinesics.video.frame import Frame, Square
from kinesics.video.models import model_folder

_LONGEST_SIDE = 1280
_COLOURS = [(86, 180, 233), (230, 159, 0), (0, 200, 145), (240, 228, 66), (224, 141, 187)]
_HEIGHT_OVER_WIDTH = 1.2
_MILLISECOND = Fraction(1, 1000)


def write_overlay(
    source: Path,
    target: Path,
    recording: Recording,
    people: Sequence[str],
    clock: Callable[[float], float],
    progress: Progress,
) -> None:
    """Draw `people` of `recording` on the part of `source` that it covers.

    Names, gaze and expressions are read from the recording, so they are what is analysed. Meshes
    are not stored, and are fitted again at the stored places.
    """
    networks = FaceNetworks(model_folder())
    with Video(source) as video, av.open(str(target), "w") as file:
        width, height, _ = video.geometry
        scale = min(_LONGEST_SIDE / max(width, height), 1)
        stream = file.add_stream("h264", round(recording.rate) or 1, {"preset": "veryfast"})
        width, height = (max(int(side * scale) // 2 * 2, 2) for side in (width, height))
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.time_base = (
            width,
            height,
            "yuv420p",
            _MILLISECOND,
        )
        before = -1
        for time, frame in video.frames(Stretch()):
            since = clock(time) - recording.start_s
            index, stamp = round(since * recording.rate), round(since / _MILLISECOND)
            if index >= recording.values.shape[2]:
                break
            if frame is None or stamp <= before:
                continue
            picture = frame.picture(width, height)
            for number, person in enumerate(people):
                now = recording.values[recording.people.index(person), :, index].tolist()
                measured = dict(zip(recording.channels, now, strict=True))
                _draw(picture, scale, frame, networks, person, measured, number)
            out = av.VideoFrame.from_ndarray(picture, "rgb24")
            out.pts, out.time_base, before = stamp, _MILLISECOND, stamp
            file.mux(stream.encode(out))
            progress(f"Overlay of {source.name}", min(since / recording.duration_s, 0.99))
        file.mux(stream.encode())
    progress(f"Overlay of {source.name}", 1.0)


def _draw(
    picture: Pixels,
    scale: float,
    frame: Frame,
    networks: FaceNetworks,
    name: str,
    now: dict[str, float],
    number: int,
) -> None:
    x, y, size, roll, yaw, pitch = (
        now.get(channel, math.nan)
        for channel in ("face_x", "face_y", "face_size", "head_roll", "gaze_yaw", "gaze_pitch")
    )
    if math.isnan(x + y + size + roll):
        return
    colour = _COLOURS[number % len(_COLOURS)]
    square = Square(x, y, size * _HEIGHT_OVER_WIDTH * MARGIN, math.radians(roll))
    points = networks.mesh(frame, square).points[:, :2] * scale
    size *= scale
    for point in points[:: 1 if size > 100 else 2].astype(int).tolist():
        cv2.circle(picture, point, int(size > 100), colour, cv2.FILLED)
    if not math.isnan(yaw + pitch):
        eyes = points[OUTER_EYE_CORNERS].mean(axis=0)
        tip = eyes - 1.2 * size * np.sin(np.radians([yaw, pitch]))
        ends = (tuple(point.astype(int).tolist()) for point in (eyes, tip))
        cv2.arrowedLine(picture, next(ends), next(ends), (255, 255, 255), 2, cv2.LINE_AA, 0, 0.2)
    chances = {label: now[label] for label in EXPRESSIONS if now.get(label, math.nan) >= 0}
    likeliest = max(chances, key=chances.__getitem__, default=None)
    text = f"{name}: {likeliest} {chances[likeliest]:.0%}" if likeliest else name
    looks = {k.partition(":")[2]: v for k, v in now.items() if k.startswith("looks_at:") and v >= 0}
    if looks:
        target = max(looks, key=looks.__getitem__)
        seen = f"at {target} {looks[target]:.0%}" if sum(looks.values()) >= 0.5 else "elsewhere"
        _label(picture, f"looks {seen}", x * scale, float(points[:, 1].max()) + 24, colour)
    if now.get("speaking", 0) >= 0.5:
        _label(picture, "speaks", x * scale, float(points[:, 1].max()) + 48, (255, 255, 255))
    _label(picture, text, x * scale, float(points[:, 1].min()) - 0.3 * size, colour)


def _label(picture: Pixels, text: str, x: float, y: float, colour: tuple[int, int, int]) -> None:
    """OpenCV's own font has no accents."""
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    text = "".join(letters).encode("ascii", "replace").decode()
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 1)
    left = int(max(min(x - width / 2, picture.shape[1] - width - 4), 4))
    bottom = int(max(y, height + 6))
    cv2.rectangle(
        picture, (left - 4, bottom - height - 4), (left + width + 4, bottom + 6), colour, -1
    )
    cv2.putText(
        picture, text, (left, bottom), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0), 1, cv2.LINE_AA
    )
