"""How someone looks today: enough to tell apart the few people in one video, and no more.

It is the colours of their hair, face and clothes and a very coarse picture of the face. It serves
only to join a person's appearances, and is never part of the results.
"""

import cv2
import numpy as np

from kinesics.core.arrays import Floats
from kinesics.video.faces import MARGIN
from kinesics.video.frame import Frame, Square

_SIDE = 64
_PARTS = np.s_[5:12, 26:38], np.s_[16:32, 26:38], np.s_[42:58, 18:46]  # Hair, face, chest
_LAB_WEIGHTS = np.array([0.4, 1, 1], np.float32)  # Lightness changes most with the light.
_GROUPS = [0, 9, 18, 27]  # Where each part's quantiles start, and then the layout.
_COLOURS = 27 + 12 * 9 * 3
LOOKS_SIZE = _COLOURS + 16 * 16 + 2
_FACE_WEIGHT = 10.0
_OTHER_VIEW_DEGREES = 50  # The further apart two views of a face, the less their pictures count.


def describe(frame: Frame, square: Square, face: Floats, yaw: float, pitch: float) -> Floats:
    """`LOOKS_SIZE` numbers, NaN for what is out of the frame. `face` is the aligned picture."""
    height = square.side / MARGIN
    bust = frame.crop(Square(square.x, square.y + 0.35 * height, 2.6 * height), _SIDE)
    lab = cv2.cvtColor(bust, cv2.COLOR_RGB2Lab) * _LAB_WEIGHTS
    lab[~bust.any(axis=2)] = np.nan
    quantiles = []
    for part in _PARTS:
        pixels = np.sort(lab[part].reshape(-1, 3), axis=0)
        count = np.count_nonzero(~np.isnan(pixels[:, 0]))
        ranks = [int(count * share) for share in (0.15, 0.5, 0.85)]
        quantiles.append(pixels[ranks] if count > 20 else np.full((3, 3), np.nan))
    layout = cv2.resize(lab[2:50, 14:50], (9, 12), interpolation=cv2.INTER_AREA)
    coarse = cv2.resize(face, (16, 16), interpolation=cv2.INTER_AREA)
    return np.concatenate([*quantiles, layout, coarse, (yaw, pitch)], axis=None, dtype=np.float32)


def average(samples: list[Floats]) -> Floats:
    """The mean of several `describe`s, over those that saw each part."""
    counts = np.count_nonzero(~np.isnan(samples), axis=0)
    return (np.nansum(samples, axis=0) / np.where(counts, counts, np.nan)).astype(np.float32)


def unlikeness(one: Floats, others: Floats) -> Floats:
    """From `one` to each row of `others`: under 5 for the same person, and over 7 for another."""
    apart = np.abs(others[:, :_COLOURS] - one[:_COLOURS])
    counts = np.add.reduceat(~np.isnan(apart), _GROUPS, axis=1, dtype=np.int64)
    means = np.add.reduceat(np.nan_to_num(apart), _GROUPS, axis=1) / np.maximum(counts, 1)
    colours = means.sum(axis=1) / np.maximum(np.count_nonzero(counts, axis=1), 1)
    face, faces = one[_COLOURS:-2], others[:, _COLOURS:-2]
    alike = faces @ face / (np.linalg.norm(faces, axis=1) * np.linalg.norm(face) + 1e-9)
    turned = np.linalg.norm(others[:, -2:] - one[-2:], axis=1)
    return colours + _FACE_WEIGHT * np.maximum(1 - turned / _OTHER_VIEW_DEGREES, 0.4) * (1 - alike)
