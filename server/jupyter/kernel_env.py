"""What a kernel's environment needs for the magics to be there without `%load_ext`."""

from collections.abc import Mapping
from pathlib import Path

from .kernel.client import KERNEL_VARIABLES

STARTUP = str(Path(__file__).parent / "kernel" / "startup.py")


def without_kernel_variables(env: Mapping[str, str]) -> dict[str, str]:
    """`env` for a new kernel, less what describes the kernel that we may be running inside."""
    return {name: value for name, value in env.items() if name not in KERNEL_VARIABLES}


def kernel_environment(env: dict[str, str]) -> dict[str, str]:
    """The variables to add to `env`. The user's own start-up file is run by ours."""
    own = env.get("PYTHONSTARTUP", "")
    if own == STARTUP:
        own = env.get("CELLSIGHT_USER_STARTUP", "")
    return {"PYTHONSTARTUP": STARTUP, "CELLSIGHT_USER_STARTUP": own}
