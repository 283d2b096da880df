"""Clips with a planted truth: two figures whose places are known, so that nothing is tracked."""

from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from helpers import write_video

from kinesics import Recording
from kinesics.core.channels import JOINTS
from kinesics.core.recording import Footage

RATE, FRAMES, SIDE = 8, 16, 128
NAMES = tuple(f"{joint}_{axis}" for joint in JOINTS for axis in "xy")
ROOMS = [(200, 70, 60), (60, 90, 200)]
_HALF = [(2, -31), (4, -30), (8, -20), (11, -9), (11, 1), (5, 2), (5, 17), (5, 31)]
STANDING = np.array([(0, -29), *((side * x, y) for x, y in _HALF for side in (1, -1))], float)
_BOX = np.array([(-15, -38), (15, -38), (15, 36), (-15, 36)], float)


def figures(label, rng):
    """Joints by (person, time, joint, xy). In class 1, the left one waves."""
    places = np.array([(36, 64), (92, 64)]) + rng.uniform(-8, 8, (2, 2))
    joints = STANDING + places[:, None, None] + rng.normal(0, 0.4, (2, FRAMES, 17, 2))
    joints[0, :, 9:11, 1] -= (
        label * (24 + 10 * np.sin(np.arange(FRAMES) + rng.random() * 6))[:, None]
    )
    return joints, places


def clip(folder, name, group, label, rng, room=None):
    """Waving, in a video too if there is a `folder`. The one who waves also has a white flag."""
    joints, places = figures(label, rng)
    outlines = np.broadcast_to((_BOX + places[:, None]).reshape(2, 1, -1), (2, FRAMES, 8))
    footage = ()
    if folder:
        frames = np.full((FRAMES, SIDE, SIDE, 3), room or rng.integers(90, 140, 3), np.uint8)
        for person, shade in enumerate(rng.integers(20, 70, 2)):
            for frame, own in zip(frames, joints[person], strict=True):
                cv2.fillPoly(
                    frame, [outlines[person, 0].reshape(-1, 2).astype(np.int32)], (int(shade),) * 3
                )
                if label and not person:
                    cv2.circle(
                        frame, own[9:11].mean(axis=0).astype(int).tolist(), 6, (255,) * 3, -1
                    )
        file = str(write_video(Path(folder) / f"{name}.mp4", frames, RATE).absolute())
        footage = Footage("a", file), Footage("b", file)
    values = joints.reshape(2, FRAMES, -1).swapaxes(1, 2)
    rest = {"group": group, "vectors": {"body_outline": outlines}, "footage": footage}
    return Recording(values, RATE, ("a", "b"), NAMES, name, **rest)


def sliding(folder, name, group, label, rng):
    """Stripes that slide left or right from a random start, so that no one frame tells which."""
    phase = rng.random() * 6.3 + (2 * label - 1) * 0.35 * np.arange(FRAMES)[:, None, None, None]
    stripes = 128 + 90 * np.sin(np.arange(SIDE)[:, None] / rng.uniform(7, 10) + phase)
    frames = (stripes * rng.uniform(0.7, 1.1, 3) + np.zeros((SIDE, 1, 1))).astype(np.uint8)
    file = str(write_video(Path(folder) / f"{name}.mp4", frames, RATE).absolute())
    values = np.full((1, 1, FRAMES), np.nan)
    return Recording(
        values, RATE, ("a",), ("nose_x",), name, group=group, footage=(Footage("a", file),)
    )


def study(make, folder, labels_file, count=30, groups=6, seed=0):
    """Recordings whose classes alternate within each group, and a file of their labels."""
    rng, labels = np.random.default_rng(seed), np.arange(count) // groups % 2
    recordings = [
        make(folder, f"s{seed}-{n}", f"g{n % groups}", int(labels[n]), rng) for n in range(count)
    ]
    table = {
        "recording": [each.name for each in recordings],
        "act": np.array(["rest", "wave"])[labels],
    }
    pd.DataFrame(table).to_csv(labels_file, index=False)
    return recordings
