"""A real JupyterHub with two users."""

import os
import secrets
import sys
from pathlib import Path

import psutil
import pytest
import requests

from deployment import as_ordinary_user, ids, listening, manual_example, profile_a_cell
from support.jupyter import TIMEOUT, Server
from support.small_http import free_ports
from support.waiting import wait_for

USERS = {"first": 61001, "second": 61002}
CONFIG = """
c.JupyterHub.bind_url = "http://127.0.0.1:{ports[0]}"
c.JupyterHub.hub_bind_url = "http://127.0.0.1:{ports[1]}"
c.ConfigurableHTTPProxy.api_url = "http://127.0.0.1:{ports[2]}"
c.JupyterHub.authenticator_class = "null"
c.Authenticator.allowed_users = set({launches})
c.JupyterHub.services = [dict(name="test", api_token="{token}")]
c.JupyterHub.load_roles = [dict(name="test", services=["test"], scopes=["servers", "tokens"])]
c.JupyterHub.spawner_class = "simple"
c.SimpleLocalProcessSpawner.home_dir_template = "{folder}/{{username}}/root"
c.Spawner.http_timeout = c.Spawner.start_timeout = {timeout}

def prepare(spawner):
    spawner.cmd, environment = {launches}[spawner.user.name]
    spawner.environment = {{**environment, **spawner.environment}}

c.Spawner.pre_spawn_hook = prepare
"""


def launch(user, uid):
    """How the hub starts this user's server, and its environment."""
    program = [sys.executable, "-m", "jupyterhub.singleuser"]
    command = [*as_ordinary_user(uid, user.folder, user.tmp), *program]
    names = ("TEST_SERVER", "TMPDIR", "DOCKER_HOST")
    return command, {"USER": user.folder.name, **{name: user.env[name] for name in names}}


def log_in(user, hub_url, token):
    """Starts the user's server, and points `user` at it with a token of their own."""
    name = user.folder.name
    api = f"{hub_url}/hub/api/users/{name}"
    options = {"headers": {"Authorization": f"token {token}"}, "timeout": TIMEOUT}
    wait_for(lambda: requests.post(f"{api}/server", **options).ok, TIMEOUT, "the hub")
    scopes = {"scopes": [f"access:servers!user={name}"]}
    own_token = requests.post(f"{api}/tokens", json=scopes, **options).json()["token"]
    user.url, user.headers = f"{hub_url}/user/{name}/", {"Authorization": f"token {own_token}"}
    wait_for(lambda: user.jupyter("GET", "api/status").status_code == 200, TIMEOUT, name)


@pytest.fixture
def users(tmp_path):
    """Clients of the two servers, which the hub starts and stops."""
    clients = {name: Server(tmp_path / name) for name in USERS}
    ports, token = free_ports(3), secrets.token_hex(16)
    launches = {name: launch(clients[name], uid) for name, uid in USERS.items()}
    config = CONFIG.format(
        ports=ports, launches=launches, token=token, folder=tmp_path, timeout=TIMEOUT
    )
    (tmp_path / "jupyterhub_config.py").write_text(manual_example("JupyterHub", "python") + config)
    try:
        with listening([sys.executable, "-m", "jupyterhub"], ports[0], cwd=tmp_path):
            for client in clients.values():
                log_in(client, f"http://127.0.0.1:{ports[0]}", token)
            yield clients.values()
    finally:
        for client in clients.values():
            client.close()


def test_each_user_has_a_daemon_and_sees_nothing_of_the_other(users):
    kernels = [user.start_kernel() for user in users]
    reports = [profile_a_cell(kernel.server, kernel) for kernel in kernels]
    daemons = [psutil.Process(user.get("status")["pid"]) for user in users]
    assert daemons[0] != daemons[1]

    for mine, theirs in ((0, 1), (1, 0)):
        user = kernels[mine].server
        assert ids(user, "kernels") == [kernels[mine].id]
        assert ids(user, "reports") == [reports[mine]["id"]]
        user.get(f"kernels/{kernels[theirs].id}", expect=404)
        user.get(f"reports/{reports[theirs]['id']}", expect=404)
        for route in ("kernels", "reports"):
            refused = kernels[theirs].server.request("GET", route, headers=user.headers)
            assert refused.status_code == 403

        file = Path(reports[mine]["file"]).stat()
        uid = os.geteuid() or USERS[user.folder.name]
        assert (daemons[mine].uids().real, file.st_uid, file.st_mode & 0o777) == (uid, uid, 0o600)
