"""Time every feature: the command on its first run and warm, the Python call, and a baseline.

    python benchmarks/speed.py [NAME ...]

A first run starts without compiled kernels. Inputs are made anew from seeds that nothing else uses.
The other speed_*.py scripts and video.py hold single parts against their peers. Needs Linux.
"""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import DATA, best_ms, kinesics_command, missed, table, target
from scale import openface
from speed_leadership import by_statsmodels
from speed_synchrony import by_numpy

import kinesics
from kinesics.video.decode import Stretch, Video
from kinesics.video.encode import video_writer

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import planted

SEED = 7351
scratch = Path(tempfile.mkdtemp())


class Case(NamedTuple):
    """A command with its inputs and flags, and a baseline's name and seconds."""

    feature: str
    size: str
    command: str
    inputs: tuple
    flags: dict = {}  # noqa: RUF012
    baseline: Callable[[], tuple[str, float]] | None = None


@cache
def study(kind: str, groups: int, duration_s: float) -> Path:
    design = {"groups": groups, "duration_s": duration_s, "seed": SEED + groups}
    design |= {"rate": 30} if kind == "mimicry" else {}
    return kinesics.simulate(kind, scratch / f"{kind}-{groups}-{duration_s}", **design)


def signals(path: Path) -> np.ndarray:
    files = pd.read_csv(path)["file"][:2]
    return np.nan_to_num([pd.read_csv(path.parent / file)["AU12"] for file in files])


def with_pandas(path: Path) -> tuple[str, float]:
    start = time.perf_counter()
    for file in pd.read_csv(path)["file"]:
        pd.read_csv(path.parent / file)
    return "pandas, only reading", time.perf_counter() - start


def analyses() -> Iterator[Case]:
    for groups, seconds in ((10, 120), (100, 600)):
        pairs, size = study("mimicry", groups, seconds), f"{groups} pairs, {seconds // 60} min"

        def numpy(path=pairs, groups=groups):
            (x, y), count = signals(path), 3 * groups * min(groups, 20)
            return "NumPy, as many pairs", count * best_ms(lambda: by_numpy(x, y)) / 1000

        def statsmodels(path=pairs, count=3 * groups):
            series = signals(path)
            return "statsmodels' Granger", count * best_ms(
                lambda: by_statsmodels(series, None)
            ) / 1000

        yield Case("synchrony", size, "analyze", (pairs,), {"only": "synchrony"}, numpy)
        yield Case("leadership", size, "analyze", (pairs,), {"only": "leadership"}, statsmodels)
        yield Case(
            "every analysis",
            size,
            "analyze",
            (pairs,),
            {},
            lambda a=numpy, b=statsmodels: ("Both above", a()[1] + b()[1]),
        )
    (config := scratch / "all.toml").write_text(
        'only = ["synchrony"]\n[synchrony]\nmeasures = "all"'
    )
    for groups in (3, 20):
        pairs = study("mimicry", groups, 180)
        yield Case(
            "all measures",
            f"{groups} pairs, 3 min",
            "analyze",
            (pairs,),
            {"config": config},
            lambda p=pairs: with_pandas(p),
        )
    for groups in (2, 40):
        tables, only = study("group", groups, 600), {"only": "influence,attention"}
        yield Case(
            "influence, attention",
            f"{groups} groups, 10 min",
            "analyze",
            (tables,),
            only,
            lambda p=tables: with_pandas(p),
        )


def files() -> Iterator[Case]:
    for minutes in (2, 30):
        pair = [
            openface(scratch / f"{name}{minutes}.csv", 1800 * minutes, seed=n)
            for n, name in enumerate("ab")
        ]

        def pandas(pair=pair):
            return "pandas, only reading", 2 * best_ms(lambda: pd.read_csv(pair[0])) / 1000

        yield Case(
            "OpenFace, AU12",
            f"A pair, {minutes} min",
            "analyze",
            (pair,),
            {"channels": "AU12"},
            pandas,
        )
    for groups in (2, 40):
        tables, size = study("group", groups, 600), f"{groups} groups, 10 min"
        kinesics.analyze(tables, results := scratch / f"results-{groups}", only="attention")
        yield Case(
            "export", size, "export", (results,), {"to": "elan"}, lambda p=tables: with_pandas(p)
        )
        yield Case(
            "init",
            size,
            "init",
            (tables.parent / "simulated",),
            {},
            lambda p=tables: with_pandas(p),
        )


def learning() -> Iterator[Case]:
    for groups in (10, 100):
        pairs = study("mimicry", groups, 120 if groups == 10 else 600)
        rated = pd.read_csv(pairs)[["recording"]].drop_duplicates()
        rated.assign(bond=np.random.default_rng(SEED).integers(1, 6, groups)).to_csv(
            labels := scratch / f"bond-{groups}.csv", index=False
        )
        kinesics.train("ratings", pairs, labels, model := scratch / f"bond-{groups}")
        size, floor = f"{groups} pairs", lambda p=pairs: with_pandas(p)
        yield Case("train ratings", size, "train", ("ratings", pairs), {"labels": labels}, floor)
        yield Case("predict ratings", size, "predict", (model, pairs), {}, floor)
    (config := scratch / "off.toml").write_text('[impressions]\nnetwork = "off"')
    for groups in (6, 24):
        games = study("games", groups, 300)
        flags = {"labels": games.with_name("labels.csv"), "config": config}
        flags["outcome"] = pd.read_csv(flags["labels"]).columns[-1]
        yield Case(
            "train impressions",
            f"{groups} games, 5 min",
            "train",
            ("impressions", games),
            flags,
            lambda p=games: with_pandas(p),
        )


def engagement() -> Iterator[Case]:
    for count in (15, 90):
        (folder := scratch / f"clips-{count}").mkdir()
        clips = planted.study(planted.clip, folder, labels := folder / "labels.csv", count, 5, SEED)
        kinesics.analyze(clips, tracks := folder / "tracks", only="attention")
        kinesics.train("engagement", tracks, labels, model := folder / "model")
        size, real = f"{count} clips, tracked", lambda count=count: ("Real time", 2 * count)
        yield Case(
            "train engagement", size, "train", ("engagement", tracks), {"labels": labels}, real
        )
        yield Case("predict engagement", size, "predict", (model, tracks), {}, real)
        if count == 15:
            yield Case("explain engagement", size, "explain", (model, tracks), {}, real)


def videos() -> Iterator[Case]:
    if not DATA.is_dir():
        return
    with Video(DATA / "videos/four-people.mp4") as video:
        frames = [frame.picture(960, 540)[:, ::-1].copy() for _, frame in video.frames(Stretch())][
            ::2
        ]
    for seconds in (5, 60):
        with video_writer(path := scratch / f"table-{seconds}.mp4", 30) as write:
            for number in range(30 * seconds):
                write((frames + frames[::-1])[number % (2 * len(frames))], number / 30)
        for name, flags in (("extract", {}), ("extract --body", {"body": True})):
            yield Case(
                name,
                f"Four people, {seconds} s",
                "extract",
                (path,),
                flags,
                lambda s=seconds: ("Real time", s),
            )


def demo() -> Iterator[Case]:
    yield Case("demo", "", "demo", ())


def timed(case: Case, is_first: bool) -> tuple:
    out = scratch / "out"
    flags = case.flags | ({} if case.command == "init" else {"out": out})
    words = [word for each in case.inputs for word in (each if isinstance(each, list) else [each])]
    words += [
        word
        for name, value in flags.items()
        for word in [f"--{name}", value][: 1 + (value is not True)]
    ]

    def afresh() -> None:
        shutil.rmtree(out, ignore_errors=True)
        if case.command == "init":
            (case.inputs[0] / "study.csv").unlink(missing_ok=True)

    def command() -> float:
        afresh()
        return kinesics_command(case.command, *words).wall_s

    def call() -> float:
        afresh()
        start = time.perf_counter()
        getattr(kinesics, case.command)(*case.inputs, **flags)
        return time.perf_counter() - start

    first = np.nan
    if is_first:
        with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
            first = command()
        del os.environ["NUMBA_CACHE_DIR"]
        call()
    warm, python = command(), call()
    name, seconds = case.baseline() if case.baseline else ("", np.nan)
    if case.command == "demo":
        name = target("30 s and 5 s", first < 30 and warm < 5)
    cells = [
        f"{each:.{2 if each < 1 else 1}f}".replace("nan", "")
        for each in (first, warm, python, seconds)
    ]
    return case.feature, case.size, *cells, name


if __name__ == "__main__":
    parts, seen = (
        {f.__name__: f for f in (demo, analyses, files, learning, engagement, videos)},
        set(),
    )

    def rows() -> Iterator[tuple]:
        yield (
            "`--help`",
            "",
            "",
            f"{min(kinesics_command('--help').wall_s for _ in range(3)):.2f}",
            "",
            "",
            "",
        )
        for case in (case for name in sys.argv[1:] or parts for case in parts[name]()):
            yield timed(case, case.feature not in seen)
            seen.add(case.feature)

    try:
        table(
            ["Feature", "Input", "First run", "Command", "Python", "Baseline", "Which is"], rows()
        )
    finally:
        shutil.rmtree(scratch)
    sys.exit(bool(missed))
