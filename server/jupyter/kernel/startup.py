# Run through PYTHONSTARTUP, in the user's namespace, by a Python that may not have Cellsight.
# It has no docstring, which would become the user's `__doc__`.


def _cellsight_startup() -> None:
    import importlib.util
    import os
    import sys
    from pathlib import Path

    folder = Path(sys._getframe().f_code.co_filename).parent
    # IPython lends this folder to sys.path, where it could hide the user's modules.
    if str(folder) in sys.path:
        sys.path.remove(str(folder))

    # The kernel's children get the environment that they would have had without us.
    own = os.environ.pop("CELLSIGHT_USER_STARTUP", "")
    os.environ.pop("PYTHONSTARTUP", None)
    if own:
        os.environ["PYTHONSTARTUP"] = own

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    try:
        spec = importlib.util.spec_from_file_location("_cellsight_kernel", folder / "__init__.py")
        if shell is not None and spec is not None and spec.loader is not None:
            package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(package)
            package.load_ipython_extension(shell)
    finally:
        path = Path(own).expanduser()
        if path.is_file():
            globals()["__file__"] = str(path)
            if shell is None:
                exec(compile(path.read_bytes(), path, "exec"), globals())
            elif path.suffix in (".ipy", ".ipynb"):
                shell.safe_execfile_ipy(str(path), raise_exceptions=True)
            else:
                shell.safe_execfile(str(path), globals(), raise_exceptions=True)


try:
    _cellsight_startup()
finally:
    del _cellsight_startup
