"""Manifests, and Jupyter's contents API as the file browser uses it."""

import json
from pathlib import Path

import jsonschema

SUFFIX = ".cellsight.json"
SCHEMA = json.loads((Path(__file__).parents[2] / "schema" / "manifest.json").read_text())


def manifest_of(file):
    return Path(f"{file}{SUFFIX}")


def read_manifest(file):
    """The manifest beside a report, held against its schema."""
    manifest = json.loads(manifest_of(file).read_text())
    jsonschema.validate(manifest, SCHEMA)
    return manifest


class Contents:
    def __init__(self, server):
        self.server = server

    def _ask(self, method, path, body=None):
        reply = self.server.jupyter(method, f"api/contents/{path}", json=body)
        assert reply.ok, reply.text
        return reply

    def names(self, folder=""):
        return sorted(each["name"] for each in self._ask("GET", folder).json()["content"])

    def make_folder(self, path):
        self._ask("PUT", path, {"type": "directory"})

    def rename(self, old, new):
        self._ask("PATCH", old, {"path": new})

    def copy(self, path, folder):
        return self._ask("POST", folder, {"copy_from": path}).json()["path"]

    def delete(self, path):
        self._ask("DELETE", path)
