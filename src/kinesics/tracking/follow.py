"""Following every face through a video: detect now and then, fit the mesh on every frame."""

import itertools
import math

from kinesics.core import limits
from kinesics.tracking.motion import Motion, body_box
from kinesics.tracking.search import search_tiles
from kinesics.tracking.trail import Trail
from kinesics.video.faces import FaceNetworks, Mesh, same_face
from kinesics.video.frame import Frame, Geometry, Square

_SEARCH_EVERY_S = 0.25
_SEEK_LOST_EVERY_S = 0.1
_CONFIRM_EVERY_S = 1.0
_PATIENCE_S = 3.0
_KEEP_CONFIDENCE = 0.5
_START_CONFIDENCE = 0.9
_SURROUNDINGS = 3.0
_SMALLEST_SQUARE = 30


class FaceFollower:
    """Give `step` every frame in order. `trails` holds what it has found."""

    def __init__(self, networks: FaceNetworks, geometry: Geometry) -> None:
        self.trails: list[Trail] = []
        self._networks = networks
        self._open: list[Trail] = []
        self._tiles = search_tiles(geometry)
        self._next_tile = itertools.cycle(self._tiles[1:])
        self._searches = self._frames = 0
        self._searched_at = -math.inf

    def step(self, time: float, frame: Frame | None, motion: Motion | None) -> None:
        """Add a row to each open trail. `frame` is None where it is damaged."""
        self._open = [trail for trail in self._open if time - trail.seen_at <= _PATIENCE_S]
        if frame is None:
            for trail in self._open:
                trail.see(time, None)
        else:
            self._follow(time, frame)
            for area in self._areas_to_search(time):
                for square in self._networks.detect(frame, area):
                    self._take(time, frame, square)
        for trail in self._open:
            others = [t.square for t in self._open if t is not trail and not t.is_still]
            share = motion.share(body_box(trail.square, others)) if motion else math.nan
            trail.record(time, frame, self._networks, share)
        self._frames += 1

    def _follow(self, time: float, frame: Frame) -> None:
        """Move each face on by one frame. If two trails land on one face, the older wins."""
        taken: list[Square] = []
        for trail in self._open:
            if trail.mesh:
                mesh = self._networks.mesh(frame, trail.square)
                square = mesh.next_square()
                kept = mesh.confidence >= _KEEP_CONFIDENCE and square.side >= _SMALLEST_SQUARE
                kept = kept and not any(same_face(square, other) for other in taken)
                if kept and time - trail.confirmed_at >= _CONFIRM_EVERY_S:
                    kept, trail.confirmed_at = self._is_face(frame, square), time
                trail.see(time, mesh if kept else None)
                taken += [square] * kept

    def _is_face(self, frame: Frame, square: Square) -> bool:
        """Ask the detector, since the mesh can cling to whatever has replaced a face."""
        found = self._networks.detect(frame, _surroundings(square))
        return any(same_face(square, other) for other in found)

    def _areas_to_search(self, time: float) -> list[Square]:
        """Around each lost face, and in turns the whole frame or one of its tiles."""
        areas = []
        for trail in self._open:
            if not trail.mesh and time - trail.sought_at >= _SEEK_LOST_EVERY_S:
                trail.sought_at = time
                areas.append(_surroundings(trail.square))
        if time - self._searched_at >= _SEARCH_EVERY_S:
            if not self._searches:
                areas += self._tiles
            else:
                whole = self._searches % 3 == 0 or len(self._tiles) == 1
                areas.append(self._tiles[0] if whole else next(self._next_tile))
            self._searched_at, self._searches = time, self._searches + 1
        return areas

    def _take(self, time: float, frame: Frame, detected: Square) -> None:
        """Give a detected face to the lost trail that it is nearest to, or start a new one."""
        if self._is_followed(detected) or (mesh := self._settle(frame, detected)) is None:
            return
        square = mesh.next_square()
        if self._is_followed(square) or square.side < _SMALLEST_SQUARE:
            return
        lost = {t: _distance(t.square, square) for t in self._open if not t.mesh}
        trail = min(lost, key=lost.__getitem__, default=None)
        if trail is None or lost[trail] > 1:
            if len(self._open) > 2 * limits.MAX_PEOPLE:
                return
            trail = Trail(self._frames, time, square)
            self._open.append(trail)
            self.trails.append(trail)
        trail.confirmed_at = time
        trail.see(time, mesh)

    def _is_followed(self, square: Square) -> bool:
        return any(same_face(square, trail.square) for trail in self._open if trail.mesh)

    def _settle(self, frame: Frame, square: Square) -> Mesh | None:
        """Fit twice, as the detector's square is not the one that tracking will use."""
        mesh = self._networks.mesh(frame, square)
        if mesh.confidence >= _KEEP_CONFIDENCE:
            mesh = self._networks.mesh(frame, mesh.next_square())
        return mesh if mesh.confidence >= _START_CONFIDENCE else None


def _surroundings(face: Square) -> Square:
    return Square(face.x, face.y, face.side * _SURROUNDINGS)


def _distance(a: Square, b: Square) -> float:
    """In sides of the smaller square, with a difference in size counting too."""
    return math.hypot(a.x - b.x, a.y - b.y) / min(a.side, b.side) + abs(math.log(a.side / b.side))
