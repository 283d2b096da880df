"""Utterances, the gaps and overlaps between them, and who holds the floor."""

from typing import Any, NamedTuple

import numpy as np

from kinesics.core.recording import Recording
from kinesics.core.runs import runs_of

_PAUSE_S, _SHORTEST_S = 0.2, 0.1
_REACTION_S = 0.2  # What began less than this earlier cannot have been responded to.
_LOOK_BACK = 3
_BRIEF_S = 1.0
_CUT_IN_S = 0.5


class Utterance(NamedTuple):
    start_s: float
    end_s: float
    person: str


def utterances(recording: Recording) -> list[Utterance]:
    """In order of their starts: as annotated, or else each stretch of `speaking`."""
    first_s, last_s = recording.start_s, recording.start_s + recording.duration_s
    found = [
        Utterance(max(event.start_s, first_s), min(event.end_s, last_s), event.person)
        for event in recording.events
        if event.kind == "speech"
    ]
    annotated = {each.person for each in found}
    for person in recording.people if "speaking" in recording.channels else ():
        spans = runs_of(recording.signal(person, "speaking") >= 0.5) / recording.rate + first_s
        if person not in annotated and len(spans):
            apart = spans[1:, 0] - spans[:-1, 1] >= _PAUSE_S - 1e-6
            starts, ends = spans[np.r_[True, apart], 0], spans[np.r_[apart, True], 1]
            joined = zip(starts.tolist(), ends.tolist(), strict=True)
            found += [Utterance(a, b, person) for a, b in joined if b - a >= _SHORTEST_S - 1e-6]
    return sorted(found, key=lambda each: each.start_s)


def turn_rows(said: list[Utterance]) -> list[dict[str, Any]]:
    """A row for each utterance, with its `kind`, and its `gap_s` if it `follows` someone else's.

    The floor passes with an utterance that outlasts the holder's, unless it is brief and the
    holder goes on next. One that begins half a second or more before the holder ends interrupts.
    """
    rows: list[dict[str, Any]] = []
    holder = None
    for index, own in enumerate(said):
        kind = "turn"
        if holder and holder.person == own.person:
            kind = "continuation"
        elif holder:
            is_brief = own.end_s - own.start_s < _BRIEF_S
            goes_on = [each.person for each in said[index + 1 : index + 2]] == [holder.person]
            if own.end_s <= holder.end_s or (is_brief and goes_on):
                kind = "backchannel" if is_brief else "overlap"
            elif (
                holder.end_s - own.start_s >= _CUT_IN_S
                and own.start_s - holder.start_s >= _REACTION_S
            ):
                kind = "interruption"
        row = own._asdict() | {
            "kind": kind,
            "interrupted": holder.person if holder and kind == "interruption" else "",
        }
        if before := _responded_to(own, said[max(index - _LOOK_BACK, 0) : index]):
            row |= {"follows": before.person, "gap_s": round(own.start_s - before.end_s, 6)}
        rows.append(row)
        if kind not in ("backchannel", "overlap"):
            holder = own
    return rows


def _responded_to(own: Utterance, earlier: list[Utterance]) -> Utterance | None:
    """The other's utterance from whose end the floor transfer offset counts, if there is one."""
    if not earlier:
        return None
    others = [each for each in reversed(earlier) if each.person != own.person]
    if earlier[-1].person == own.person:
        return next((each for each in others if each.end_s > earlier[-1].end_s), None)
    return next((e for e in others if own.start_s - e.start_s >= _REACTION_S - 1e-9), others[0])
