"""Profile notebook cells with Nsight Systems and Nsight Compute.

`cellsight.open(path)`, `cellsight.last()` and `cellsight.compare(a, b)` read reports. Kernels
import this too, so it loads nothing until it is asked.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .asking import ReportError as ReportError
    from .records import Finding as Finding
    from .records import Record as Record
    from .records import Summary as Summary
    from .records import Table as Table
    from .reports import Comparison as Comparison
    from .reports import Report as Report
    from .reports import compare as compare
    from .reports import last as last
    from .reports import open as open  # noqa: A004

_MODULES = {
    "ReportError": "asking",
    **dict.fromkeys(("Finding", "Record", "Summary", "Table"), "records"),
    **dict.fromkeys(("Comparison", "Report", "compare", "last", "open"), "reports"),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version("cellsight")
    if name in _MODULES:
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)
    raise AttributeError(f"module 'cellsight' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*_MODULES, "__version__"]


def _jupyter_server_extension_points() -> list[dict[str, Any]]:
    from .extension import Cellsight

    return [{"module": "cellsight", "app": Cellsight}]


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext cellsight`, for a kernel that did not get the magics as it started."""
    from .kernel import load_ipython_extension as load

    load(shell)
