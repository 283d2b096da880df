"""Writing a simulated study as the files that a lab would have."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kinesics.core.errors import OutputError
from kinesics.core.recording import Recording
from kinesics.formats.tidy import write_tidy
from kinesics.pipeline.folder import check_writable, publish, staging

_OURS = re.compile(r"(dyad|group)-\d+_[A-H]\.csv")


def write_study(recordings: Sequence[Recording], truth: pd.DataFrame, folder: Path) -> Path:
    """A table for each person, study.csv and truth.csv. An earlier simulation is replaced."""
    check_writable(folder)
    earlier = []
    if (folder / "truth.csv").exists() and (folder / "simulated").is_dir():
        tables = (p for p in folder.glob("simulated/*.csv") if _OURS.fullmatch(p.name))
        earlier = ["study.csv", "truth.csv", *(f"simulated/{path.name}" for path in tables)]
    elif (folder / "study.csv").exists():
        raise OutputError(f"{folder}: holds a study that is not simulated. Choose another folder.")
    rows = []
    with staging(folder) as stage:
        (stage / "simulated").mkdir()
        for recording in recordings:
            for person, table in recording.to_frame().groupby("person"):
                file = f"simulated/{recording.name}_{person}.csv"
                table.drop(columns="person").round(4).to_csv(stage / file, index=False)
                row = {"recording": recording.name, "person": person, "file": file}
                row |= {"role": recording.roles[person]} if recording.roles else {}
                rows.append({**row, **recording.attributes.get(person, {})})
        study = pd.DataFrame(rows)
        write_tidy(study, stage / "study.csv")
        write_tidy(truth, stage / "truth.csv")
        publish(stage, folder, earlier, keep=False)
    return folder / "study.csv"
