"""`cellsight view`: reads the command line, and gives the server a root with only those files."""

from __future__ import annotations

import argparse
import contextlib
import os
import socket
import stat
import sys
import tempfile
from importlib.metadata import files
from pathlib import Path

MANIFEST_SUFFIX = ".cellsight.json"
EXIT_ERROR = 2
LOOPBACK = "127.0.0.1"
# Clear of 8888 and the ports after it, which JupyterLab takes.
USUAL_PORT = 8950
PORT_MAX = 65535


def port_number(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= PORT_MAX:
        raise argparse.ArgumentTypeError(f"{text} is not a number from 1 to {PORT_MAX}")
    return int(text)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cellsight view",
        description="Shows reports in your browser, without JupyterLab. A folder, or several "
        "Nsight Systems reports, open as the ranks of one job.",
    )
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="a report, or a job's folder")
    add("--compare", action="store_true", help="compare two reports or two folders: BEFORE AFTER")
    add("--no-browser", action="store_true", help="only print the address")
    add("--port", type=port_number, metavar="N", help="listen on this port, or fail")
    add("--nsys", type=os.path.abspath, metavar="PATH", help="as nsys.installationPath")
    add("--ncu", type=os.path.abspath, metavar="PATH", help="as ncu.installationPath")
    options = parser.parse_intermixed_args(arguments)
    # `job/*` names the manifests too, and each is found beside its report.
    options.files = [file for file in options.files if not file.name.endswith(MANIFEST_SUFFIX)]
    if not options.files:
        parser.error(f"name the report, not its manifest: leave out {MANIFEST_SUFFIX}")
    if options.compare and [file.is_dir() for file in options.files] not in (
        [True, True],
        [False, False],
    ):
        parser.error("--compare takes two reports or two folders: BEFORE AFTER")
    return options


def find_page() -> Path | None:
    """The folder of the page's files, which are built and installed with the extension."""
    installed = (
        Path(file.locate()).resolve().parent
        for file in files("cellsight") or []
        if file.parts[-2:] == ("page", "page.js")
    )
    return next(installed, None)


def link_into(root: Path, named: list[Path]) -> list[dict[str, object]]:
    """Links each file or folder into `root`, behind the folders that tell it from the others."""
    real = [Path(os.path.realpath(file)) for file in named]
    is_folder = [stat.S_ISDIR(file.stat().st_mode) for file in named]
    top = os.path.commonpath([file.parent for file in real])
    paths = {file: str(file.relative_to(top)) for file in real}
    for file, path in paths.items():
        str(file).encode()  # The daemon's lists are JSON, so this must not fail.
        # What is inside a linked folder is there already, and that folder is not ours to write in.
        if paths.keys().isdisjoint(file.parents):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).symlink_to(file)
    return [{"path": paths[file], "folder": folder} for file, folder in zip(real, is_folder)]


def listen(port: int | None) -> socket.socket:
    """Without a `port`, the usual one, or any that is free."""
    if port is None:
        with contextlib.suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    return socket.create_server((LOOPBACK, port or 0))


def fail(message: str) -> int:
    print(f"cellsight view: {message}", file=sys.stderr)
    return EXIT_ERROR


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    with tempfile.TemporaryDirectory(prefix="cellsight-view-") as name:
        folder = Path(name)
        try:
            links = link_into(folder / "root", options.files)
        except OSError as error:
            return fail(f"cannot open {error.filename}: {error.strerror}.")
        except UnicodeEncodeError as error:
            return fail(f"the path {error.object!r} is not UTF-8. Rename it, or copy the file.")
        page = find_page()
        if page is None:
            return fail(
                "this installation has no viewer, as it was built with -Dlabextension=false. "
                "Install Cellsight without that option, or use `cellsight report`."
            )
        try:
            listener = listen(options.port)
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            return fail(f"cannot listen on port {options.port}: {cause}. Choose another --port.")
        from .view_server import ViewServer  # Slow to import, so mistakes are named first.

        server = ViewServer(folder, page, {"links": links, "compare": options.compare})
        server.serve(listener, {"nsys": options.nsys, "ncu": options.ncu}, not options.no_browser)
    return 0
