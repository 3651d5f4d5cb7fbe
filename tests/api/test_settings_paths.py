"""Settings that name paths or flags: expansion, warnings, and reports outside Jupyter's root."""

import contextlib
import getpass
from pathlib import Path

import pytest

from support.jupyter import Server
from support.manifests import SUFFIX, Contents, manifest_of, read_manifest
from support.reports import write_steps


@pytest.fixture(scope="module")
def server(tmp_path_factory, nsys):
    folder = tmp_path_factory.mktemp("paths").resolve()
    env = {"HOME": folder / "home", "SCRATCH": folder / "scratch", "NSIGHT": nsys.parent}
    for name in "HOME", "SCRATCH":
        env[name].mkdir()
    env = {name: str(value) for name, value in env.items()} | {"BLANK": ""}
    with contextlib.closing(Server(folder, env=env)) as private:
        yield private.start()


@pytest.fixture(autouse=True)
def defaults(server):
    yield
    server.patch("settings", {"outputDirectory": None, "nsys": None, "ncu": None})


@pytest.fixture(scope="module")
def traced(server):
    kernel = server.start_kernel()
    kernel.enable(args="-t nvtx --sample=none --python-sampling=false")
    return kernel


def capture(kernel, name):
    return kernel.post("profile", code="import time; time.sleep(0.1)", name=name)["report"]


def warnings(server):
    return {each["setting"]: each for each in server.get("settings/warnings")["warnings"]}


@pytest.mark.parametrize(
    ("patch", "setting", "words"),
    [
        ({"nsys": {"args": "--bogus=1"}}, "nsys.args", "--bogus"),
        ({"ncu": {"args": "--bogus=1"}}, "ncu.args", "--bogus"),
        ({"nsys": {"installationPath": "$SCRATCH"}}, "nsys.installationPath", "/scratch"),
        ({"ncu": {"installationPath": "${UNSET}/bin"}}, "ncu.installationPath", "$UNSET is not"),
        ({"outputDirectory": "notes.txt"}, "outputDirectory", "is a file"),
        ({"outputDirectory": "notes.txt/below"}, "outputDirectory", "notes.txt is a file"),
        ({"outputDirectory": "$BLANK/reports"}, "outputDirectory", "$BLANK is not set"),
        ({"outputDirectory": "~nobody-here/x"}, "outputDirectory", "no user called nobody-here"),
    ],
)
def test_a_setting_that_cannot_work_is_saved_with_a_warning(server, patch, setting, words):
    (server.root / "notes.txt").touch()
    assert server.patch("settings", patch) == server.get("settings")
    found = warnings(server)
    assert list(found) == [setting]
    assert words in found[setting]["message"]


def test_sound_settings_get_no_warning_and_stay_as_typed(server, nsys):
    typed = {"installationPath": "$NSIGHT", "args": "-t nvtx"}
    folder = f"~{getpass.getuser()}/not made yet"
    assert server.patch("settings", {"nsys": typed, "outputDirectory": folder})["nsys"] == typed
    assert Path(server.get("status")["tools"]["nsys"]["path"]).resolve() == nsys.resolve()
    assert warnings(server) == {}


@pytest.mark.parametrize(
    ("typed", "folder"),
    [
        ("~/reports", "home/reports"),
        (" ${SCRATCH}/a b/ ", "scratch/a b"),
        ("a~/$$5", "root/a~/$5"),
    ],
)
def test_the_output_folder_is_expanded(server, traced, typed, folder):
    server.patch("settings", {"outputDirectory": typed})
    assert Path(capture(traced, "expanded")["file"]).parent == server.folder / folder
    assert not (server.root / "~").exists()


def test_an_unset_variable_refuses_the_capture(server, traced):
    server.patch("settings", {"outputDirectory": "$UNSET/reports"})
    assert "$UNSET" in traced.post("start", expect=422)["message"]


def test_reports_outside_the_root_open_compare_and_download(server, traced):
    server.patch("settings", {"outputDirectory": str(server.folder / "scratch" / "out")})
    base, new = capture(traced, "base"), capture(traced, "new")
    route = f"reports/{base['id']}"
    assert base["path"] is None
    assert len(server.get(f"{route}/summary")["cells"]) == 1
    assert server.get("compare", base=base["id"], new=new["id"])["measure"]["id"] == "cell_time"
    reply = server.request("GET", f"{route}/file")
    assert reply.content == Path(base["file"]).read_bytes()
    assert "base.nsys-rep" in reply.headers["Content-Disposition"]
    assert server.get(f"{route}/manifest") == read_manifest(base["file"])
    server.delete(route, file="true")
    left = sorted(each.name for each in Path(base["file"]).parent.iterdir())
    assert left == ["new.nsys-rep", f"new.nsys-rep{SUFFIX}"]


def test_a_capture_behind_a_link_has_its_path_and_follows_renames(server, traced):
    (server.root / "fast").symlink_to(server.folder / "scratch")
    server.patch("settings", {"outputDirectory": "fast/linked"})
    report = capture(traced, "run")
    route = f"reports/{report['id']}"
    assert report["path"] == "fast/linked/run.nsys-rep"
    assert report["linked"]
    assert server.post("reports", {"path": report["path"]})["id"] == report["id"]
    assert server.request("GET", f"{route}/file").content == Path(report["file"]).read_bytes()

    contents = Contents(server)
    for old, new, path in [
        ("fast/linked/run.nsys-rep", "fast/linked/best.nsys-rep", "fast/linked/best.nsys-rep"),
        ("fast", "quick", "quick/linked/best.nsys-rep"),
        ("quick/linked/best.nsys-rep", "best.nsys-rep", "best.nsys-rep"),
    ]:
        contents.rename(old, new)
        moved = server.get(route)
        assert (moved["state"], moved["path"]) == ("ready", path)
        assert manifest_of(moved["file"]).exists()
    assert server.get(f"{route}/file", 409)["reason"] == "served_by_jupyter"


def test_a_linked_file_opens_and_deleting_it_spares_its_target(server):
    target = write_steps(server.folder / "scratch" / "theirs.sqlite")
    link = server.root / "mine.sqlite"
    link.symlink_to(target)
    report = server.post("reports", {"path": link.name})
    assert server.get(f"reports/{report['id']}/summary")["event_count"] == 30
    server.delete(f"reports/{report['id']}", file="true")
    assert (link.is_symlink(), target.exists()) == (False, True)
