"""Commands that start a kernel under a tool with no Jupyter server: the kernelspec's, the one that
installs it, and `cellsight run` of a notebook. Nothing here needs jupyter_server."""
