"""Profile notebook cells with Nsight Systems and Nsight Compute.

Kernels import this too, so it loads nothing until it is asked.
"""

from typing import Any


def __getattr__(name: str) -> str:
    if name == "__version__":
        from importlib.metadata import version

        return version("cellsight")
    raise AttributeError(f"module 'cellsight' has no attribute {name!r}")


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .extension import Cellsight

    return [{"module": "cellsight", "app": Cellsight}]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext cellsight`, for a kernel that did not get the magics as it started."""
    from .kernel import load_ipython_extension as load

    load(shell)
