"""A contents manager that keeps its files off the disk, as those for S3 or a database do."""

import posixpath
from datetime import datetime, timezone

from jupyter_server.services.contents.checkpoints import Checkpoints
from jupyter_server.services.contents.manager import ContentsManager
from tornado.web import HTTPError


class NoCheckpoints(Checkpoints):
    def list_checkpoints(self, path):
        return []


class MemoryContents(ContentsManager):
    checkpoints_class = NoCheckpoints

    def __init__(self, **options):
        super().__init__(**options)
        self._models = {}
        self.save({"type": "directory"}, "")

    def get(self, path, content=True, **_):
        path = path.strip("/")
        if path not in self._models:
            raise HTTPError(404, f"No such file: {path}")
        model = self._models[path]
        if not content:
            return {**model, "content": None, "format": None}
        if model["type"] != "directory":
            return model
        inside = [each for each in self._models if each and posixpath.dirname(each) == path]
        return {**model, "format": "json", "content": [self.get(x, False) for x in inside]}

    def save(self, model, path):
        path, now = path.strip("/"), datetime.now(timezone.utc)
        about = {"name": posixpath.basename(path), "path": path, "writable": True, "mimetype": None}
        self._models[path] = {**model, **about, "created": now, "last_modified": now}
        return self.get(path, False)

    def delete(self, path):
        del self._models[path.strip("/")]

    def rename_file(self, old_path, new_path):
        for path in [each for each in self._models if f"{each}/".startswith(f"{old_path}/")]:
            moved = new_path + path.removeprefix(old_path)
            about = {"name": posixpath.basename(moved), "path": moved}
            self._models[moved] = {**self._models.pop(path), **about}

    def _type(self, path):
        return self._models.get(path.strip("/"), {}).get("type")

    def file_exists(self, path):
        return self._type(path) == "file"

    def dir_exists(self, path):
        return self._type(path) == "directory"

    def is_hidden(self, path):
        return False
