"""Sound and dialogues that tests and benchmarks stage for themselves."""

import wave

import av
import numpy as np
from scipy import signal

RATE = 16_000


def babble(seed, spans, seconds):
    """A buzz in syllables of random vowels during `spans`, and how open its mouth is."""
    rng, sound, mouth = np.random.default_rng(seed), *np.zeros((2, round(seconds * RATE)))
    for now, end in spans:
        while end - now > 0.08:
            length = min(rng.uniform(0.12, 0.3), end - now)
            during = slice(round(now * RATE), round((now + length) * RATE))
            t = np.arange(during.stop - during.start) / RATE
            buzz = signal.sawtooth(2 * np.pi * rng.uniform(100, 200) * t)
            formants = rng.uniform([300, 900, 2200], [850, 2000, 3200])
            vowel = sum(signal.lfilter(*signal.iirpeak(hz, 8, RATE), buzz) for hz in formants)
            mouth[during] = rng.uniform(0.5, 1) * np.sin(np.pi * t / length) ** 2
            sound[during], now = 0.5 * vowel * (0.05 + mouth[during]), now + length
    return sound, mouth


def in_a_room(seed, sound, noise=0.05):
    """With echoes, a microphone's colouring, and noise as a share of the sound's level."""
    rng = np.random.default_rng(seed)
    echoes = np.r_[1, 0.02 * rng.normal(size=4000) * np.exp(-np.arange(4000) / 900)]
    heard = signal.lfilter(
        [1, -rng.uniform(0, 0.9)], 1, signal.fftconvolve(sound, echoes)[: sound.size]
    )
    heard += rng.normal(0, noise * heard.std(), sound.size)
    return 0.7 * heard / np.abs(heard).max()


def write_wav(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        file.writeframes((np.column_stack(channels) * 32767).astype("<i2").tobytes())
    return path


def write_film(path, pictures, sound, sound_start_s=0.0):
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", 25, {"crf": "18", "preset": "ultrafast", "g": "250"})
        video.codec_context.height, video.codec_context.width = pictures[0].shape[:2]
        audio = file.add_stream("aac", RATE, layout="mono")
        for picture in pictures:
            file.mux(
                video.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24"))
            )
        block = av.AudioFrame.from_ndarray(np.float32([sound]), "fltp", "mono")
        block.sample_rate, block.pts = RATE, round(sound_start_s * RATE)
        for stream, last in ((audio, block), (audio, None), (video, None)):
            file.mux(stream.encode(last))
    return path


def read_talker(path):
    """A GRID clip's 75 pictures, its sound, and on which pictures a word is being said."""
    with av.open(str(path)) as file:
        pictures = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
    with av.open(str(path)) as file:
        resampler = av.AudioResampler("fltp", "mono", RATE)
        blocks = [
            each.to_ndarray()[0] for f in file.decode(audio=0) for each in resampler.resample(f)
        ]
    sound, words = np.resize(np.concatenate(blocks), 3 * RATE), np.zeros(75, bool)
    if path.with_suffix(".align").exists():
        for start, end, word in map(str.split, path.with_suffix(".align").read_text().splitlines()):
            words[round(int(start) / 1000) : round(int(end) / 1000)] |= word not in ("sil", "sp")
    return (
        np.array(pictures)[np.minimum(np.arange(75), len(pictures) - 1)],
        sound / np.abs(sound).max() / 2,
        words,
    )


def stage_dialogue(path, left, right, partner, noise=0.0):
    """Two talkers side by side take turns with their clips. Returns who speaks, by frame.

    The silent one mouths another sentence, plays one backwards, or fidgets as between sentences.
    """
    pictures, sounds, truth = [], [], []
    for turn in range(2 * max(len(left), len(right))):
        side = turn % 2
        own, other = (clips[turn // 2 % len(clips)] for clips in (left, right)[:: 1 - 2 * side])
        order = {
            "mouths": np.roll(np.arange(75), 4 * turn - 12),
            "backwards": np.arange(75)[::-1],
            "fidgets": np.abs(np.arange(75) % 24 - 12),
        }[partner]
        pictures += list(np.concatenate([own[0], other[0][order]][:: 1 - 2 * side], axis=2))
        sounds.append(own[1])
        truth.append([own[2] & (side == 0), own[2] & (side == 1)])
    sound = np.concatenate(sounds)
    write_film(path, pictures, in_a_room(0, sound, noise) if noise else sound)
    return np.hstack(truth)
