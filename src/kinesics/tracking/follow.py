"""Following every face through a video: detect now and then, fit the mesh on every frame.

A trail ends at the least doubt: a cut, a jump in the face's picture, or two faces that meet.
Ending costs little, since `people` joins the pieces again, but a trail that slid from one person
to another could not be taken apart.
"""

import itertools
import math

import numpy as np

from kinesics.core import limits
from kinesics.tracking.measure import FaceMeter
from kinesics.tracking.motion import Box, Motion, body_box
from kinesics.tracking.search import search_tiles
from kinesics.tracking.trail import Sighting, Trail
from kinesics.video.aligned import tight
from kinesics.video.faces import same_face
from kinesics.video.frame import Frame, Geometry, Square

_SEARCH_EVERY_S, _SEARCH_IDLE_S = 0.25, 1.0
_STIRRING_SHARE = 0.0005
_SEEK_LOST_EVERY_S = 0.1
_CONFIRM_EVERY_S = 1.0
_RESIZED = 0.15
_PATIENCE_S = 3.0
_KEEP_CONFIDENCE = 0.5
_START_CONFIDENCE = 0.9
_SURE_CONFIDENCE = 0.9999
_SAME_PICTURE = 0.7  # The correlation between a face's aligned pictures in consecutive frames.
_CALM_SHARE = 0.1
_CUT_SHARE = 0.3
_SIZES = (0.82, 1.33)  # The mesh's square over the detector's, for a sound fit.
_ROOM = 0.45
_SURROUNDINGS = 3.0
_SMALLEST_SQUARE = 30


class FaceFollower:
    """Give `step` every frame in order. `trails` holds what it has found."""

    def __init__(self, meter: FaceMeter, geometry: Geometry) -> None:
        self.trails: list[Trail] = []
        self._meter, self._networks = meter, meter.faces
        self._open: list[Trail] = []
        self._tiles = search_tiles(geometry)
        self._next_tile = itertools.cycle(self._tiles[1:] or self._tiles)
        self._searches = self._frames = 0
        self._searched_at, self._changed = -math.inf, math.nan

    def step(self, time: float, frame: Frame | None, motion: Motion | None) -> None:
        """`frame` is None where it is damaged, and `motion` where the one before is no use."""
        changed = motion.share(Box.of(self._tiles[0])) if motion else math.nan
        if _is_jump(changed, self._changed) or motion is None:
            self._open, self._searches, self._searched_at, motion = [], 0, -math.inf, None
        self._changed = changed
        if frame:
            self._open = [trail for trail in self._open if time - trail.seen_at <= _PATIENCE_S]
            self._follow(time, frame, motion)
            for area in self._areas_to_search(time, motion):
                for square in self._networks.detect(frame, area):
                    self._take(time, frame, square)
        for trail in self._open:
            box = body_box(
                trail.square, (other.square for other in self._open if other is not trail)
            )
            trail.record(time, frame, self._meter, motion.share(box) if motion else math.nan)
        self._frames += 1

    def _follow(self, time: float, frame: Frame, motion: Motion | None) -> None:
        """Move each face on by one frame."""
        followed = [trail for trail in self._open if not trail.lost]
        for trail in followed:
            changed = motion.share(Box.of(tight(trail.square))) if motion else math.nan
            jumped, trail.changed = _is_jump(changed, trail.changed), changed
            if changed < _CALM_SHARE and trail.holds(time, frame):
                continue
            seen = Sighting.of(frame, self._networks.mesh(frame, trail.square))
            alike = float(np.vdot(seen.face, trail.sighting.face)) / float(
                np.vdot(seen.face, seen.face) + 1
            )
            kept = _is_sound(seen, _KEEP_CONFIDENCE) and alike >= _SAME_PICTURE
            kept = kept and not jumped
            then, side = trail.confirmed
            resized = abs(math.log(max(seen.square.side, 1) / side)) > _RESIZED
            if kept and (resized or time - then >= _CONFIRM_EVERY_S):
                kept, trail.confirmed = self._is_confirmed(frame, seen), (time, seen.square.side)
            if kept:
                trail.refit(time, seen)
            else:
                trail.lost, trail.sought_at = True, -math.inf
        for one, other in itertools.combinations([t for t in followed if not t.lost], 2):
            if same_face(one.square, other.square):
                one.lost = other.lost = True
                one.sought_at = -math.inf

    def _is_confirmed(self, frame: Frame, seen: Sighting) -> bool:
        """Ask the detector, since the mesh can cling to part of a face or to what replaced it."""
        found = self._networks.detect(frame, _surroundings(seen.square))
        if near := [square for square in found if _overlap(square, seen.square)]:
            return any(_agree(square, seen.square) for square in near)
        return seen.mesh.confidence >= _SURE_CONFIDENCE

    def _areas_to_search(self, time: float, motion: Motion | None) -> list[Square]:
        """Around each lost face, and in turns the whole frame or a tile with movement."""
        areas = []
        for trail in self._open:
            if trail.lost and time - trail.sought_at >= _SEEK_LOST_EVERY_S:
                trail.sought_at = time
                areas.append(_surroundings(trail.square))
        waited = time - self._searched_at
        if waited >= _SEARCH_IDLE_S or (waited >= _SEARCH_EVERY_S and self._is_stirring(motion)):
            if not (self._searches and motion):
                areas += self._tiles
            elif self._searches % 2:
                tiles = itertools.islice(self._next_tile, len(self._tiles))
                areas += itertools.islice((t for t in tiles if motion.share(Box.of(t)) > 0), 1)
            else:
                areas.append(self._tiles[0])
            self._searched_at, self._searches = time, self._searches + 1
        return areas

    def _is_stirring(self, motion: Motion | None) -> bool:
        """Whether something moves that is none of the people who are being followed."""
        bodies = [body_box(trail.square, ()) for trail in self._open if not trail.lost]
        return motion is None or not bodies or motion.share_outside(bodies) > _STIRRING_SHARE

    def _take(self, time: float, frame: Frame, detected: Square) -> None:
        """Start a trail on a detected face. The search for a face that was lost there ends."""
        if self._is_followed(detected) or len(self._open) > 2 * limits.MAX_PEOPLE:
            return
        mesh = self._networks.mesh(frame, detected)
        if mesh.confidence < _KEEP_CONFIDENCE:
            return
        # Fit again, as the detector's square is not the one that tracking will use.
        seen = Sighting.of(frame, self._networks.mesh(frame, mesh.next_square()))
        if not _is_sound(seen, _START_CONFIDENCE) or not _agree(detected, seen.square):
            return
        if self._is_followed(seen.square):
            return
        apart = {t: math.dist(t.square[:2], seen.square[:2]) for t in self._open if t.lost}
        nearest = min(apart, key=apart.__getitem__, default=None)
        if nearest and apart[nearest] < seen.square.side:
            self._open.remove(nearest)
        self.trails.append(Trail(self._frames, time, seen))
        self._open.append(self.trails[-1])

    def _is_followed(self, square: Square) -> bool:
        """Whether it lies on a face that has a trail. The networks see second faces in hair."""
        return any(_overlap(square, trail.square) for trail in self._open if not trail.lost)


def _overlap(square: Square, face: Square) -> bool:
    return math.dist(square[:2], face[:2]) < _ROOM * face.side


def _agree(detected: Square, fitted: Square) -> bool:
    return same_face(detected, fitted) and _SIZES[0] < fitted.side / detected.side < _SIZES[1]


def _is_jump(changed: float, before: float) -> bool:
    """Whether the share of changed pixels rose faster than any movement makes it."""
    return changed > _CUT_SHARE + 2 * before


def _is_sound(sighting: Sighting, confidence: float) -> bool:
    return sighting.mesh.confidence >= confidence and sighting.square.side >= _SMALLEST_SQUARE


def _surroundings(face: Square) -> Square:
    return Square(face.x, face.y, face.side * _SURROUNDINGS)
