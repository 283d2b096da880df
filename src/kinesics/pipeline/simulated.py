"""Writing a simulated study as the files that a lab would have."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kinesics.core.errors import OutputError
from kinesics.core.recording import Recording
from kinesics.formats.tidy import write_tidy
from kinesics.pipeline.folder import check_writable, publish, staging


def write_study(recordings: Sequence[Recording], truth: pd.DataFrame, folder: Path) -> Path:
    """A table for each person, study.csv and truth.csv. An earlier simulation is replaced."""
    check_writable(folder)
    earlier = []
    if (folder / "truth.csv").exists() and (folder / "simulated").is_dir():
        tables = folder.glob("simulated/dyad-*_[AB].csv")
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
                rows.append((recording.name, person, file, recording.roles[person]))
        study = pd.DataFrame(rows, columns=["recording", "person", "file", "role"])
        write_tidy(study, stage / "study.csv")
        write_tidy(truth, stage / "truth.csv")
        publish(stage, folder, earlier, keep=False)
    return folder / "study.csv"
