"""`Frame`: a decoded picture, which is only ever converted to colour one small crop at a time."""

import math
from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np

from kinesics.core.arrays import Floats, Pixels

_SMALL_SIDE = 500


class Square(NamedTuple):
    """A square in the upright frame: its centre and side in pixels, turned clockwise in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def placement(self, size: int) -> Floats:
        """The 3 x 3 matrix from a `size`-pixel crop of this square to the upright frame."""
        cos, sin = math.cos(self.angle) * self.side / size, math.sin(self.angle) * self.side / size
        x, y = self.x - (cos - sin) * size / 2, self.y - (sin + cos) * size / 2
        return np.array([[cos, -sin, x], [sin, cos, y], [0, 0, 1]])


class Geometry(NamedTuple):
    """The picture as a player shows it, after `turns` quarter turns anticlockwise."""

    width: int
    height: int
    turns: int


# From shares of the upright picture to shares of the stored one, by the number of turns.
_UNTURN = np.array(
    [
        [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
        [[0, -1, 1], [1, 0, 0], [0, 0, 1]],
        [[-1, 0, 1], [0, -1, 1], [0, 0, 1]],
        [[0, 1, 0], [-1, 0, 1], [0, 0, 1]],
    ]
)
_FROM_PIXEL_INDEX = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


class Frame:
    """Positions are in square pixels of the upright picture, however the file stores it.

    Rotation, non-square pixels and changes of size are all folded into the one warp that each
    crop needs anyway. Of an interlaced picture only one field is used.
    """

    def __init__(self, picture: av.VideoFrame, geometry: Geometry) -> None:
        self.geometry = geometry
        rows = 2 if picture.interlaced_frame else 1
        if picture.format.name not in ("yuv420p", "yuvj420p"):
            picture = picture.reformat(format="yuv420p")
        self._planes = [
            np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(
                plane.height, -1
            )[::rows, : plane.width]
            for plane in picture.planes
        ]

    def crop(self, square: Square, size: int, *, mirror: bool = False) -> Pixels:
        """The square as `size` x `size` RGB, black where it lies outside the picture."""
        packed = np.empty(size * size * 3 // 2, np.uint8)
        luma, chroma = packed[: size * size], packed[size * size :].reshape(2, -1)
        self._warp(self._luma_for(square.side / size), square, luma.reshape(size, -1), 16)
        for plane, out in zip(self._planes[1:], chroma, strict=True):
            self._warp(plane, square, out.reshape(size // 2, -1), 128)
        rgb = cv2.cvtColor(packed.reshape(-1, size), cv2.COLOR_YUV2RGB_I420)
        return np.asarray(cv2.flip(rgb, 1) if mirror else rgb, np.uint8)

    @cached_property
    def small(self) -> Pixels:
        """The upright picture in grey, averaged down to at most 500 pixels a side."""
        return np.ascontiguousarray(np.rot90(self._halvings[-1], self.geometry.turns))

    @cached_property
    def _halvings(self) -> list[Pixels]:
        """The luma plane, then ever smaller copies."""
        levels = [self._planes[0]]
        while len(levels) < 2 or max(levels[-1].shape) > _SMALL_SIDE:
            height, width = (max(side // 2, 1) for side in levels[-1].shape)
            even = levels[-1][: 2 * height, : 2 * width]
            half = cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)
            levels.append(np.asarray(half, np.uint8))
        return levels

    def _luma_for(self, shrink: float) -> Pixels:
        """The smallest copy that still has a pixel for each one of the crop, against aliasing."""
        level = int(math.log2(max(shrink, 1)))
        return self._halvings[min(level, len(self._halvings) - 1)]

    def _warp(self, plane: Pixels, square: Square, out: Pixels, border: int) -> None:
        width, height, turns = self.geometry
        upright = square.placement(len(out)) @ _FROM_PIXEL_INDEX / [[width], [height], [1]]
        stored = (_UNTURN[turns] @ upright)[:2] * [[plane.shape[1]], [plane.shape[0]]]
        stored[:, 2] -= 0.5
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpAffine(plane, stored, out.shape, out, flags, cv2.BORDER_CONSTANT, (border,))
