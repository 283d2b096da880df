"""`Part`: one stretch of a video, tracked without knowing of the others.

Where the video is cut into stretches depends on the file alone. So they can run on any number of
cores, or on different days, and give the same result.
"""

import math
from array import array
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kinesics.core.arrays import Floats
from kinesics.tracking.bodies.follow import BodyFollower, BodyPiece, slot_of
from kinesics.tracking.follow import FaceFollower
from kinesics.tracking.identity import PLACE, Face, distance
from kinesics.tracking.measure import FaceMeter
from kinesics.tracking.motion import Box, Motion
from kinesics.tracking.trail import Piece
from kinesics.video.decode import Stretch, Video

LONGEST_FRAME_S = 0.25  # A variable rate can hold a frame this long. Longer is a gap.
_SAME_PLACE = 0.4


class Part(NamedTuple):
    """`regions[frame, region]` is motion. The counts are of frames that were of no use."""

    times: Floats
    regions: Floats
    pieces: list[Piece]
    damaged: int
    repeated: int
    bodies: list[BodyPiece]


def track_part(
    video: Video,
    stretch: Stretch,
    regions: Sequence[Box],
    meter: FaceMeter | None,
    report: Callable[[float], None],
    bodies: BodyFollower | None = None,
) -> Part:
    """Holds two frames at a time. `report` is told the seconds done, every few frames."""
    times, shares = array("d"), array("f")
    follower = FaceFollower(meter, video.geometry) if meter else None
    before = None
    for time, frame in video.frames(stretch):
        # Time-lapse footage has nothing but long steps.
        usual = (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else math.inf
        motion = None
        if frame and before and time - times[-1] <= max(LONGEST_FRAME_S, 1.5 * usual):
            motion = Motion(before, frame)
        shares.extend(motion.share(box) if motion else math.nan for box in regions)
        if follower:
            follower.step(time, frame, motion)
        is_sampled = slot_of(time) > slot_of(times[-1]) if times else stretch.first is None
        if bodies and follower and frame and is_sampled:
            bodies.step(time, frame, [trail.square for trail in follower.followed()])
        times.append(time)
        before = frame
        if len(times) % 8 == 0:
            report(time - times[0])
    pieces = [trail.piece() for trail in follower.trails] if follower else []
    in_regions = np.array(shares).reshape(len(times), len(regions))
    found = bodies.pieces() if bodies else []
    return Part(np.array(times), in_regions, pieces, video.damaged, video.repeated, found)


def stitch(parts: Sequence[Part]) -> tuple[Floats, Floats, list[Face]]:
    """The whole video's times and regions, and its pieces chained across the seams.

    Each part begins with the frame that the one before ends with. Only the earlier part knows
    that frame's motion, and a face that both saw there in one place is the same face.
    """
    times, regions, chains = [], [], list[list[Piece]]()
    reaching_seam: list[list[Piece]] = []
    frames, last_time = 0, -math.inf
    for part in (part for part in parts if part.times.size):
        shared = int(part.times[0] <= last_time)
        waiting, reaching_seam = reaching_seam, []
        for piece in part.pieces:
            chain = _continued(piece, waiting) if shared and piece.first == 0 else None
            if chain is None:
                chains.append(chain := [])
            if piece.end == part.times.size:
                reaching_seam.append(chain)
            skip = shared if piece.first == 0 else 0
            if len(piece.rows) > skip:
                first = frames - shared + piece.first + skip
                chain.append(piece._replace(first=first, rows=piece.rows[skip:]))
        times.append(part.times[shared:])
        regions.append(part.regions[shared:])
        frames, last_time = frames + part.times.size - shared, part.times[-1]
    return np.concatenate(times), np.concatenate(regions), list(map(Face, filter(None, chains)))


def _continued(piece: Piece, waiting: list[list[Piece]]) -> list[Piece] | None:
    for index, chain in enumerate(waiting):
        if chain and distance(chain[-1].rows[-1, PLACE], piece.rows[0, PLACE]) < _SAME_PLACE:
            return waiting.pop(index)
    return None
