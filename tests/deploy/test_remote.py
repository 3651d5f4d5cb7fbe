"""Files and kernels that are not Jupyter's local ones."""

import base64
import sys
from pathlib import Path

from deployment import ids, profile_a_cell, step_count

OWN_PROVISIONER = """
from jupyter_client.provisioning import LocalProvisioner

class SiteProvisioner(LocalProvisioner):
    async def launch_kernel(self, cmd, **options):
        return await super().launch_kernel(["env", "SITE=yes", *cmd], **options)
"""


def test_a_contents_manager_that_is_not_the_disk(start_server):
    server = start_server(
        "--ServerApp.contents_manager_class=memory_contents.MemoryContents",
        env={"PYTHONPATH": str(Path(__file__).parent)},
    )
    captured = profile_a_cell(server)
    listing = server.jupyter("GET", "api/contents").json()["content"]
    assert [each["path"] for each in listing] == [
        captured["path"],
        captured["path"] + ".cellsight.json",
    ]
    assert server.post("reports", {"path": captured["path"]})["id"] == captured["id"]

    model = server.jupyter("GET", f"api/contents/{captured['path']}").json()
    assert base64.b64decode(model["content"]) == Path(captured["file"]).read_bytes()
    upload = {key: model[key] for key in ("type", "format", "content")}
    assert server.jupyter("PUT", "api/contents/uploaded.nsys-rep", json=upload).ok
    opened = server.post("reports", {"path": "uploaded.nsys-rep"})
    assert opened["path"] == "uploaded.nsys-rep"
    assert step_count(server, opened) == 3

    server.post("reports", {"path": "absent.nsys-rep"}, expect=404)
    server.delete(f"reports/{opened['id']}", file="true")
    assert server.jupyter("GET", "api/contents/uploaded.nsys-rep").status_code == 404


def check_that_it_works_and_cannot_be_enabled(kernel, cause):
    assert kernel.run("kept = 6 * 7").status == "ok"
    assert kernel.id in ids(kernel.server, "kernels")
    assert cause in kernel.enable(expect=422)["message"]
    assert kernel.get()["state"] == "off"
    assert kernel.run("kept").text == "42"
    kernel.restart()
    assert kernel.run("'kept' in dir()").text == "False"
    kernel.shutdown()
    assert kernel.id not in ids(kernel.server, "kernels")


def test_a_gateway_kernel(start_server, server):
    front = start_server(
        f"--GatewayClient.url={server.url}", f"--GatewayClient.auth_token={server.token}"
    )
    check_that_it_works_and_cannot_be_enabled(front.start_kernel(), "gateway")


def test_a_kernel_with_its_own_provisioner(start_server, tmp_path):
    (tmp_path / "site_kernels.py").write_text(OWN_PROVISIONER)
    metadata = tmp_path / "site_kernels-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: site_kernels\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[jupyter_client.kernel_provisioners]\nsite = site_kernels:SiteProvisioner\n"
    )
    server = start_server(env={"PYTHONPATH": str(tmp_path)})
    server.add_kernelspec(
        "site",
        [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        metadata={"kernel_provisioner": {"provisioner_name": "site"}},
    )
    kernel = server.start_kernel("site")
    assert kernel.run("import os; print(os.environ['SITE'])").text == "yes\n"
    check_that_it_works_and_cannot_be_enabled(kernel, "SiteProvisioner")
