"""The side panel, the settings form, the doctor and the handshake."""

import pytest
from playwright.sync_api import expect

from support.exports import Export
from support.lab import Lab

HOSTILE = "<img src=x onerror=alert(1)>.sqlite"
PAGE_SIZE = 50


@pytest.fixture(scope="module")
def lab(browser, server):
    tab = Lab(browser, server).open()
    tab.menu("Show reports")
    yield tab
    tab.close()


def add_export(server, name, length_ns=1_000_000):
    with Export(server.root / name) as export:
        export.range("step", 0, length_ns)
    return server.add_report(server.root / name)


def rows(lab, name=None):
    return lab.page.locator(".cs-Report", has_text=name)


def act(lab, name, action):
    rows(lab, name).hover()
    rows(lab, name).get_by_role("button", name=action).click()


def search(lab, text):
    lab.page.get_by_label("Search reports").fill(text)


def test_the_baseline_is_the_file_that_was_recorded_first(lab, server):
    for name, epoch_ns in ("order-later", 17 * 10**17), ("order-earlier", 16 * 10**17):
        with Export(server.root / f"{name}.sqlite", epoch_ns=epoch_ns) as export:
            export.range("step", 0, 1000)
        server.add_report(export.path)
        rows(lab, name).get_by_role("checkbox").check()
    choice = lab.page.locator(".cs-Reports-compare")
    expect(choice.locator("dd")).to_have_text(["order-earlier.sqlite", "order-later.sqlite"])
    choice.get_by_role("button", name="Clear").click()


def test_open_compare_download_and_delete(lab, server):
    search(lab, "")
    add_export(server, "panel-before.sqlite", 9_000_000)
    add_export(server, HOSTILE)
    expect(rows(lab).first).to_contain_text(HOSTILE)

    act(lab, HOSTILE, HOSTILE)
    expect(lab.page.locator(".jp-mod-current", has_text=HOSTILE)).to_be_visible()

    compare = lab.page.locator(".cs-Reports-compare").get_by_role("button", name="Compare")
    rows(lab, HOSTILE).get_by_role("checkbox").check()
    expect(compare).to_be_disabled()
    rows(lab, "panel-before").get_by_role("checkbox").check()
    with lab.page.expect_response("**/compare?*") as comparison:
        compare.click()
    assert comparison.value.json()["verdict"] == "faster"

    act(lab, HOSTILE, "Download")
    expect(lab.dialog).to_contain_text("environment variables")
    with lab.page.expect_download() as download:
        lab.answer("Download")
    assert download.value.path().read_bytes() == (server.root / HOSTILE).read_bytes()

    lab.command("application:close-all")
    act(lab, HOSTILE, "Delete")
    lab.answer("Cancel")
    act(lab, HOSTILE, "Delete")
    expect(lab.dialog).to_contain_text(HOSTILE)
    lab.answer("Delete")
    act(lab, "panel-before", "Delete")
    lab.dialog.get_by_label("Delete the file too").check()
    lab.answer("Delete")
    expect(rows(lab, "panel-before")).to_have_count(0)
    expect(rows(lab, HOSTILE)).to_have_count(0)
    expect(compare).to_have_count(0)
    assert (server.root / HOSTILE).exists()
    assert not (server.root / "panel-before.sqlite").exists()


def test_search_pages_and_a_broken_report(lab, server):
    search(lab, "paged-")
    expect(lab.page.get_by_text("No report matches")).to_be_visible()
    whole = (server.root / add_export(server, "paged-0.sqlite")["path"]).read_bytes()
    expect(rows(lab)).to_have_count(1)
    for index in range(1, PAGE_SIZE + 2):
        copy = server.root / f"paged-{index}.sqlite"
        copy.write_bytes(whole)
        server.add_report(copy)
    expect(rows(lab).first).to_contain_text(f"paged-{PAGE_SIZE + 1}")
    expect(rows(lab)).to_have_count(PAGE_SIZE)
    lab.page.get_by_role("button", name="Show older reports").click()
    expect(rows(lab)).to_have_count(PAGE_SIZE + 2)
    expect(rows(lab).last).to_contain_text("paged-0")

    search(lab, "overwritten-pages")
    name = "overwritten-pages.sqlite"
    (server.root / name).write_bytes(whole[:4096].ljust(len(whole), b"\xff"))
    broken = server.post("reports", {"path": name, "wait": False}, expect=202)
    expect(rows(lab).locator(".cs-Report-error")).to_be_visible()
    expect(rows(lab)).to_contain_text(server.get(f"reports/{broken['id']}")["error"]["message"])


def test_settings_form(lab, server):
    search(lab, "")
    add_export(server, "for-the-gui.sqlite")
    gui = rows(lab, "for-the-gui").get_by_label("Open with Nsight GUI")
    lab.menu("Cellsight settings")
    form = lab.page.locator(".cs-Settings")
    save = form.get_by_role("button", name="Save")
    flags = form.get_by_role("group", name="Nsight Systems").get_by_label("Arguments")
    defaults = server.get("settings")
    expect(save).to_be_disabled()
    expect(form.get_by_label("TURN password")).to_have_value("")
    expect(gui).to_have_count(0)
    try:
        lab.allow("status of 400.*/settings")
        flags.fill("--trace=nvtx")
        form.get_by_label("Offer NVIDIA's GUI").check()
        form.get_by_label("Maximum resolution").fill("large")
        save.click()
        expect(form.get_by_role("alert")).to_contain_text("1920x1080")
        assert server.get("settings") == defaults

        server.patch("settings", {"outputDirectory": "from-curl"})
        expect(form.get_by_label("Output directory")).to_have_value("from-curl")
        form.get_by_label("Maximum resolution").fill("")
        form.get_by_label("Start kernels under").select_option(label="nsys")
        with lab.page.expect_request(lambda request: request.method == "PATCH") as sent:
            save.click()
        assert sent.value.post_data_json == {
            "enableOnStart": "nsys",
            "nsys": {"args": "--trace=nvtx"},
            "ui": {"enabled": True},
        }
        expect(gui).to_have_count(1)
        form.get_by_label("Start kernels under").select_option(label="None")
        save.click()
        expect(form.get_by_role("status")).to_have_text("Saved")
        assert server.get("settings")["enableOnStart"] is None

        lab.open_notebook("")
        lab.menu("Profiling with Nsight Systems…")
        expect(lab.dialog.get_by_label("Flags for nsys")).to_have_value("--trace=nvtx")
        lab.answer("Cancel")

        lab.menu("Cellsight settings")
        form.get_by_role("button", name="Restore Defaults").click()
        lab.answer("Restore")
        expect(flags).to_have_value("")
        assert server.get("settings") == defaults
    finally:
        server.patch("settings", dict.fromkeys(defaults))


def test_doctor_from_the_palette(lab):
    lab.command("apputils:activate-command-palette")
    lab.page.locator(".lm-CommandPalette-input").fill("nsight doctor")
    with lab.page.expect_response("**/v1/doctor*") as reply:
        lab.page.locator(".lm-CommandPalette-item", has_text="Doctor…").click()
    for check in reply.value.json()["checks"]:
        row = lab.dialog.get_by_role("row").filter(has_text=check["detail"]).first
        expect(row).to_have_attribute("data-status", check["status"])
        fix = check["fix"] or ""
        expect(row).to_contain_text(fix.replace("`", "") or check["title"])
        expect(row.locator("code")).to_have_text(fix.split("`")[1::2])
    lab.answer("Close")


def test_dialogs_fit_a_narrow_window(new_lab, server):
    lab = new_lab(server, viewport={"width": 480, "height": 900})
    lab.open_notebook("")
    for command, content in ("doctor", "table"), ("enable", "input[type=text]"):
        lab.command(f"cellsight:{command}")
        box = lab.dialog.locator(content).bounding_box()
        assert 0 < box["x"] < box["x"] + box["width"] < 480
        lab.dialog.locator(".jp-Dialog-button").first.click()


def test_the_list_is_live_again_after_the_daemon_dies(lab, server):
    search(lab, "")
    lab.allow("WebSocket connection|status of 503")
    with lab.page.expect_websocket(lambda socket: "cellsight" in socket.url):
        server.daemon().kill()
    add_export(server, "afterwards.sqlite")
    expect(rows(lab).first).to_contain_text("afterwards.sqlite")


def test_a_missing_server_extension_is_named(new_lab, start_server):
    lab = new_lab(start_server("--ServerApp.jpserver_extensions=cellsight=False"))
    lab.allow("404")
    lab.open()
    notice = lab.page.get_by_role("alert").filter(has_text="server extension is not running")
    notice.get_by_role("button", name="Details").click()
    expect(lab.dialog).to_contain_text("jupyter server extension list")
