"""Voice activity: when someone, anyone, is talking."""

import numpy as np
from scipy import ndimage, special

from kinesics.core.arrays import Floats
from kinesics.sound.listening import FRAME_RATE, SILENT, Sound

_FLOOR_S, _PEAK_S = 8.0, 4.0
_ABOVE_FLOOR_DB, _BELOW_PEAK_DB = 4.0, 32.0
_PERIODIC = 0.26
_VOWEL_WITHIN_S = 0.25
_PAUSE_S, _SHORTEST_S = 0.25, 0.08


def level_db(sound: Sound, bands: slice = slice(1, None)) -> Floats:
    return 10 * np.log10(sound.power[:, bands].sum(axis=1) + SILENT)


def voice_activity(sound: Sound) -> Floats:
    """The probability of a voice at each of the sound's frames.

    A voice stands clear of the noise of the last and next few seconds, and is never far from a
    vowel, which has a pitch. Pauses too short to end an utterance count as voice.
    """
    level = level_db(sound)
    steady = ndimage.uniform_filter1d(level, _frames(0.1))
    floor = _opened(steady, _FLOOR_S)
    peak = ndimage.maximum_filter1d(steady, _frames(_PEAK_S))
    loud = special.expit((level - np.maximum(floor + _ABOVE_FLOOR_DB, peak - _BELOW_PEAK_DB)) / 0.7)
    pitched = special.expit((ndimage.median_filter(sound.periodic, 7) - _PERIODIC) / 0.02)
    vowel = ndimage.maximum_filter1d(
        _opened(np.minimum(loud, pitched), 0.03), _frames(2 * _VOWEL_WITHIN_S)
    )
    return _opened(-_opened(-_opened(np.minimum(loud, vowel), 0.03), _PAUSE_S), _SHORTEST_S)


def _frames(seconds: float) -> int:
    return round(seconds * FRAME_RATE) | 1


def _opened(values: Floats, seconds: float) -> Floats:
    """Without the rises that last less than this."""
    return ndimage.grey_opening(values, _frames(seconds))
