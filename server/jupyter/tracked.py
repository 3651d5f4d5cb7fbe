"""What the daemon and its duties need of a kernel's provisioner."""

from __future__ import annotations

from typing import Protocol

from .link import Json


class TrackedKernel(Protocol):
    @property
    def session(self) -> object:
        """Its run under a tool, or None."""

    @property
    def attaching(self) -> object:
        """True while it is being started under a tool."""

    @property
    def told(self) -> bool:
        """Whether the daemon was told of its start."""

    def describe(self) -> Json:
        """What a new daemon must know of it."""

    async def settle(self) -> None:
        """Waits until its start under a tool has succeeded or failed."""
