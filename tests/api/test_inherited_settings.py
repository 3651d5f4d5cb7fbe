"""The settings files of NVIDIA's extension, as defaults."""

import json

import pytest

from cellsight.inherited import PLUGIN, USER_FILE, read_file

EDITED = '// Caf\u00e9\r\n{"nsys": {args: "-t nvtx",},}\r\n'


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_an_edited_file_is_read(tmp_path, encoding):
    entry = read_file(write(tmp_path / "file", EDITED.encode(encoding)), None)
    assert entry["values"] == {"nsys": {"args": "-t nvtx"}}


@pytest.mark.parametrize("content", [b"", b"// nothing yet", b'{"another:plugin": {"a": NaN}}'])
def test_a_file_without_our_settings_gives_none(tmp_path, content):
    assert read_file(write(tmp_path / "file", content), PLUGIN)["values"] == {}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{\n"a": 1\n"b": 2}', "line 3"),
        (b"[]", "object"),
        (b"{}, {}", "more than one"),
        (b'{"a": NaN}', "not finite"),
        (b'{"a": ["\\u0000"]}', "NUL"),
        (b'{"\\u0000": 1}', "NUL"),
        pytest.param(b'{"a":' * 40 + b"1" + b"}" * 40, "deeper", id="nested"),
        (b'{"a": "\\ud800"}', "surrogate"),
        pytest.param(b"[" * 100_000, "recursion", id="deep"),
        pytest.param(b" " * 2_000_000, "larger", id="large"),
    ],
)
def test_a_broken_file_gives_its_cause(tmp_path, content, cause):
    assert cause in read_file(write(tmp_path / "file", content), None)["error"]


def test_the_files_lie_under_the_users_choices(start_server, tmp_path):
    app, user = tmp_path / "app", tmp_path / "user"
    site = {"nsys": {"args": "-t cuda"}, "ncu": {"args": "--set full"}, "ui": {"host": "a.example"}}
    write(app / "overrides.d/10-site.json", {PLUGIN: site})
    broken = write(app / "overrides.d/20-broken.json", b"{")
    write(app / "overrides.json", {PLUGIN: {"ui": {"host": "b.example", "turnPort": 1 << 70}}})
    own = {"nsys": {"args": "-t nvtx"}, "ui": {"enabled": "True", "unknown": 1}}
    write(user / USER_FILE, own)
    server = start_server(f"--LabApp.app_settings_dir={app}", f"--LabApp.user_settings_dir={user}")

    settings = server.get("settings")
    assert (settings["nsys"]["args"], settings["ncu"]["args"]) == ("-t nvtx", "--set full")
    assert [settings["ui"][key] for key in ("host", "enabled", "turnPort")] == [
        "b.example",
        True,
        3478,
    ]
    first, second = server.get("status")["warnings"]
    assert (str(broken) in first, "turnPort" in second) == (True, True)
    assert str(broken) in server.log()

    assert server.patch("settings", {"nsys": {"args": ""}})["nsys"]["args"] == ""
    assert server.patch("settings", {"nsys": {"args": None}})["nsys"]["args"] == "-t nvtx"


def test_the_files_of_real_deployments(start_server, shared_reports, tmp_path):
    samples = shared_reports.parent / "settings"
    if not samples.is_dir():
        pytest.skip(f"no settings files in {samples}")
    app, user = tmp_path / "app", tmp_path / "user"
    docker = read_file(samples / "docker-image.jupyterlab-settings", None)["values"]
    write(app / "overrides.d/docker.json", {PLUGIN: docker})
    write(app / "overrides.json", (samples / "overrides.json").read_bytes())
    write(user / USER_FILE, (samples / "edited.jupyterlab-settings").read_bytes())
    server = start_server(
        f"--LabApp.app_settings_dir={app}", env={"JUPYTERLAB_SETTINGS_DIR": str(user)}
    )

    settings = server.get("settings")
    assert server.get("status")["warnings"] == []
    assert settings["ncu"]["installationPath"] == "/opt/nvidia/nsight-compute/2025.2.1"
    assert settings["nsys"]["installationPath"] == "/usr/local/cuda/"
    expected = {
        "enabled": True,
        "dockerHost": "gpu-box.example",
        "host": "lab.example",
        "turnUsername": "example",
        "turnPort": 3478,
        "defaultStreamerAddress": "streamer.example:8080",
    }
    assert expected.items() <= settings["ui"].items()

    server.patch("settings", {"nsys": {"installationPath": ""}})
    planned = server.start_kernel().enable(restart=False)["next"]
    assert planned["args"] == ["-t", "nvtx,osrt"]
