"""Finds the C program."""

import os
from importlib.metadata import files
from pathlib import Path


def find_executable() -> str:
    """Ours, even if the environment's bin folder is not on PATH."""
    installed = (
        str(Path(file.locate()).resolve())
        for file in files("cellsight") or []
        if file.parts[-2:] == ("bin", "cellsight")
    )
    return os.environ.get("CELLSIGHT_EXECUTABLE") or next(installed, "cellsight")
