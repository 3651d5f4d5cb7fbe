"""Copies the system libraries that nsys's QdstrmImporter needs, and that slim images lack.

Usage: importer_libraries.py CONDA_ENVIRONMENT GLIBC_MINOR_VERSION OUTPUT_FOLDER
"""

from __future__ import annotations

import re
import sys
from pathlib import Path

import bundle

NEEDED = ("libdw.so.1", "libelf.so.1", "libcap.so.2")


def with_dependencies(environment: Path) -> dict[str, Path]:
    files = {name: environment / "lib" / name for name in NEEDED}
    loaded = re.findall(r"(\S+) => (/.*) \(", bundle.run("ldd", *files.values()))
    files.update((name, Path(path)) for name, path in loaded)
    return {name: file.resolve() for name, file in files.items() if environment in file.parents}


def main(environment: Path, glibc_minor: int, folder: Path) -> None:
    libraries = with_dependencies(environment)
    folder.mkdir(parents=True)
    for name, file in libraries.items():
        bundle.run("strip", "--strip-debug", "-o", folder / name, file)
        bundle.audit(folder / name, set(libraries), glibc_minor)
    packages = bundle.owning_packages(set(libraries.values()), environment)
    bundle.copy_licences(packages, folder / "licenses", folder.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]), Path(sys.argv[3]))
