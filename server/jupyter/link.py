"""Our end of the private channel to one daemon process (server/app/channel.h)."""

import asyncio
import itertools
import json
from collections.abc import Awaitable, Callable
from typing import Any

Json = dict[str, Any]


class DaemonDownError(Exception):
    """The daemon is not running, or does not answer."""


class Link:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    def write(self, message: Json) -> None:
        if not self._writer.is_closing():
            # A name that is not UTF-8 reaches us as lone surrogates, which JSON cannot carry.
            self._writer.write(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
            self._writer.write(b"\n")

    async def read(self) -> Json:
        line = await self._reader.readline()
        if not line.endswith(b"\n"):
            raise DaemonDownError
        message: Json = json.loads(line)
        return message

    async def call(self, method: str, params: Json, timeout_s: float) -> Json:
        key = next(self._ids)
        self._waiting[key] = asyncio.get_running_loop().create_future()
        self.write({"id": key, "method": method, "params": params})
        try:
            return await asyncio.wait_for(self._waiting[key], timeout_s)
        except asyncio.TimeoutError:
            raise DaemonDownError from None
        finally:
            del self._waiting[key]

    async def serve(self, answer: Callable[[str, Json], Awaitable[Json]]) -> None:
        """Answers the daemon's calls until it has gone."""

        async def reply(call: Json) -> None:
            self.write({"id": call["id"], **await answer(call["method"], call["params"])})

        try:
            while True:
                message = await self.read()
                if "method" in message:
                    task = asyncio.ensure_future(reply(message))
                    self._tasks.add(task)
                    task.add_done_callback(self._tasks.discard)
                elif (waiting := self._waiting.get(message["id"])) and not waiting.done():
                    waiting.set_result(message["result"])
        except DaemonDownError:
            for waiting in self._waiting.values():
                if not waiting.done():
                    waiting.set_exception(DaemonDownError())

    def close(self) -> None:
        """Tells the daemon to end."""
        self._writer.close()
