"""Kernels that run under a tool with no Jupyter server: how they are started, the kernelspec that
starts one, and `cellsight run` of a notebook. Nothing here needs jupyter_server."""
