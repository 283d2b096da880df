"""The pairs of people in a study, channel by channel."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kinesics.core import channels
from kinesics.core.arrays import Floats
from kinesics.core.errors import InputError
from kinesics.core.recording import Recording

KEYS = ["recording", "person_a", "person_b", "channel"]
CONTEXT = ["group", "condition", "role_a", "role_b"]
_ALL_COMPOSITES = "expressions"


@dataclass(frozen=True, eq=False)
class Pair:
    """Two people of one recording, on one channel."""

    recording: Recording
    people: tuple[str, str]
    channel: str

    @property
    def key(self) -> tuple[str, str, str, str]:
        """Recording, person_a, person_b, channel."""
        return self.recording.name, *self.people, self.channel

    @property
    def by_role(self) -> list[str]:
        """The two in an order that is the same in every recording, however the study lists them."""
        return sorted(self.people, key=lambda name: (self._role(name), name))

    @property
    def kind(self) -> tuple[str, ...]:
        """What two pairs must share to be each other's strangers."""
        roles = map(self._role, self.by_role)
        trackers = (self.recording.source(name, self.channel).tracker for name in self.by_role)
        return self.channel, self.recording.condition, *roles, *trackers

    @cached_property
    def shared(self) -> slice:
        """From the first frame that both people have to the last."""
        a, b = map(self.signal, self.people)
        both = np.flatnonzero(~np.isnan(a + b))
        return slice(int(both[0]), int(both[-1]) + 1) if both.size else slice(0, 0)

    @property
    def frames(self) -> int:
        return self.shared.stop - self.shared.start

    @property
    def seconds(self) -> float:
        return self.frames / self.recording.rate

    def signal(self, person: str) -> Floats:
        return self.recording.signal(person, self.channel)

    def units(self, person: str) -> Floats:
        """The channel's action units during the shared time, by (unit, time)."""
        return self.recording.units(person, self.channel)[:, self.shared]

    def describe(self) -> dict[str, object]:
        """The pair's `KEYS` and `CONTEXT`, to start its row in a table."""
        context = self.recording.group, self.recording.condition, *map(self._role, self.people)
        return dict(zip(KEYS + CONTEXT, self.key + context, strict=True))

    def obstacle(self, mix_trackers: bool) -> str:
        """Why no analysis can compare these two signals, or "" if they can be."""
        trackers = {self.recording.source(name, self.channel).tracker for name in self.people}
        if len(trackers := trackers - {""}) > 1 and not mix_trackers:
            return (
                f"Measured by different trackers ({' and '.join(sorted(trackers))}). "
                "Set mix_trackers = true to compare them."
            )
        for name in self.people:
            signal = self.signal(name)
            if np.isnan(signal).all():
                return f"No data for {name} on this channel."
            if np.nanmin(signal) == np.nanmax(signal):
                return f"The channel never changes for {name}."
        return "" if self.frames else "The two never have data at the same time."

    def _role(self, person: str) -> str:
        return self.recording.roles.get(person, "")


def pairs_of(recordings: Sequence[Recording], wanted: Sequence[str]) -> Iterator[Pair]:
    """Every pair on the `wanted` channels, or by default on those that two people have."""
    chosen = choose_channels(recordings, wanted)
    for recording in recordings:
        present = recording.channels
        if chosen:
            names = [name for name in chosen if name in present or name in recording.composites]
        else:
            names = [
                name
                for name in present
                if channels.is_analysed_by_default(name, present) and _holders(recording, name) > 1
            ]
        for people, name in itertools.product(itertools.combinations(recording.people, 2), names):
            yield Pair(recording, people, name)


def choose_channels(recordings: Sequence[Recording], wanted: Sequence[str]) -> list[str]:
    """The study's spelling of each `wanted` channel. "expressions" stands for all composites."""
    composites = [name for recording in recordings for name in recording.composites]
    own = [name for recording in recordings for name in recording.channels]
    known = {name.casefold(): name for name in own + composites}
    chosen = []
    for name in wanted:
        key = channels.canonical(name).casefold()
        if key == _ALL_COMPOSITES and key not in known and composites:
            chosen += composites
            continue
        if key not in known:
            raise InputError(
                f"No recording has a channel {name!r}. Choose from {', '.join(known.values())}."
            )
        chosen.append(known[key])
    return list(dict.fromkeys(chosen))


def _holders(recording: Recording, channel: str) -> int:
    """How many people the channel was validly measured for, even if every frame failed."""
    if not recording.sources:
        return len(recording.people)
    return sum(channel in own and own[channel].validated for own in recording.sources.values())
