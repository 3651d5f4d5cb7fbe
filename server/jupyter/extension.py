"""The Jupyter Server extension: starts the daemon, mounts it, and stops it."""

import asyncio
import re

from jupyter_client.provisioning.factory import KernelProvisionerFactory
from jupyter_server.extension.application import ExtensionApp
from jupyter_server.utils import url_path_join

from .daemon import Daemon
from .mount import ApiHandler, EventsHandler


class Cellsight(ExtensionApp):
    name = "cellsight"
    daemon: Daemon

    def initialize_settings(self) -> None:
        assert self.serverapp is not None
        self.daemon = Daemon(self.serverapp)
        self.settings["cellsight_daemon"] = self.daemon
        self.serverapp.io_loop.add_callback(self.daemon.start)

        factory = KernelProvisionerFactory.instance(parent=self.serverapp.kernel_spec_manager)
        if factory.default_provisioner_name == "local-provisioner":
            factory.default_provisioner_name = "cellsight"

    def initialize_handlers(self) -> None:
        assert self.serverapp is not None
        prefix = re.escape(url_path_join(self.serverapp.base_url, "cellsight/v1"))
        self.serverapp.web_app.add_handlers(
            ".*$", [(f"{prefix}/events", EventsHandler), (f"{prefix}/(.*)", ApiHandler)]
        )

    async def stop_extension(self) -> None:
        """Jupyter stops its extensions first, but a kernel under a tool needs the daemon to end."""
        assert self.serverapp is not None
        manager = self.serverapp.kernel_manager
        wrapped = [
            key for key, each in self.daemon.provisioners.items() if each.session or each.attaching
        ]
        await asyncio.gather(
            *(manager.shutdown_kernel(key) for key in wrapped), return_exceptions=True
        )
        await self.daemon.stop()
