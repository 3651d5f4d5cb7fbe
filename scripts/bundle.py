"""Turns a wheel that was built against a conda environment into a self-contained one.

Usage: bundle.py WHEEL ENVIRONMENT PLATFORM_TAG OUTPUT_FOLDER

This stands in for `auditwheel repair`, which leaves out GLib and libstdc++ (slim containers have
neither), and swaps the executable for a script that cannot find it after `pip install --user`.
Here it stays in <prefix>/bin and loads everything but glibc from <prefix>/lib/cellsight.
"""

from __future__ import annotations

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

LIBRARY_FOLDER = "lib/cellsight"
# SQLite is in the public domain, which SPDX calls "blessing": there is no text to pass on.
LICENCES_WITHOUT_TEXT = {"blessing"}
NOTICE = f"""\
The libraries in {LIBRARY_FOLDER} are conda-forge's builds, renamed and stripped.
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


def private_name(name: str) -> str:
    """A name that neither the loader nor auditwheel can take for a library of the system."""
    return name.replace(".so", "-cellsight.so", 1)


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


def copy_licences(packages: list[dict[str, Any]], folder: Path) -> None:
    lines = [NOTICE]
    for package in packages:
        name = package["name"]
        for file in licence_files(package):
            (folder / name).mkdir(parents=True, exist_ok=True)
            shutil.copy(file, folder / name)
        lines.append(f"{name} {package['version']}, build {package['build']}: {package['license']}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def bundle(tree: Path, environment: Path) -> None:
    (data,) = tree.glob("*.data")
    (metadata,) = tree.glob("*.dist-info")
    executable = data / "scripts/cellsight"
    libraries = needed_libraries(executable, environment)
    folder = data / "data" / LIBRARY_FOLDER
    folder.mkdir(parents=True)
    for name, file in libraries.items():
        copy = folder / private_name(name)
        run("strip", "--strip-debug", "-o", copy, file)
        run("patchelf", "--set-soname", copy.name, copy)
    for file in [executable, *folder.iterdir()]:
        for name in libraries.keys() & run("patchelf", "--print-needed", file).split():
            run("patchelf", "--replace-needed", name, private_name(name), file)
    # The second entry is the same folder before installation, where auditwheel checks it.
    set_library_path(executable, f"$ORIGIN/../{LIBRARY_FOLDER}:$ORIGIN/../data/{LIBRARY_FOLDER}")
    packages = owning_packages(set(libraries.values()), environment)
    copy_licences(packages, metadata / "licenses/bundled")


def main(wheel: str, environment: str, tag: str, output: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run("wheel", "unpack", "--dest", scratch, wheel)
        (tree,) = Path(scratch).iterdir()
        bundle(tree, Path(environment).resolve())
        (description,) = tree.glob("*.dist-info/WHEEL")
        text = description.read_text()
        description.write_text(re.sub(r"(?m)^Tag: .*", f"Tag: py3-none-{tag}", text))
        run("wheel", "pack", "--dest-dir", output, tree)


if __name__ == "__main__":
    main(*sys.argv[1:])
