"""A report and its manifest in a contents manager that is not the local disk."""

import base64
import json
from pathlib import Path

from deployment import profile_a_cell, step_count
from support.manifests import SUFFIX, Contents


def test_they_are_renamed_copied_and_deleted_as_one(start_server):
    server = start_server(
        "--ServerApp.contents_manager_class=memory_contents.MemoryContents",
        env={"PYTHONPATH": str(Path(__file__).parent)},
    )
    contents = Contents(server)
    captured = profile_a_cell(server)
    contents.make_folder("runs")
    contents.rename(captured["path"], "runs/first.nsys-rep")
    copy = server.post("reports", {"path": contents.copy("runs/first.nsys-rep", "runs")})
    assert copy["cells"] == server.get(f"reports/{captured['id']}")["cells"]

    contents.rename("runs", "kept")
    moved = [server.get(f"reports/{report['id']}") for report in (captured, copy)]
    assert [each["path"] for each in moved] == ["kept/first.nsys-rep", "kept/first-Copy1.nsys-rep"]
    assert [step_count(server, each) for each in moved] == [3, 3]
    stored = server.jupyter("GET", f"api/contents/kept/first.nsys-rep{SUFFIX}").json()["content"]
    assert json.loads(base64.b64decode(stored)) == server.get(f"reports/{captured['id']}/manifest")

    contents.delete(moved[1]["path"])
    server.get(f"reports/{copy['id']}", 404)
    server.delete(f"reports/{captured['id']}", file="true")
    assert contents.names("kept") == []
    assert list(server.data.glob("cellsight/copies/*/*")) == []
