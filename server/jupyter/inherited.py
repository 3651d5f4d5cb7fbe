"""The settings of NVIDIA's extension, which serve as defaults under the user's own choices.

Only Jupyter's process knows where JupyterLab keeps them. The daemon judges the values.
"""

from __future__ import annotations

import json
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jupyter_core.paths import jupyter_config_dir, jupyter_config_path

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp

PLUGIN = "jupyterlab-nvidia-nsight:plugin"
USER_FILE = "jupyterlab-nvidia-nsight/plugin.jupyterlab-settings"
# Far above any real file; JSON5 is slow to parse, and Jupyter waits for it.
FILE_BYTES_MAX = 1 << 20
DEPTH_MAX = 32


def read_inherited(serverapp: ServerApp | None) -> list[dict[str, Any]]:
    """Each file that has such settings, lowest priority first: {file, values} or {file, error}.
    With no server, they are looked for in JupyterLab's usual folders."""
    entries = [read_file(path, PLUGIN) for path in _override_files(serverapp)]
    entries.append(read_file(_user_settings_dir(serverapp) / USER_FILE, None))
    return [entry for entry in entries if entry.get("values") != {}]


def read_file(path: Path, plugin: str | None) -> dict[str, Any]:
    """One entry: the file's object, or its member `plugin`. A missing file has no values."""
    try:
        values = _as_object(_parse(_read_text(path)))
        if plugin is not None:
            values = _as_object(values.get(plugin, {}))
        _check_sendable(values, DEPTH_MAX)
    except (FileNotFoundError, NotADirectoryError):
        values = {}
    except (OSError, ValueError, RecursionError, ImportError) as error:
        return {"file": str(path), "error": str(error).replace("<string>:", "line ")}
    return {"file": str(path), "values": values}


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(FILE_BYTES_MAX + 1)
    if len(data) > FILE_BYTES_MAX:
        raise ValueError(f"it is larger than {FILE_BYTES_MAX} bytes")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252")


def _parse(text: str) -> object:
    try:
        return json.loads(text, parse_int=_integer)
    except ValueError:
        import json5  # Slow to load, and seldom needed.

        # Within brackets, a file that is empty or all comments is an empty list.
        documents = json5.loads(f"[{text}\n]", parse_int=_integer)
    if len(documents) > 1:
        raise ValueError("it holds more than one object")
    return documents[0] if documents else {}


def _integer(digits: str, base: int = 10) -> int | str:
    """Past 64 bits it stays text, which the daemon can name in a warning."""
    number = int(digits, base)
    return number if number.bit_length() < 64 else digits


def _check_sendable(value: object, depth_left: int) -> None:
    """The daemon could not parse these, and would lose its whole configuration with them."""
    if depth_left < 0:
        raise ValueError(f"it nests deeper than {DEPTH_MAX} levels")
    if isinstance(value, str) and b"\0" in value.encode():
        raise ValueError("a text in it holds a NUL character")
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("a number in it is not finite")
    if isinstance(value, (dict, list)):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_sendable(part, depth_left - 1)


def _as_object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError("the settings must be an object in braces")
    return value


def _lab_folder(serverapp: ServerApp | None, name: str) -> Path | None:
    """A folder option of JupyterLab, which may not have loaded yet, or not be installed."""
    if serverapp is None:
        return None
    point = serverapp.extension_manager.extension_points.get("lab")
    value = getattr(getattr(point, "app", None), name, None) or serverapp.config.LabApp.get(name)
    return Path(value) if isinstance(value, str) else None


def _user_settings_dir(serverapp: ServerApp | None) -> Path:
    usual = os.environ.get("JUPYTERLAB_SETTINGS_DIR") or f"{jupyter_config_dir()}/lab/user-settings"
    return _lab_folder(serverapp, "user_settings_dir") or Path(usual)


def _override_files(serverapp: ServerApp | None) -> list[Path]:
    """In the order in which JupyterLab applies them."""
    app_dir = _lab_folder(serverapp, "app_dir") or Path(
        os.environ.get("JUPYTERLAB_DIR") or f"{sys.prefix}/share/jupyter/lab"
    )
    folder = _lab_folder(serverapp, "app_settings_dir") or app_dir / "settings"
    return [
        *sorted([*folder.glob("overrides.d/*.json"), *folder.glob("overrides.d/*.json5")]),
        folder / "overrides.json",
        folder / "overrides.json5",
        *(
            Path(config, "labconfig", "default_setting_overrides.json")
            for config in reversed(jupyter_config_path())
        ),
    ]
