"""What JupyterLab says of the installed extension."""

import re
import subprocess
import sys


def test_jupyterlab_finds_the_extension_compatible():
    command = [sys.executable, "-m", "jupyterlab.labextensions", "list"]
    listing = subprocess.check_output(command, stderr=subprocess.STDOUT, text=True)
    assert re.search(r"cellsight v.*OK", listing), listing
