"""Downloading a report with its manifest, and the settings form's warnings."""

from pathlib import Path

from playwright.sync_api import expect

from support.manifests import SUFFIX, read_manifest
from support.waiting import wait_for


def downloads_of(lab, action):
    """{name: path} of the two files that `action` makes the browser save."""
    seen = []

    def note(download):
        seen.append(download)

    lab.page.on("download", note)
    action()
    wait_for(lambda: lab.page.evaluate("true") and len(seen) == 2, what="two downloads")
    lab.page.remove_listener("download", note)
    return {each.suggested_filename: each.path() for each in seen}


def test_a_download_brings_the_manifest_from_anywhere(lab, server, kernel, tmp_path, request):
    request.addfinalizer(lambda: server.patch("settings", {"outputDirectory": None}))
    kernel.enable(args="-t nvtx --sample=none --python-sampling=false")
    inside = kernel.post("profile", code="1", name="a-near")["report"]
    server.patch("settings", {"outputDirectory": str(tmp_path)})
    outside = kernel.post("profile", code="2", name="far")["report"]
    lab.open()

    def from_file_browser():
        lab.page.locator(".jp-DirListing-item").get_by_text(inside["name"], exact=True).click()
        lab.command("filebrowser:download")

    def from_panel():
        lab.menu("Show reports")
        row = lab.page.locator(".cs-Report", has_text=outside["name"])
        row.hover()
        row.get_by_role("button", name="Download").click()
        lab.answer("Download")

    for report, action in (inside, from_file_browser), (outside, from_panel):
        saved = downloads_of(lab, action)
        assert saved[report["name"]].read_bytes() == Path(report["file"]).read_bytes()
        saved[report["name"] + SUFFIX].rename(tmp_path / f"saved{SUFFIX}")
        assert read_manifest(tmp_path / "saved")["cells"] == report["cells"]


def test_the_form_warns_of_settings_that_cannot_work(lab, server, request):
    request.addfinalizer(lambda: server.patch("settings", {"outputDirectory": None, "nsys": None}))
    (server.root / "plain.txt").touch()
    lab.open().menu("Cellsight settings")
    form = lab.page.locator(".cs-Settings")
    flags = form.get_by_role("group", name="Nsight Systems").get_by_label("Arguments")
    flags.fill("--bogus=1")
    form.get_by_label("Output directory").fill("plain.txt")
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_role("status")).to_have_text("Saved, with warnings")
    expect(form.get_by_role("alert")).to_contain_text(["is a file", "--bogus"])

    flags.fill("")
    form.get_by_label("Output directory").fill("~/reports")
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_role("status")).to_have_text("Saved")
    expect(form.get_by_role("alert")).to_have_count(0)
