"""Following bodies from one sampled picture to the next."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cv2
import numpy as np

from kinesics.core.arrays import Floats, Integers, Pixels
from kinesics.video.frame import Frame, Square
from kinesics.video.pose import Pose, PoseNetworks

OUTLINE_POINTS = 64
RATE = 7.5
"""Samples a second."""
POINTS = slice(0, 51)
OUTLINE = slice(51, 51 + 2 * OUTLINE_POINTS)
COLOUR = slice(OUTLINE.stop, OUTLINE.stop + 3)
"""The columns of a row: x, y and visibility of each joint; the outline; the colour of the torso."""
_CORE, _TORSO = [0, 5, 6, 11, 12], [5, 6, 11, 12]
_KEEP, _START = 0.4, 0.8
_SAME = 0.1  # Of the square's side, between the cores of two poses.
_SEARCH_S, _PATIENCE_S = (0.35, 3.0), 1.0  # Searches are frequent while someone may be missing.
_MOST = 12
_HOLD_S, _CHANGE, _STILL = 0.3, 16, 0.05  # For how long, and under what share of changed pixels.
_LONGEST_SIDE = 640


class BodyPiece(NamedTuple):
    """One body's `rows`, in pixels of the upright frame, at the samples numbered `slots`."""

    slots: Integers
    rows: Floats


def slot_of(times: Any) -> Integers:
    """The sample that each time falls in. Its first frame is the one that is measured."""
    return np.floor(times * RATE + 0.01).astype(np.int64)


@dataclass(eq=False)
class Trail:
    """One body through consecutive samples: `rows` by the number of the sample."""

    pose: Pose
    seen_s: float
    rows: dict[int, Floats] = field(default_factory=dict)
    thumbnail: Pixels = field(default_factory=lambda: np.empty(0, np.uint8))

    def take(self, pose: Pose, time: float, picture: Pixels) -> None:
        self.pose, self.seen_s, self.rows[int(slot_of(time))] = pose, time, _row(pose, picture)
        self.thumbnail = self._thumbnail(picture)

    def is_still(self, time: float, picture: Pixels) -> bool:
        """Whether so little has moved since its last pose that this can stand a little longer."""
        if time - self.seen_s > _HOLD_S or int(slot_of(time)) - 1 not in self.rows:
            return False
        return bool(
            (cv2.absdiff(self._thumbnail(picture), self.thumbnail) > _CHANGE).mean() < _STILL
        )

    def _thumbnail(self, picture: Pixels) -> Pixels:
        """Of the box around the person's outline."""
        outline = self.rows[next(reversed(self.rows))][OUTLINE].reshape(-1, 2)
        (left, top), (right, bottom) = (
            np.maximum(outline.min(0) - 8, 0).astype(int),
            outline.max(0).astype(int) + 8,
        )
        return np.asarray(
            cv2.resize(picture[top:bottom, left:right, 1], (48, 48), interpolation=cv2.INTER_AREA)
        )


class BodyFollower:
    """Call `step` with each sampled frame. `expected` is how many people there should be."""

    def __init__(self, networks: PoseNetworks, expected: int) -> None:
        self._networks, self._expected = networks, expected
        self.trails: list[Trail] = []
        self._scale = 1.0
        self._searched_s, self._failures = -math.inf, 0

    def pieces(self) -> list[BodyPiece]:
        scales = np.ones(COLOUR.stop, np.float32)
        scales[: OUTLINE.stop], scales[2 : POINTS.stop : 3] = 1 / self._scale, 1
        return [
            BodyPiece(np.array(list(trail.rows)), np.array(list(trail.rows.values())) * scales)
            for trail in self.trails
        ]

    def step(self, time: float, frame: Frame, heads: Sequence[Square]) -> None:
        """`heads` are the faces that are being followed."""
        number, (width, height, _) = int(slot_of(time)), frame.geometry
        self._scale = scale = min(_LONGEST_SIDE / max(width, height), 1)
        picture = frame.picture(round(width * scale), round(height * scale))
        faces = [
            Square(h.x * scale, (h.y + 2.2 * h.side) * scale, 7 * h.side * scale) for h in heads
        ]
        live = [trail for trail in self.trails if time - trail.seen_s <= _PATIENCE_S]
        before, found = [trail.pose for trail in live], list[Pose]()
        for trail in live:
            if trail.is_still(time, picture):
                trail.rows[number] = trail.rows[number - 1]
                found.append(trail.pose)
                continue
            others = [pose for pose in before if pose is not trail.pose]
            pose = self._networks.pose(
                _without(picture, others, trail.pose), trail.pose.next_square
            )
            if (
                _is_sound(pose, _KEEP, picture)
                and _is_like(pose, trail.pose)
                and _is_new(pose, found)
            ):
                trail.take(pose, time, picture)
                found.append(pose)
        is_missing = len(found) < max(self._expected, len(faces), len(live))
        wait_s = (
            min(_SEARCH_S[0] * 1.5**self._failures, _SEARCH_S[1]) if is_missing else _SEARCH_S[1]
        )
        if time - self._searched_s < wait_s:
            return
        self._searched_s, self._failures = time, min(self._failures + 1, 9)
        for pose in self._search(picture, found, faces, is_missing):
            lost = [t for t in live if number not in t.rows and _apart(t.pose, pose) < 3 * _SAME]
            if not lost:
                self.trails.append(Trail(pose, time))
            trail = min(lost, key=lambda t: _apart(t.pose, pose), default=self.trails[-1])
            trail.take(pose, time, picture)
            self._failures = 0

    def _search(
        self, picture: Pixels, found: list[Pose], faces: Sequence[Square], hard: bool
    ) -> Iterator[Pose]:
        """Those who are known are painted out, since both networks see one person at a time."""
        height, width = picture.shape[:2]
        rest = _without(picture, found)

        def candidates() -> Iterator[Square]:
            yield from faces  # Where their bodies would be.
            yield from self._networks.detect(
                rest, Square(width / 2, height / 2, max(width, height))
            )
            for x in (
                np.linspace(0.3 * height, width - 0.3 * height, round(width / height * 2))
                if hard
                else ()
            ):
                if len(found) < max(self._expected, len(faces)):
                    yield from self._networks.detect(rest, Square(x, 0.4 * height, 0.8 * height))
                    yield Square(x, 0.52 * height, 1.1 * height)  # The detector needs a face.

        for square in candidates():
            if len(found) >= _MOST or any(
                math.dist(square[:2], p.next_square[:2]) < _SAME * square.side for p in found
            ):
                continue
            pose = self._networks.pose(rest, square)
            if pose.confidence >= _KEEP / 2:
                pose = self._networks.pose(rest, pose.next_square)
            if _is_sound(pose, _START, picture) and _is_new(pose, found):
                found.append(pose)
                rest = _without(picture, found)
                yield pose


def _mask(pose: Pose, shape: tuple[int, ...]) -> Pixels:
    own = (pose.mask > 0).astype(np.uint8)
    return np.asarray(cv2.warpAffine(own, np.array(pose.square.placement(len(own))), shape[1::-1]))


def _without(picture: Pixels, others: Sequence[Pose], kept: Pose | None = None) -> Pixels:
    """The picture with other people grey, if they are near enough to distract."""
    near = [
        o
        for o in others
        if not kept or math.dist(o.square[:2], kept.square[:2]) < 0.6 * kept.square.side
    ]
    if not near:
        return picture
    hidden = np.max([_mask(other, picture.shape) for other in near], axis=0)
    if kept:
        reach = np.ones((round(0.05 * kept.square.side) | 1,) * 2, np.uint8)
        hidden &= 1 - np.asarray(cv2.dilate(_mask(kept, picture.shape), reach), np.uint8)
    colour = np.rint(cv2.mean(picture[::8, ::8])[:3]).astype(np.uint8)
    plain = np.tile(colour, picture.size // 3).reshape(picture.shape)
    return np.asarray(cv2.copyTo(plain, hidden, picture.copy()))


def _is_sound(pose: Pose, confidence: float, picture: Pixels) -> bool:
    height, width = picture.shape[:2]
    shoulders = pose.joints[5:7, :2].mean(axis=0)
    is_inside = 0 <= shoulders[0] < width and 0 <= shoulders[1] < height
    return pose.confidence >= confidence and is_inside and (pose.mask[::4, ::4] > 0).mean() > 0.015


def _apart(a: Pose, b: Pose) -> float:
    distances = np.linalg.norm(a.joints[_CORE, :2] - b.joints[_CORE, :2], axis=1)
    return float(distances.mean() / min(a.next_square.side, b.next_square.side))


def _is_new(pose: Pose, found: Sequence[Pose]) -> bool:
    return all(_apart(pose, other) > 0.6 * _SAME for other in found)


def _is_like(pose: Pose, before: Pose) -> bool:
    return (
        _apart(pose, before) < 2 * _SAME
        and abs(math.log(pose.next_square.side / before.next_square.side)) < 0.4
    )


def _row(pose: Pose, picture: Pixels) -> Floats:
    contours, _ = cv2.findContours(
        (pose.mask > 0).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE
    )
    contour, tolerance = max(contours, key=cv2.contourArea), 0.7
    while len(corners := cv2.approxPolyDP(contour, tolerance, True)[:, 0]) > OUTLINE_POINTS:
        tolerance *= 1.25
    corners = corners[np.minimum(np.arange(OUTLINE_POINTS), len(corners) - 1)] + 0.5
    matrix, limits = np.array(pose.square.placement(len(pose.mask))), np.array(picture.shape[1::-1])
    outline = np.clip(corners @ matrix[:, :2].T + matrix[:, 2], 0, limits)
    inner = (pose.joints[_TORSO, :2] + 2 * pose.joints[5:7, :2].mean(axis=0)) / 3
    x, y = np.clip(inner, 0, limits - 1).astype(int).T
    joints = pose.joints.copy()
    joints[((joints[:, :2] < 0) | (joints[:, :2] > limits)).any(axis=1), 2] = 0
    return np.concatenate(
        [joints.ravel(), outline.ravel(), picture[y, x].mean(axis=0)], dtype=np.float32
    )
