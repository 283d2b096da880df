"""Training on coded clips: every model and augmentation that was asked for, on the same folds."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from kinesics.core.arrays import Floats
from kinesics.core.errors import InputError
from kinesics.core.model import Model, prefixed
from kinesics.core.options import Options
from kinesics.core.tables import tidy
from kinesics.core.work import Workers
from kinesics.engagement.augment import SWAPPING, Augmenter
from kinesics.engagement.clips import Clip, Clips
from kinesics.engagement.coding import Coding
from kinesics.engagement.pictures import Pictures
from kinesics.engagement.prediction import clip_names, prediction_rows, timeline
from kinesics.engagement.recognisers import Kind, Task
from kinesics.engagement.scoring import class_scores, majority, p_of_skill
from kinesics.learning.devices import GET_TORCH, has_torch
from kinesics.learning.folds import group_folds
from kinesics.learning.scores import score_table
from kinesics.learning.task import Learned, common_trackers
from kinesics.stats.fdr import ALPHA

_HOW_TO_GET = {
    "video": "Give the videos, or a folder that extract made of them.",
    "joints": "Give videos, tracks from 'extract --body', or tables of joints.",
    "signals": "Check that people are found in the recordings.",
}


def kinds_of(options: Options) -> list[Kind]:
    """The models to compare. The first is the one that is kept."""
    return list(dict.fromkeys(Kind.named(name, options) for name in options.model.split(",")))


def train(
    recordings: Sequence[Clips],
    coding: Coding,
    augmenter: Augmenter,
    folder: Path,
    options: Options,
    workers: Workers,
) -> Learned:
    """Folds are by group, and are dealt before anything is balanced or varied."""
    kinds, notes = kinds_of(options), [*coding.notes, *augmenter.notes]
    notes += _outside(recordings, coding.items)
    usable, lacking = _usable([clip for each in recordings for clip in each.clips], kinds, options)
    notes += lacking
    rows: dict[str, list[dict[str, Any]]] = {"scores": [], "predictions": []}
    about, arrays = list[dict[str, Any]](), dict[str, np.ndarray]()
    for number, (outcome, classes) in enumerate(coding.classes.items()):
        items = coding.items[coding.items["outcome"] == outcome]
        labels = {
            (row.recording, (row.start_s, row.end_s)): row.label for row in items.itertuples()
        }
        clips = [clip for clip in usable if (clip.recording, clip.span) in labels]
        given, groups = [labels[c.recording, c.span] for c in clips], [c.group for c in clips]
        folds = group_folds(
            groups, options.engagement.folds, options.seed, f"The outcome {outcome!r}"
        )
        if len(classes := [name for name in classes if name in given]) < 2:
            raise InputError(
                f"Every clip has the same class of {outcome!r}. Code some of another, or check "
                "--cuts."
            )
        notes += _rare(outcome, given, groups)
        y = np.array([classes.index(name) for name in given])
        task = Task(clips, y, len(classes), folds, options, augmenter, folder, workers)
        unseen = dict[tuple[str, str], Floats]()
        for kind, augment in itertools.product(kinds, dict.fromkeys(options.augment)):
            recogniser, parts = task.fit(kind, augment, keep=not unseen)
            if not unseen:
                kept, unseen["default", augment] = recogniser, parts[""]
            for part, chances in parts.items():
                unseen.setdefault((part or kind.name, augment), chances)
        rows["scores"] += [
            {"outcome": outcome} | row for row in _scores(task, unseen, coding, outcome)
        ]
        found = prediction_rows(clips, outcome, classes, unseen["default", options.augment[0]])
        rows["predictions"] += [
            row | {"label": label, "group": group, "fold": fold + 1}
            for row, label, group, fold in zip(found, given, groups, folds.tolist(), strict=True)
        ]
        arrays |= prefixed(str(number), {**kept.arrays, "coded": clip_names(clips)})
        about.append({"outcome": outcome, "classes": classes, "signals": list(kept.signals)})

    scores = score_table(rows["scores"]).assign(augment=[row["augment"] for row in rows["scores"]])
    for each in about:
        own = scores[(scores["outcome"] == each["outcome"]) & (scores["metric"] == "accuracy")]
        each["has_skill"] = bool(own["q"].iloc[0] <= ALPHA)
    has_pictures = any("/pictures/" in name for name in arrays)
    kind = Kind("signals") if kinds[0].name == "default" and not has_pictures else kinds[0]
    if kind.name == "signals" and options.model == "default":
        why = "there is no video." if has_torch() else f"PyTorch is missing. {GET_TORCH}"
        notes.append(f"The model uses the pair's signals alone, since {why}")
    names = (
        []
        if kind.frames and kind.name != "default"
        else dict.fromkeys(n for r in recordings for n in r.trackers)
    )
    described = {
        **{"model": kind.name, "is_small": kind.is_small, "augment": options.augment[0]},
        **{"clip_s": coding.clip_s, "backbone": options.engagement.backbone, "outcomes": about},
        "trackers": common_trackers(
            recordings, [n for n in names if n == "nose_x" or not kind.spec], options.mix_trackers
        ),
        "crops": any(each.has_outlines for each in recordings),
        "settings": {"channels": list(options.channels)},
    }
    predictions = timeline(rows["predictions"], ["label", "group", "fold"])
    tables = {
        "scores": scores,
        "predictions": predictions,
        "confusion": _confusion(predictions, about),
    }
    return Learned(Model("engagement", described, arrays), tables | coding.tables, notes)


def _outside(recordings: Sequence[Clips], items: pd.DataFrame) -> list[str]:
    lost = {(each.name, *span): each.extent for each in recordings for span in each.outside}
    found = [
        f"{row.where} ({row.start_s:g} to {row.end_s:g} s, where {row.recording} ends at "
        f"{extent[1]:.1f})"
        for row in items.drop_duplicates("where").itertuples()
        if (extent := lost.get((row.recording, row.start_s, row.end_s)))
    ]
    if found and not any(each.clips for each in recordings):
        raise InputError(
            f"Every label lies outside its recording, such as {found[0]}. Give times in seconds."
        )
    return (
        [f"Left out {len(found)} label(s) outside their recording: {_some(found)}."]
        if found
        else []
    )


def _usable(
    clips: list[Clip], kinds: Sequence[Kind], options: Options
) -> tuple[list[Clip], list[str]]:
    """The clips that every model can take, and notes on the others."""
    notes = []
    for kind in kinds:
        if lost := [clip for clip in clips if kind.lacks(clip)]:
            what = kind.lacks(lost[0])
            if len(lost) == len(clips):
                raise InputError(
                    f"The model {kind.name} needs {what}, and no clip has any. {_HOW_TO_GET[what]}"
                )
            notes.append(f"Left out {len(lost)} clip(s) without {what}: {_some(clip_names(lost))}.")
            clips = [clip for clip in clips if not kind.lacks(clip)]
    if alone := [clip for clip in clips if clip.note]:
        notes.append(
            f"Someone is missing from {len(alone)} clip(s), which are kept: "
            f"{_some(clip_names(alone))}."
        )
    filmed = [(clip, clip.pictures) for clip in clips if clip.pictures]
    for what, field, augments in (
        ("face to swap", "meshes", SWAPPING),
        ("face to cut out", "faces", ["cutout"]),
        ("body to mask", "outlines", ["general", "mixed"]),
    ):
        if set(augments) & set(options.augment):
            bare = [
                c for c, path in filmed if np.isnan(getattr(Pictures.load(path, 4), field)).all()
            ]
            if bare:
                notes.append(
                    f"No {what} in {len(bare)} clip(s), so that step is skipped: "
                    f"{_some(clip_names(bare))}."
                )
    return clips, notes


def _rare(outcome: str, labels: Sequence[str], groups: Sequence[str]) -> list[str]:
    spread = Counter(label for label, _ in set(zip(labels, groups, strict=True)))
    return [
        f"The class {label!r} of {outcome} is seen in one group only, so in the test it is never "
        "found, and the model may take that group's looks for it. Code it in more groups."
        for label in sorted(spread)
        if spread[label] == 1
    ]


def _scores(
    task: Task, unseen: Mapping[tuple[str, str], Floats], coding: Coding, outcome: str
) -> Iterator[dict[str, Any]]:
    groups, seed = [clip.group for clip in task.clips], task.options.seed
    guesses = {key: chances.argmax(axis=1) for key, chances in unseen.items()}
    for (model, augment), own in (
        guesses | {("baseline", ""): majority(task.y, task.folds)}
    ).items():
        for row in class_scores(task.y, own, groups, task.classes, seed):
            is_tested = row["metric"] == "accuracy" and model != "baseline"
            yield row | {
                "model": model,
                "augment": augment,
                "p": p_of_skill(task.y, own, groups) if is_tested else None,
            }
    group_of = {clip.recording: clip.group for clip in task.clips}
    pairs = coding.pairs[
        (coding.pairs["outcome"] == outcome) & coding.pairs["recording"].isin(list(group_of))
    ]
    if len(pairs):
        codes, names = pd.factorize(pairs[["one", "other"]].to_numpy().ravel())
        rows = class_scores(
            codes[::2], codes[1::2], list(pairs["recording"].map(group_of)), len(names), seed
        )
        yield from (row | {"model": "coders", "augment": ""} for row in rows)


def _confusion(predictions: pd.DataFrame, about: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    counts = Counter(
        zip(predictions["outcome"], predictions["label"], predictions["prediction"], strict=True)
    )
    cells = [
        (own["outcome"], *two)
        for own in about
        for two in itertools.product(own["classes"], repeat=2)
    ]
    rows = ({"outcome": c[0], "label": c[1], "class": c[2], "clips": counts[c]} for c in cells)
    return tidy(rows, ["outcome", "label", "class", "clips"]).rename(
        columns={"class": "prediction"}
    )


def _some(names: Any) -> str:
    return "; ".join(names[:5]) + (f"; and {len(names) - 5} more" if len(names) > 5 else "")
