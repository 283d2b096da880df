"""Following every face through a video: detect now and then, and fit the mesh from frame to frame.

A trail ends at the least doubt: a cut, a jump in the face's picture, or two faces that meet.
Ending costs little, since `identity` joins the pieces again, but a trail that slid from one person
to another could not be taken apart.
"""

import itertools
import math

from kinesics.core import limits
from kinesics.tracking.measure import FaceMeter
from kinesics.tracking.motion import Box, Jumps, Motion, body_box
from kinesics.tracking.search import Search
from kinesics.tracking.sighting import Sighting, overlap, resized, surroundings
from kinesics.tracking.trail import Trail
from kinesics.video.faces import same_face
from kinesics.video.frame import Frame, Geometry, Square

_SEEK_LOST_EVERY_S = 0.1
_SETTLE_S = 0.4
_PATIENCE_S = 3.0


class FaceFollower:
    """Give `step` every frame in order. `trails` holds what it has found."""

    def __init__(self, meter: FaceMeter, geometry: Geometry) -> None:
        self.trails: list[Trail] = []
        self._meter, self._search = meter, Search(geometry)
        self._whole, self._cuts = Box(0, 0, geometry.width, geometry.height), Jumps()
        self._open: list[Trail] = []
        self._frames = 0

    def step(self, time: float, frame: Frame | None, motion: Motion | None) -> None:
        """`frame` is None where it is damaged, and `motion` where the one before is no use."""
        if motion is None or self._cuts.at(motion.share(self._whole)):
            self._open, motion = [], None
        if frame:
            self._open = [trail for trail in self._open if time - trail.seen_at <= _PATIENCE_S]
            if motion:
                self._follow(time, frame, motion)
            for area in self._areas_to_search(time, motion):
                for square in self._meter.faces.detect(frame, area):
                    self._take(time, frame, square)
        for trail in self._open:
            others = (other.square for other in self._open if other is not trail)
            share = motion.share(body_box(trail.square, others)) if motion else math.nan
            trail.record(time, frame, self._meter, share)
        self._frames += 1

    def followed(self) -> list[Trail]:
        return [trail for trail in self._open if not trail.lost]

    def _follow(self, time: float, frame: Frame, motion: Motion) -> None:
        for trail in self.followed():
            trail.advance(time, frame, motion, self._meter.faces)
        for one, other in itertools.combinations(self.followed(), 2):
            if same_face(one.square, other.square):
                one.lost = other.lost = True

    def _areas_to_search(self, time: float, motion: Motion | None) -> list[Square]:
        areas = []
        for trail in self._open:
            if trail.lost and time - trail.sought_at >= _SEEK_LOST_EVERY_S:
                trail.sought_at = time
                areas.append(surroundings(trail.square))
        return areas + self._search.due(time, motion, [trail.square for trail in self.followed()])

    def _take(self, time: float, frame: Frame, detected: Square) -> None:
        """Start a trail on a detected face. The search for a face that was lost there ends."""
        if self._has_trail(detected) or len(self._open) > 2 * limits.MAX_PEOPLE:
            return
        seen = Sighting.of_detection(self._meter.faces, frame, detected)
        if seen is None or self._has_trail(seen.square):
            return
        apart = {t: math.dist(t.square[:2], seen.square[:2]) for t in self._open if t.lost}
        lost_here = [trail for trail in apart if apart[trail] < seen.square.side]
        if any(time - t.seen_at < _SETTLE_S and resized(seen.square, t.square) for t in lost_here):
            return
        if lost_here:
            self._open.remove(min(lost_here, key=apart.__getitem__))
        self.trails.append(Trail(self._frames, time, seen))
        self._open.append(self.trails[-1])

    def _has_trail(self, square: Square) -> bool:
        return any(overlap(square, trail.square) for trail in self.followed())
