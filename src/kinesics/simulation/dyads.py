"""Studies of pairs in which we decide who follows whom."""

import numpy as np
import pandas as pd

from kinesics.core.recording import Recording
from kinesics.simulation.design import Design
from kinesics.simulation.signals import drop_outs, random_bursts, render, respond

_PEOPLE = ("A", "B")
ROLES = {"A": "interviewer", "B": "guest"}
# Seconds between bursts, the share of the design's strength, and the scale of the values.
_CHANNELS = {"AU12": (6.0, 1.0, 1.0), "motion": (4.0, 0.8, 0.05), "AU04": (9.0, 0.0, 1.0)}


def simulate_dyads(design: Design) -> tuple[list[Recording], pd.DataFrame]:
    """A recording for each group, and the truth: a row for each pair and channel."""
    times = design.times
    shared, *streams = np.random.default_rng(design.seed).spawn(design.groups + 1)
    film = {n: random_bursts(shared, design.duration_s, c[0]) for n, c in _CHANNELS.items()}
    recordings, truth = [], []
    for number, rng in enumerate(streams, 1):
        name = f"dyad-{number:0{len(str(design.groups))}d}"
        values = np.empty((len(_PEOPLE), len(_CHANNELS), times.size))
        for index, (channel, (every_s, share, scale)) in enumerate(_CHANNELS.items()):
            strength = design.strength * share
            a, b = (random_bursts(rng, design.duration_s, every_s) for _ in _PEOPLE)
            if design.kind == "mimicry":
                b = respond(rng, b, a, strength, design.lag_s)
            elif design.kind == "stimulus":
                a, b = (respond(rng, own, film[channel], strength, 0.0) for own in (a, b))
            values[:, index] = [scale * render(rng, bursts, times) for bursts in (a, b)]
            coupled = design.kind == "mimicry" and strength > 0
            leader = "A" if coupled and design.lag_s else ""
            lag_s = design.lag_s if coupled else np.nan
            truth.append((name, *_PEOPLE, channel, coupled, leader, lag_s))
        for person in values:
            person[:, drop_outs(rng, times, design.gaps)] = np.nan
        recordings.append(
            Recording(values, design.rate, _PEOPLE, tuple(_CHANNELS), name, roles=ROLES)
        )
    columns = ["recording", "person_a", "person_b", "channel", "coupled", "leader", "lag_s"]
    return recordings, pd.DataFrame(truth, columns=columns)
