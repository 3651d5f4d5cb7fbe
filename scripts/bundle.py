"""Turns a wheel that was built against a conda environment into a self-contained one.

Usage: bundle.py WHEEL ENVIRONMENT GLIBC_MINOR_VERSION OUTPUT_FOLDER

`auditwheel repair` does not fit. It leaves out GLib, which slim containers lack; it refuses the
libstdc++ that conda-forge's libzmq needs, even when that is bundled; and it swaps the executable
for a script that cannot find it after `pip install --user`.
Here the executable stays in <prefix>/bin and loads all but glibc from <prefix>/lib/cellsight.
"""

from __future__ import annotations

import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LIBRARY_FOLDER = "lib/cellsight"
GLIBC_LIBRARY = re.compile(r"ld-linux|lib(c|dl|m|pthread|resolv|rt|util)\.so")
# SQLite is in the public domain, which SPDX calls "blessing": there is no text to pass on.
LICENCES_WITHOUT_TEXT = {"blessing"}
NOTICE = """\
The libraries in {} are conda-forge's builds, without their debugging symbols.
They are linked dynamically, so you may replace any of them. Each package below holds the
recipe that names its source code, and the folders beside this file hold the licences.
"""


def run(*argv: str | Path) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout


def set_library_path(executable: Path, path: str) -> None:
    # RPATH, unlike RUNPATH, outranks the LD_LIBRARY_PATH that clusters' modules set.
    run("patchelf", "--force-rpath", "--set-rpath", path, executable)


def needed_libraries(executable: Path, environment: Path) -> dict[str, Path]:
    """The environment's files that the executable loads, by the name that it asks for."""
    set_library_path(executable, str(environment / "lib"))
    loaded = re.findall(r"(\S+) => (/.*) \(", run("ldd", executable))
    files = {name: Path(path).resolve() for name, path in loaded}
    return {name: file for name, file in files.items() if environment in file.parents}


def audit(file: Path, bundled: set[str], glibc_minor: int) -> None:
    """Ends the build if the file needs more of the system than the wheel's tag promises."""
    headers = run("objdump", "--private-headers", file)
    for name in re.findall(r"NEEDED +(\S+)", headers):
        if name not in bundled and not GLIBC_LIBRARY.match(name):
            sys.exit(f"{file.name} needs {name}, which is not in the conda environment.")
    for minor in re.findall(r" GLIBC_2\.(\d+)", headers.partition("Version References")[2]):
        if int(minor) > glibc_minor:
            sys.exit(f"{file.name} needs glibc 2.{minor}, which is later than 2.{glibc_minor}.")


def owning_packages(files: set[Path], environment: Path) -> list[dict[str, Any]]:
    records = (json.loads(p.read_text()) for p in sorted(environment.glob("conda-meta/*.json")))
    return [r for r in records if any(environment / file in files for file in r["files"])]


def licence_files(package: dict[str, Any]) -> list[Path]:
    root = Path(package["extracted_package_dir"])
    candidates = [*root.glob("info/licenses/**/*"), *root.glob("share/licenses/**/*")]
    files = [file for file in candidates if file.is_file()]
    if not files and package["license"] not in LICENCES_WITHOUT_TEXT:
        sys.exit(f"{package['name']} comes with no licence text in {root}.")
    return files


def copy_licences(packages: list[dict[str, Any]], folder: Path, library_folder: str) -> None:
    lines = [NOTICE.format(library_folder)]
    for package in packages:
        name = package["name"]
        for file in licence_files(package):
            (folder / name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / name)
        lines.append(f"{name} {package['version']}, build {package['build']}: {package['license']}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def bundle(tree: Path, environment: Path, glibc_minor: int) -> None:
    (data,) = tree.glob("*.data")
    (metadata,) = tree.glob("*.dist-info")
    executable = data / "scripts/cellsight"
    libraries = needed_libraries(executable, environment)
    folder = data / "data" / LIBRARY_FOLDER
    folder.mkdir(parents=True)
    for name, file in libraries.items():
        run("strip", "--strip-debug", "-o", folder / name, file)
    set_library_path(executable, f"$ORIGIN/../{LIBRARY_FOLDER}")
    for file in [*executable.parent.iterdir(), *folder.iterdir()]:
        audit(file, set(libraries), glibc_minor)
    packages = owning_packages(set(libraries.values()), environment)
    copy_licences(packages, metadata / "licenses/bundled", LIBRARY_FOLDER)


def main(wheel: str, environment: str, glibc_minor: str, output: str) -> None:
    tag = f"py3-none-manylinux_2_{glibc_minor}_{platform.machine()}"
    with tempfile.TemporaryDirectory() as scratch:
        run("wheel", "unpack", "--dest", scratch, wheel)
        (tree,) = Path(scratch).iterdir()
        bundle(tree, Path(environment).resolve(), int(glibc_minor))
        (description,) = tree.glob("*.dist-info/WHEEL")
        text = description.read_text()
        description.write_text(re.sub(r"(?m)^Tag: .*", f"Tag: {tag}", text))
        run("wheel", "pack", "--dest-dir", output, tree)


if __name__ == "__main__":
    main(*sys.argv[1:])
