"""The test servers' jupyter_config.py: kernels get ports that the system gives to nobody else.

Jupyter picks a port, closes it, and lets the kernel bind it later, and again at each restart. In
the system's own range, another test's connection can take it meanwhile.
"""

import contextlib
import os
import secrets
import socket

from jupyter_client.connect import LocalPortCache

PORTS_PER_WORKER = 1000
WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
FIRST_PORT = 10000 + WORKER % 10 * PORTS_PER_WORKER


def find_available_port(cache, ip):
    while True:
        port = FIRST_PORT + secrets.randbelow(PORTS_PER_WORKER)
        if port not in cache.currently_used_ports:
            with contextlib.suppress(OSError), socket.socket() as probe:
                probe.bind((ip, port))
                cache.currently_used_ports.add(port)
                return port


LocalPortCache.find_available_port = find_available_port
