"""A model only understands channels from the trackers that it was trained on."""

from collections.abc import Mapping, Sequence

from kinesics.core.errors import InputError
from kinesics.core.recording import Recording


def trackers_of(recordings: Sequence[Recording], channels: Sequence[str]) -> dict[str, list[str]]:
    """For each channel, the trackers that are known to have measured it."""
    return {
        name: sorted({r.source(p, name).tracker for r in recordings for p in r.people} - {""})
        for name in channels
    }


def require_one_tracker(trackers: Mapping[str, Sequence[str]], mix_trackers: bool) -> None:
    for name, own in trackers.items():
        if len(own) > 1 and not mix_trackers:
            raise InputError(
                f"{name} was measured by both {own[0]} and {own[1]}, and a model could learn the "
                "tracker in place of the behaviour. Use one, or set mix_trackers = true."
            )


def misfit(
    recording: Recording, trained_on: Mapping[str, Sequence[str]], mix_trackers: bool
) -> str:
    """Why a model cannot be used on a recording, or "" if it can."""
    has = {*recording.channels, *recording.composites}
    if missing := [name for name in trained_on if name not in has]:
        return (
            f"Recording {recording.name!r} lacks {', '.join(missing)}, which the model was trained "
            "on. Add them, or train again with the --channels that it has."
        )
    for name, own in trackers_of([recording], list(trained_on)).items():
        if trained_on[name] and set(own) - set(trained_on[name]) and not mix_trackers:
            return (
                f"Recording {recording.name!r} has {name} from {own[0]}, and the model was trained "
                f"on {trained_on[name][0]}'s. Use that tracker, or set mix_trackers = true."
            )
    return ""
