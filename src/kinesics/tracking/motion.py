"""Motion energy: the share of pixels that changed since the frame before."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2

from kinesics.video.faces import MARGIN
from kinesics.video.frame import Frame, Square

_CHANGE = 8  # Grey levels of 255. Averaging the frame down leaves sensor noise well below this.
_LEAP = 0.3


class Box(NamedTuple):
    """A rectangle in pixels of the upright frame."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def of(cls, square: Square) -> "Box":
        half = square.side / 2
        return cls(square.x - half, square.y - half, square.x + half, square.y + half)


class Motion:
    """The pixels that differ between two frames."""

    def __init__(self, before: Frame, now: Frame) -> None:
        earlier = before.small
        rows, columns = now.small.shape
        if earlier.shape != now.small.shape:  # Video calls change their resolution as they go.
            self._changed = None
        else:
            self._changed = cv2.absdiff(earlier, now.small) > _CHANGE
        self._scale = columns / now.geometry.width, rows / now.geometry.height

    def share(self, box: Box) -> float:
        """From 0 to 1, over the part of `box` that is in the frame."""
        if self._changed is None:
            return math.nan
        inside = self._changed[self._pixels(box)]
        return cv2.countNonZero(inside.view("u1")) / inside.size if inside.size else math.nan

    def share_outside(self, boxes: Iterable[Box]) -> float:
        """The share of the whole frame that changed in none of the `boxes`."""
        if self._changed is None:
            return math.nan
        rest = self._changed.copy()
        for box in boxes:
            rest[self._pixels(box)] = False
        return float(rest.mean())

    def _pixels(self, box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (
            max(round(edge * scale), 0) for edge, scale in zip(box, self._scale * 2, strict=True)
        )
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


class Jumps:
    """Tells a cut from movement: only a cut makes the share of changed pixels leap."""

    def __init__(self) -> None:
        self._recent = math.nan

    def at(self, share: float) -> bool:
        """Give it every frame's share. It remembers a few, since footage often repeats a frame."""
        jumped = share > _LEAP + 2 * self._recent
        self._recent = max(share, 0.7 * self._recent)
        return jumped


def body_box(face: Square, others: Iterable[Square]) -> Box:
    """The head and upper body, stopping short of each neighbour so that no pixel counts twice."""
    left, top, right, bottom = _whole_body(face)
    for other in others:
        if other.side < face.side / 2:  # Far behind, or on a poster.
            continue
        theirs = _whole_body(other)
        if theirs.left > right or theirs.right < left or theirs.top > bottom or theirs.bottom < top:
            continue
        if abs(other.x - face.x) >= abs(other.y - face.y):
            middle = (face.x + other.x) / 2
            left, right = (
                (left, min(right, middle)) if other.x > face.x else (max(left, middle), right)
            )
        elif other.y > face.y:  # A row below, as in a video-call grid.
            bottom = min(bottom, max(theirs.top, (face.y + other.y) / 2))
        else:
            top = max(top, (face.y + other.y) / 2)
    return Box(left, top, right, bottom)


def _whole_body(face: Square) -> Box:
    height = face.side / MARGIN
    return Box(
        face.x - 1.4 * height, face.y - 0.9 * height, face.x + 1.4 * height, face.y + 2.2 * height
    )
