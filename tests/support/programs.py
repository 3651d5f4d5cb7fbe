"""`cellsight run`, as a user with a folder, a list of reports and a cache of their own."""

import json
import os
import subprocess

from support.manifests import read_manifest

TIMEOUT = 240


class Shell:
    """`folder` is laid out as a Server's, so that one started there is the same user's."""

    def __init__(self, cellsight, folder):
        self.cellsight = cellsight
        self.folder = folder
        self.root = folder / "root"
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {
            **os.environ,
            "JUPYTER_DATA_DIR": str(folder / "data"),
            "JUPYTER_CONFIG_DIR": str(folder / "config"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }

    def start(self, *args, before=(), env=None, **options):
        """`before` is a launcher's words, in front of `cellsight`."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*before, self.cellsight, *args],
            cwd=self.root,
            env={**self.env, **(env or {})},
            encoding="utf-8",
            errors="surrogateescape",
            **{**pipes, **options},
        )

    def run(self, *args, status=0, typed=None, **options):
        """What it prints: standard output, then standard error."""
        return finish(self.start(*args, **options), status, typed)

    def json(self, word, *args, **options):
        return json.loads(self.run(word, "--json", *args, **options)[0])

    def manifest(self, name):
        return read_manifest(self.root / name)

    def names(self, pattern="*-rep"):
        return sorted(path.name for path in self.root.glob(pattern))


def finish(process, status=0, typed=None):
    try:
        out, err = process.communicate(typed, timeout=TIMEOUT)
    finally:
        process.kill()
    assert process.returncode == status, f"{out}{err}"
    return out, err
