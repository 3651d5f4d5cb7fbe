"""Makes Jupyter's contents manager rename, copy and delete a report and its manifest as one.

Its methods are wrapped because its events come after its reply, and not every manager sends them.
"""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import shutil
from collections.abc import Callable, Coroutine, Iterator
from pathlib import Path
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.services.contents.fileio import FileManagerMixin

MANIFEST_SUFFIX = ".cellsight.json"

# Is told that a path has moved to another, or for None that it has been deleted.
OnMove = Callable[[str, "str | None"], object]


def run_at_once(steps: Coroutine[Any, Any, Any]) -> Any:
    """The result of a coroutine that waits for nothing."""
    with contextlib.closing(steps):
        try:
            steps.send(None)
        except StopIteration as done:
            return done.value
    raise RuntimeError("A synchronous contents manager has an asynchronous method.")


def copy_on_disk(source: Path, target: Path) -> None:
    """Jupyter's own copy would be readable by all, and a report holds environment variables."""
    manifest = Path(os.path.realpath(source) + MANIFEST_SUFFIX)
    if manifest.is_file():
        shutil.copymode(source, target)
        copy = Path(f"{target}{MANIFEST_SUFFIX}")
        copy.unlink(missing_ok=True)
        copy.touch(mode=0o600)
        shutil.copyfile(manifest, copy)


class ManifestKeeper:
    def __init__(self, manager: Any, on_move: OnMove) -> None:
        self._manager = manager
        self._is_local = isinstance(manager, FileManagerMixin)
        self._on_move = on_move
        self._plain = {name: getattr(manager, name) for name in ("rename", "copy", "delete")}

    def install(self) -> None:
        for name, plain in self._plain.items():
            setattr(self._manager, name, self._wrap(plain, getattr(self, f"_{name}")))

    def _wrap(self, plain: Callable[..., Any], steps: Callable[..., Any]) -> Callable[..., Any]:
        if inspect.iscoroutinefunction(plain):
            return steps
        return functools.wraps(plain)(lambda *args, **named: run_at_once(steps(*args, **named)))

    async def _do(self, name: str, *paths: str | None) -> Any:
        return await ensure_async(self._plain[name](*paths))

    async def _exists(self, path: str) -> bool:
        return bool(await ensure_async(self._manager.file_exists(path)))

    @contextlib.contextmanager
    def _sparing_the_report(self, path: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Contents managers raise what they like.
            self._manager.log.warning("Cellsight: %s's manifest stayed behind: %s", path, error)

    async def _rename(self, old_path: str, new_path: str) -> None:
        old_path, new_path = old_path.strip("/"), new_path.strip("/")
        try:
            await self._do("rename", old_path, new_path)
        except Exception:
            # A user who selects both files moves the manifest twice.
            twice = old_path.endswith(MANIFEST_SUFFIX) and await self._exists(new_path)
            if not twice or await self._exists(old_path):
                raise
        old, new = old_path + MANIFEST_SUFFIX, new_path + MANIFEST_SUFFIX
        with self._sparing_the_report(old_path):
            taken = await self._exists(new)  # Asked first, since `old` may be on its way there.
            if old != new and await self._exists(old):
                if taken:
                    await self._do("delete", new)
                await self._do("rename", old, new)
        self._on_move(old_path, new_path)

    async def _delete(self, path: str) -> None:
        path = path.strip("/")
        try:
            await self._do("delete", path)
        except Exception:
            report = path.removesuffix(MANIFEST_SUFFIX)
            if report == path or await self._exists(path) or await self._exists(report):
                raise
        with self._sparing_the_report(path):
            if await self._exists(path + MANIFEST_SUFFIX):
                await self._do("delete", path + MANIFEST_SUFFIX)
        self._on_move(path, None)

    async def _copy(self, from_path: str, to_path: str | None = None) -> Any:
        model = await self._do("copy", from_path, to_path)
        with self._sparing_the_report(from_path):
            source, target = from_path.strip("/"), model["path"].strip("/")
            if self._is_local:
                root = Path(self._manager.root_dir)
                copy_on_disk(root / source, root / target)
            elif await self._exists(source + MANIFEST_SUFFIX):
                await self._do("copy", source + MANIFEST_SUFFIX, target + MANIFEST_SUFFIX)
        return model
