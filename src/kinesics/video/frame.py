"""`Frame`: a decoded picture, which is only ever converted to colour one small crop at a time."""

import math
from functools import cached_property
from typing import NamedTuple

import av
import cv2
import numpy as np

from kinesics.core.arrays import Pixels

_SMALL_SIDE = 500
_BILINEAR = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Square(NamedTuple):
    """A square in the upright frame: its centre and side in pixels, turned clockwise in radians."""

    x: float
    y: float
    side: float
    angle: float = 0.0

    def placement(self, size: int) -> tuple[tuple[float, float, float], ...]:
        """The 2 x 3 matrix from a `size`-pixel crop of this square to the upright frame."""
        cos, sin = math.cos(self.angle) * self.side / size, math.sin(self.angle) * self.side / size
        x, y = self.x - (cos - sin) * size / 2, self.y - (sin + cos) * size / 2
        return (cos, -sin, x), (sin, cos, y)


class Geometry(NamedTuple):
    """The picture as a player shows it, after `turns` quarter turns anticlockwise."""

    width: int
    height: int
    turns: int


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
        self._picture = picture
        self._planes = [
            np.frombuffer(memoryview(plane), np.uint8, plane.height * plane.line_size).reshape(
                plane.height, -1
            )[::rows, : plane.width]
            for plane in picture.planes
        ]

    def crop(self, square: Square, size: int) -> Pixels:
        """The square as `size` x `size` RGB, black where it lies outside the picture."""
        packed = np.empty(size * size * 3 // 2, np.uint8)
        luma, chroma = packed[: size * size], packed[size * size :].reshape(2, -1)
        self._warp(self._luma_for(square.side / size), square, luma.reshape(size, -1), 16)
        for plane, out in zip(self._planes[1:], chroma, strict=True):
            self._warp(plane, square, out.reshape(size // 2, -1), 128)
        return np.asarray(cv2.cvtColor(packed.reshape(-1, size), cv2.COLOR_YUV2RGB_I420), np.uint8)

    def grey(self, square: Square, size: int) -> Pixels:
        """The square's brightness. The picture's edge is repeated where it lies outside."""
        out = np.empty((size, size), np.uint8)
        self._warp(self._luma_for(square.side / size), square, out, None)
        return out

    def picture(self, width: int, height: int) -> Pixels:
        """The whole upright picture in RGB, at this size."""
        turns = self.geometry.turns
        width, height = (height, width) if turns % 2 else (width, height)
        stored = self._picture.reformat(width, height, "rgb24")
        return np.rot90(np.asarray(stored.to_ndarray(), np.uint8), turns).copy()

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

    def _warp(self, plane: Pixels, square: Square, out: Pixels, border: int | None) -> None:
        width, height, turns = self.geometry
        (a, b, x), (c, d, y) = square.placement(len(out))
        # From the index of a pixel in the crop, to shares of the upright picture, to the plane.
        across = a / width, b / width, (x + (a + b) / 2) / width
        down = c / height, d / height, (y + (c + d) / 2) / height
        for _ in range(turns):
            across, down = (-down[0], -down[1], 1 - down[2]), across
        rows, columns = plane.shape
        matrix = np.array(
            [
                (across[0] * columns, across[1] * columns, across[2] * columns - 0.5),
                (down[0] * rows, down[1] * rows, down[2] * rows - 0.5),
            ]
        )
        edge = cv2.BORDER_REPLICATE if border is None else cv2.BORDER_CONSTANT
        cv2.warpAffine(plane, matrix, out.shape, out, _BILINEAR, edge, (border or 0,))
