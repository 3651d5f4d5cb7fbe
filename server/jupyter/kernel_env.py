"""What a kernel's environment needs for the magics to be there without `%load_ext`."""

from pathlib import Path

STARTUP = str(Path(__file__).parent / "kernel" / "startup.py")


def kernel_environment(env: dict[str, str]) -> dict[str, str]:
    """The variables to add to `env`. The user's own start-up file is run by ours."""
    own = env.get("PYTHONSTARTUP", "")
    if own == STARTUP:
        own = env.get("CELLSIGHT_USER_STARTUP", "")
    return {"PYTHONSTARTUP": STARTUP, "CELLSIGHT_USER_STARTUP": own}
