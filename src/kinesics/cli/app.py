"""Arguments in, exit status out. Each command imports its work only once it runs."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Parameter

from kinesics.cli.terminal import progress_bars, say, summarise
from kinesics.core.errors import KinesicsError
from kinesics.core.version import __version__

app = App(
    name="kinesics",
    help="Nonverbal synchrony from video or face-tracker files, always beside its chance level.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)

Out = Annotated[Path, Parameter(name=["--out", "-o"], help="The folder to write.")]
Jobs = Annotated[int | None, Parameter(help="Threads to use. Default: one for each core.")]
People = Annotated[int | None, Parameter(help="How many people each video shows.")]
Neutral = Annotated[str | None, Parameter(help="When faces are at rest, in seconds, such as 0,5.")]
Expressions = Annotated[
    Literal["default", "dbn"] | None, Parameter(help="Our network, or the deep belief network.")
]
Overlay = Annotated[bool | None, Parameter(help="Also write videos with the tracking drawn on.")]
Config = Annotated[Path | None, Parameter(help="A TOML file with further settings.")]


@app.command(sort_key=0)
def analyze(
    inputs: list[Path],
    /,
    *,
    out: Out,
    only: str | None = None,
    channels: str | None = None,
    rate: float | None = None,
    people_in_columns: str | None = None,
    people: People = None,
    neutral_s: Neutral = None,
    expression_model: Expressions = None,
    overlay: Overlay = None,
    config: Config = None,
    jobs: Jobs = None,
    seed: int | None = None,
) -> int:
    """Run every analysis that the data allow, and write tables and a report.

    Parameters
    ----------
    inputs
        A study.csv, a folder of earlier results, or the videos and tables of one recording.
    only
        The analyses to run, separated by commas: synchrony, leadership, conditions.
    channels
        The channels to analyse, such as AU12,motion. Default: all that two people have.
    rate
        Hz, for tables with no time column.
    people_in_columns
        Each table is a recording whose columns are people and hold this channel, as in MEA.
    seed
        The seed of the time shifts. Default: 0.
    """
    from kinesics.pipeline import commands

    with progress_bars() as progress:
        results = commands.analyze(
            inputs,
            out,
            only=only,
            channels=channels,
            rate=rate,
            people_in_columns=people_in_columns,
            people=people,
            neutral_s=neutral_s,
            expression_model=expression_model,
            overlay=overlay,
            config=config,
            jobs=jobs,
            seed=seed,
            progress=progress,
        )
    return summarise(results)


@app.command(sort_key=1)
def extract(
    videos: list[Path],
    /,
    *,
    out: Out,
    people: People = None,
    neutral_s: Neutral = None,
    expression_model: Expressions = None,
    overlay: Overlay = None,
    config: Config = None,
    jobs: Jobs = None,
) -> int:
    """Turn videos into tracks, without analysing them.

    Parameters
    ----------
    videos
        Videos, each a recording of its own, or a study.csv.
    """
    from kinesics.pipeline import commands

    with progress_bars() as progress:
        results = commands.extract(
            videos,
            out,
            people=people,
            neutral_s=neutral_s,
            expression_model=expression_model,
            overlay=overlay,
            config=config,
            jobs=jobs,
            progress=progress,
        )
    return summarise(results)


@app.command(sort_key=2)
def demo(*, out: Out, seed: int = 0, jobs: Jobs = None) -> int:
    """Simulate a small study with a known truth, and analyse it.

    Parameters
    ----------
    seed
        Another seed gives another study.
    """
    from kinesics.pipeline import commands

    with progress_bars() as progress:
        results = commands.demo(out, seed=seed, jobs=jobs, progress=progress)
    return summarise(results)


@app.command(sort_key=3)
def simulate(
    kind: Literal["mimicry", "independent", "stimulus"],
    /,
    *,
    out: Out,
    groups: int | None = None,
    duration_s: float | None = None,
    rate: float | None = None,
    strength: float | None = None,
    lag_s: float | None = None,
    gaps: float | None = None,
    seed: int | None = None,
) -> int:
    """Write a study and its truth, for power analysis and tests.

    Parameters
    ----------
    kind
        B answers A; nobody responds to anything; or everyone responds to the same film.
    groups
        How many pairs. Default: 12.
    duration_s
        The length of each recording. Default: 180.
    rate
        Hz. Default: 25.
    strength
        The share of smiles that are answered. Default: 0.8.
    lag_s
        The delay of the answer. Default: 0.6.
    gaps
        The share of frames that are lost. Default: 0.03.
    seed
        Default: 0.
    """
    from kinesics.pipeline import commands

    study = commands.simulate(
        kind,
        out,
        groups=groups,
        duration_s=duration_s,
        rate=rate,
        strength=strength,
        lag_s=lag_s,
        gaps=gaps,
        seed=seed,
    )
    say(f"Wrote {study}, with truth.csv beside it.")
    return 0


@app.command(sort_key=4)
def models(*, out: Out | None = None) -> int:
    """Fetch the face models now, or into a folder for a machine with no network."""
    from kinesics.pipeline import commands

    say(f"The models are in {commands.models(out)}")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns 0 when done, 1 if some recordings failed, and 2 for bad input or usage."""
    try:
        return app(arguments, exit_on_error=False) or 0
    except CycloptsError:
        return 2
    except KinesicsError as error:
        say(f"Error: {error}", sys.stderr)
    except OSError as error:
        say(f"Error: {error.filename or 'A file'}: {error.strerror or error}.", sys.stderr)
    return 2
