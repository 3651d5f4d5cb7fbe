"""What the daemon may ask of Jupyter."""

from __future__ import annotations

import asyncio
import base64
import itertools
import os
import posixpath
import tempfile
from pathlib import Path

from jupyter_core.utils import ensure_async
from jupyter_server.serverapp import ServerApp
from tornado.web import HTTPError

from .contents import MANIFEST_SUFFIX
from .link import Json
from .tracked import TrackedKernel

ANSWER_S = 30.0


def write_copy(file: Path, content: bytes, modified_s: float) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
        draft.write(content)
    os.utime(draft.name, (modified_s, modified_s))
    Path(draft.name).replace(file)


def is_current(file: Path, model: Json) -> bool:
    return (
        file.exists()
        and abs(file.stat().st_mtime - model["last_modified"].timestamp()) < 1e-3
        and model.get("size") in (None, file.stat().st_size)
    )


class Duties:
    def __init__(self, app: ServerApp, provisioners: dict[str, TrackedKernel]) -> None:
        self._app = app
        self._provisioners = provisioners

    async def answer(self, method: str, params: Json) -> Json:
        try:
            return {"result": await getattr(self, f"_do_{method}")(**params) or {}}
        except Exception as error:  # Kernel and contents managers raise what they like.
            status = error.status_code if isinstance(error, HTTPError) else 502
            return {
                "error": {
                    "status": status,
                    "reason": "file_not_found" if status == 404 else f"{method}_failed",
                    "message": f"Jupyter could not {method} it: {error}",
                    "hint": "Check the path." if status == 404 else "Jupyter's log may say more.",
                }
            }

    async def _do_restart(self, id: str) -> None:  # noqa: A002
        answered = await self._app.kernel_manager.restart_kernel(id)
        provisioner = self._provisioners[id]
        await provisioner.settle()
        if provisioner.session is None and isinstance(answered, asyncio.Future):
            await asyncio.wait([answered], timeout=ANSWER_S)

    async def _do_untold_kernels(self) -> Json:
        """The kernels whose start the daemon was not told of."""
        manager = self._app.kernel_manager
        found = {key: each.describe() for key, each in self._provisioners.items() if not each.told}
        for key in manager.list_kernel_ids():
            provisioner = getattr(manager.get_kernel(key), "provisioner", None)
            if self._app.gateway_config.gateway_enabled:
                found[key] = {"id": key, "obstacle": "it runs behind a gateway"}
            elif provisioner is None and not manager.get_kernel(key).owns_kernel:
                found[key] = {"id": key, "obstacle": "another program started it"}
            elif provisioner is not None and not getattr(provisioner, "daemon", None):
                name = type(provisioner).__name__
                found[key] = {"id": key, "obstacle": f"its own provisioner, {name}, starts it"}
        return found

    async def _do_find_notebook(self, id: str) -> Json:  # noqa: A002
        session = await self._app.session_manager.get_session(kernel_id=id)
        return {"path": session["path"] if session["type"] == "notebook" else None}

    async def _check_not_hidden(self, path: str) -> None:
        contents = self._app.contents_manager
        if not contents.allow_hidden and await ensure_async(contents.is_hidden(path)):
            raise HTTPError(404, "No such file")

    async def _do_fetch(self, path: str, file: str) -> None:
        """Copies a report and its manifest out of the contents manager."""
        await self._check_not_hidden(path)
        await self._copy_out(path, file)
        if await ensure_async(self._app.contents_manager.file_exists(path + MANIFEST_SUFFIX)):
            await self._copy_out(path + MANIFEST_SUFFIX, file + MANIFEST_SUFFIX)
        else:
            await asyncio.to_thread(Path(file + MANIFEST_SUFFIX).unlink, missing_ok=True)

    async def _copy_out(self, path: str, file: str) -> None:
        contents = self._app.contents_manager
        model = await ensure_async(contents.get(path, content=False, type="file"))
        if not is_current(Path(file), model):
            model = await ensure_async(contents.get(path, type="file", format="base64"))
            content = base64.b64decode(model["content"])
            modified_s = model["last_modified"].timestamp()
            await asyncio.to_thread(write_copy, Path(file), content, modified_s)

    async def _do_upload(self, file: str, folder: str) -> Json:
        """Puts a new report into the contents manager, under a name that is free there."""
        contents = self._app.contents_manager
        parts = [part for part in folder.split("/") if part]
        for made in itertools.accumulate(parts, posixpath.join):
            if not await ensure_async(contents.dir_exists(made)):
                await ensure_async(contents.save({"type": "directory"}, made))
        name = await ensure_async(contents.increment_filename(Path(file).name, folder, insert="_"))
        path = posixpath.join(*parts, name)
        await self._copy_in(file, path)
        if await asyncio.to_thread(Path(file + MANIFEST_SUFFIX).exists):
            await self._do_upload_manifest(file, path)
        return {"path": path}

    async def _do_upload_manifest(self, file: str, path: str) -> None:
        if await ensure_async(self._app.contents_manager.file_exists(path)):
            await self._copy_in(file + MANIFEST_SUFFIX, path + MANIFEST_SUFFIX)

    async def _copy_in(self, file: str, path: str) -> None:
        content = base64.b64encode(await asyncio.to_thread(Path(file).read_bytes)).decode()
        model = {"type": "file", "format": "base64", "content": content}
        await ensure_async(self._app.contents_manager.save(model, path))

    async def _do_delete(self, path: str) -> None:
        contents = self._app.contents_manager
        if await ensure_async(contents.file_exists(path)):
            await ensure_async(contents.delete(path))
