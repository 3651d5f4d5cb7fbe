"""What runs inside a kernel. It needs only IPython, so it works where Cellsight is not installed.

startup.py loads this package by its path, as `_cellsight_kernel`.
"""

import sys

from . import steps
from .magics import load_ipython_extension

__all__ = ["load_ipython_extension", "steps"]

# The daemon finds the steps under this name, also after `%load_ext cellsight`.
sys.modules.setdefault("_cellsight_kernel", sys.modules[__name__])
