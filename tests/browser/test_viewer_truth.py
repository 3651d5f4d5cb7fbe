"""The viewer and the side panel stay true to their files, on a small screen and a bad network.

One page serves all tests, as loading it is dear.
"""

import contextlib
import re
import sqlite3
import uuid

import nbformat
import pytest
from playwright.sync_api import expect

from support.exports import Export
from support.lab import Lab
from support.viewer import Viewer

MS = 10**6
STEPS = 30
SLOW = 17
REST_WORDING = re.compile(r"GET |reports/|Authorization|[0-9a-f]{8}-[0-9a-f]{4}-")
ATTENTION = [0xB4, 0x53, 0x09]


def write_kernels(path, length_ms=20, names=("gemm",)):
    path.parent.mkdir(parents=True, exist_ok=True)
    with Export(path) as export:
        for index, name in enumerate(names):
            export.kernel(name, 100 * index * MS, (100 * index + length_ms) * MS)
    return path


def write_training(path):
    """Steps of 10 ms with 6 on the GPU, of which one waits 20 ms more. Streams fill the screen."""
    now = 0
    with Export(path) as export:
        for step in range(STEPS):
            loaded = now + (23 if step == SLOW else 3) * MS
            export.range("step", now, loaded + 7 * MS)
            export.range(f"Données {step}", now + 500, loaded - 10_000)
            export.range(f"aten::mm, seq = {step}, op_id = {step}", loaded - 3000, loaded + 1000)
            export.os_call("read", now + 1000, loaded - MS)
            export.copy(loaded, loaded + MS, launch=(loaded - 9000, loaded - 8000))
            launch = (loaded - 2000, loaded)
            export.kernel("gemm", loaded + MS, loaded + 6 * MS, launch=launch, stream=step % 8)
            now = loaded + 7 * MS
    return path


@pytest.fixture(scope="module")
def page_viewer(browser, server):
    lab = Lab(browser, server, viewport={"width": 1280, "height": 720}).open()
    # Files that have gone and a network that is cut are what these tests are about.
    lab.allow("Failed to load resource|WebSocket connection")
    yield Viewer(lab)
    lab.close()


@pytest.fixture
def viewer(page_viewer):
    page_viewer.lab.command("cellsight:show-reports")
    search(page_viewer, "")
    yield page_viewer
    for shown in page_viewer.page.locator(".cs-viewer, .cs-Reports").all():
        expect(shown).not_to_contain_text(REST_WORDING)


@pytest.fixture(scope="module")
def training(server):
    return server.add_report(write_training(server.root / "truth-training.sqlite"))


def search(viewer, text):
    viewer.page.get_by_label("Search reports").fill(text)


def row(viewer, text=None):
    return viewer.page.locator(".cs-Report", has_text=text)


def act(viewer, text, action):
    row(viewer, text).hover()
    row(viewer, text).get_by_role("button", name=action, exact=True).click()


def handles(viewer):
    return viewer.page.locator(".cs-viewer-handle")


def matches(viewer):
    return viewer.root.get_by_role("search").get_by_role("status")


def test_an_overwritten_file_shows_its_new_numbers(server, viewer):
    file = write_kernels(server.root / "truth-rewritten.sqlite")
    report = server.add_report(file)
    viewer.open(file.name)
    kernels = viewer.rows("Kernels")
    expect(kernels).to_contain_text("20.0 ms")
    write_kernels(file, 30)
    act(viewer, file.name, file.name)
    expect(kernels).to_contain_text("30.0 ms")

    downloads = []
    viewer.page.once("download", lambda download: downloads.append(download))
    write_kernels(file, 40)
    viewer.button("Download this table as CSV").click()
    expect(viewer.lab.dialog).to_contain_text("This file changed")
    viewer.lab.answer("Close")
    expect(kernels).to_contain_text("40.0 ms")
    assert not downloads

    base = server.add_report(write_kernels(server.root / "truth-base.sqlite", 80))
    viewer.run("cellsight:compare", base=base["id"], new=report["id"])
    expect(viewer.rows("Changes")).to_contain_text("2x faster")
    write_kernels(file, 10)
    viewer.lab.command("cellsight:compare", base=base["id"], new=report["id"])
    expect(viewer.rows("Changes")).to_contain_text("8x faster")

    write_kernels(file, 20)
    server.get(f"reports/{report['id']}")
    expect(viewer.rows("Changes"), "another client noticed").to_contain_text("4x faster")


def test_a_file_that_was_moved_away_is_said_to_be_gone(server, viewer):
    file = write_kernels(server.root / "truth-moved.sqlite")
    away = file.with_name("truth-away.bin")
    server.add_report(file)
    dialog, mark = viewer.lab.dialog, row(viewer, file.name).locator(".cs-Report-error")

    def expect_gone_and_bring_back(answer):
        expect(dialog).to_contain_text("no longer there")
        expect(dialog).not_to_contain_text(REST_WORDING)
        expect(dialog.get_by_label("Delete the file too")).to_have_count(0)
        viewer.lab.answer(answer)
        expect(mark).to_contain_text("no longer there")
        away.rename(file)
        act(viewer, file.name, "Look again")
        expect(mark).to_have_count(0)

    expect(row(viewer, file.name)).to_be_visible()
    for action, answer in ("Download", "Close"), ("Delete", "Cancel"):
        file.rename(away)
        act(viewer, file.name, action)
        expect_gone_and_bring_back(answer)

    act(viewer, file.name, "Delete")
    dialog.get_by_label("Delete the file too").check()
    file.rename(away)
    viewer.lab.answer("Delete")
    expect_gone_and_bring_back("Close")


def test_a_deleted_report_stays_deleted(server, viewer, training):
    here, elsewhere = (
        server.add_report(write_kernels(server.root / f"truth-deleted-{where}.sqlite"))
        for where in ("here", "elsewhere")
    )
    viewer.open(elsewhere["path"])
    act(viewer, here["name"], here["name"])
    expect(viewer.root).to_contain_text(here["name"])
    viewer.lab.command("cellsight:compare", base=training["id"], new=here["id"])
    expect(viewer.root.get_by_label("Verdict")).to_be_visible()
    act(viewer, here["name"], "Delete")
    viewer.lab.answer("Delete")
    expect(viewer.root.get_by_role("alert")).to_contain_text("deleted")
    expect(handles(viewer)).to_have_count(2)

    def delete_while_the_page_is_away(route):
        server.delete(f"reports/{elsewhere['id']}")
        route.continue_()

    viewer.page.route("**/remoteEntry*", delete_while_the_page_is_away, times=1)
    viewer.lab.reload()
    expect(viewer.root.get_by_role("alert")).to_contain_text("deleted")
    expect(handles(viewer)).to_have_count(1)
    assert server.get("reports", q="truth-deleted")["reports"] == []


def test_a_row_leads_only_to_its_own_events_in_the_range(viewer, training):
    viewer.open(training["path"])
    viewer.drag(viewer.point(101 * MS), viewer.point(132 * MS))
    viewer.canvas.press("0")
    for table, name, count in ("Kernels", "gemm", 3), ("Ranges", "Données N", 4):
        viewer.tab(table)
        seen = set()
        for _ in range(count + 1):
            before = viewer.details.get_attribute("data-event") if viewer.details.count() else ""
            viewer.rows(table).filter(has_text=name).click()
            expect(viewer.details).not_to_have_attribute("data-event", before)
            seen.add(viewer.details.get_attribute("data-event"))
            start_ns, end_ns = viewer.view()
            assert start_ns < 132 * MS
            assert end_ns > 101 * MS
        expect(matches(viewer)).to_contain_text(f"of {count} in the range")
        assert len(seen) == count


def test_a_finding_shows_its_cause_bright_and_under_the_gpu(server, viewer, training):
    route = f"reports/{training['id']}"
    findings = server.get(f"{route}/summary")["findings"]
    index, finding = next(each for each in enumerate(findings) if each[1]["id"] == "slow_steps")
    lanes = server.get(f"{route}/lanes")["lanes"]
    gpu = next(lane["id"] for lane in lanes if lane["kind"] == "gpu_busy")
    viewer.open(training["path"])
    viewer.tab("CUDA API")
    viewer.rows("CUDA API").first.click()
    expect(viewer.details).to_be_visible()
    expect(viewer.root.locator(f"[data-lane='{gpu}']")).not_to_be_in_viewport()

    viewer.root.get_by_label("Findings").locator("li > button").nth(index).click()
    expect(viewer.root.get_by_label("Find events")).to_have_value("")
    for lane in gpu, finding["lane"]:
        expect(viewer.root.locator(f"[data-lane='{lane}']")).to_be_in_viewport(ratio=0.9)
    x, y = viewer.point((10 * SLOW + 15) * MS, finding["lane"])
    assert viewer.pixel(x, y)[3] == 255

    def width_of_its_tag():
        viewer.settle()
        return viewer.canvas.evaluate(
            """(canvas, color) => {
                const {data} = canvas.getContext('2d').getImageData(0, 7, canvas.width, 1);
                return data.filter((_, at) => at % 4 === 0
                    && color.every((value, part) => data[at + part] === value)).length;
            }""",
            ATTENTION,
        )

    alone = width_of_its_tag()
    middle_ns = (finding["start_ns"] + finding["end_ns"]) / 2
    viewer.drag(viewer.point(middle_ns - 3 * MS), viewer.point(middle_ns + 3 * MS))
    expect(viewer.root.get_by_role("status", name="Range")).to_be_visible()
    assert alone > 50
    assert width_of_its_tag() == pytest.approx(alone, abs=2), "the range's tag lies beside it"


def test_the_tabs_of_tables_keep_to_one_line(viewer, training):
    viewer.open(training["path"])
    tabs = viewer.root.get_by_role("tablist", name="Tables").get_by_role("tab")
    assert len({tab.bounding_box()["y"] for tab in tabs.all()}) == 1
    expect(viewer.root.get_by_label("More tables")).to_be_visible()
    for name in "Operators", "OS runtime", "Threads":
        viewer.tab(name)
        expect(viewer.rows(name).first).to_be_in_viewport()


def test_a_slow_step_is_named_and_leads_to_the_timeline(server, viewer, training):
    steps = server.get(f"reports/{training['id']}/tables/steps")["rows"]
    viewer.run("cellsight:open-report", id=training["id"], view="steps")
    expect(viewer.root.get_by_label("Typical step")).to_contain_text("10.0 ms")
    expect(viewer.root.get_by_label("Typical step")).to_contain_text("GPU work 60.0%")
    expect(viewer.root.locator("[data-step]")).to_have_count(STEPS)

    def steps_in_view():
        start_ns, end_ns = viewer.view()
        return [s["index"] for s in steps if start_ns <= s["start_ns"] and s["end_ns"] <= end_ns]

    viewer.button(f"step {SLOW} (30.0 ms)").click()
    assert steps_in_view() == [SLOW]
    viewer.root.locator("[data-step='3']").click()
    assert steps_in_view() == [3]


def test_reports_comparisons_and_kernels_of_one_name_are_told_apart(server, viewer):
    def add(folder, size):
        names = [f"void gemm<{kind}, {size}>(int)" for kind in ("float", "double")]
        file = server.root / "Été" / folder / "report1.sqlite"
        return server.add_report(write_kernels(file, names=names))

    one, other = add("runA", 8), add("runB", 16)
    search(viewer, "REPORT1 été")
    expect(row(viewer)).to_contain_text(["Été/runB/", "Été/runA/"])
    for folder in "runA", "runB":
        row(viewer, folder).get_by_role("checkbox").check()
    choice = viewer.page.locator(".cs-Reports-compare")
    expect(choice.locator("dd")).to_have_text(["runA/report1.sqlite", "runB/report1.sqlite"])
    choice.get_by_role("button", name="Clear").click()
    search(viewer, "runb")
    expect(row(viewer)).to_have_count(1)

    viewer.open(one["path"])
    viewer.lab.command("cellsight:open-report", id=other["id"])
    for folder in "runA", "runB":
        handle = viewer.page.get_by_role("tab", name=f"{folder}/")
        label = handle.get_by_text("report1.sqlite")
        assert label.bounding_box()["x"] - handle.bounding_box()["x"] > 45, "it follows its folder"

    viewer.run("cellsight:compare", base=one["id"], new=other["id"])
    assert len({cells[0] for cells in viewer.cells("Changes")}) == 4
    viewer.button("Swap before and after").click()
    expect(handles(viewer)).to_contain_text(
        ["runA/report1 → runB/report1", "runB/report1 → runA/report1"]
    )


def test_searches_take_words_in_any_order_and_case(viewer, training):
    viewer.open(training["path"])
    viewer.root.get_by_label("Find events").fill("17 DONNÉES")
    expect(matches(viewer)).to_have_text("1 found")
    viewer.tab("NVTX")
    viewer.root.get_by_label("Filter rows").fill("17 DONNÉES")
    expect(viewer.rows("NVTX")).to_have_text([re.compile("Données 17")])


def test_a_double_click_opens_an_export_and_explains_another_database(server, viewer):
    export = write_kernels(server.root / "0-truth-export.sqlite")
    other = server.root / "0-truth-customers.sqlite"
    with contextlib.closing(sqlite3.connect(other)) as database:
        database.execute("CREATE TABLE customers (name)")
    viewer.lab.command("filebrowser:go-to-path", path="/")
    listing = viewer.page.locator(".jp-DirListing-item")
    listing.filter(has_text=export.name).dblclick()
    expect(viewer.root).to_contain_text(export.name)
    expect(viewer.rows("Kernels")).to_contain_text("gemm")
    with viewer.page.expect_response(lambda reply: reply.request.method == "DELETE"):
        listing.filter(has_text=other.name).dblclick()
    expect(viewer.root.get_by_role("alert")).to_contain_text("not a Nsight Systems export")
    assert server.get("reports", q=other.name)["reports"] == []
    assert other.exists()


def test_every_part_comes_back_after_a_network_cut(viewer, training):
    viewer.open(training["path"])
    viewer.tab("Kernels")
    retries = viewer.page.get_by_role("button", name="Try again")
    # JupyterLab's own requests pass, or it would put a dialog in the way at its next poll.
    viewer.page.route("**/cellsight/v1/**", lambda route: route.abort("internetdisconnected"))
    try:
        viewer.root.get_by_role("tab", name="Steps").click()
        viewer.button("Zoom in").click()
        viewer.root.get_by_label("Find events").fill("gemm")
        search(viewer, "truth-training")
        expect(retries).to_have_count(4)
    finally:
        viewer.page.unroute("**/cellsight/v1/**")
    expect(retries).to_have_count(0)
    expect(viewer.rows("Steps").first).to_be_visible()
    expect(matches(viewer)).to_have_text(f"{STEPS} found")
    expect(row(viewer)).to_have_count(1)
    viewer.settle()
    expect(viewer.root.get_by_role("alert")).to_have_count(0)


def test_a_pin_asks_in_an_untrusted_notebook_and_moves_the_comparison(server, viewer, kernel):
    kernel.enable(args="-t nvtx --sample=none --python-sampling=false")
    cell = {"notebook": "truth.ipynb", "cell_id": uuid.uuid4().hex}
    first, _, last = (kernel.post("profile", code="1", **cell)["report"] for _ in range(3))
    viewer.run("cellsight:open-report", id=last["id"])
    expect(viewer.button("Compare with previous")).to_be_visible()

    brief = nbformat.v4.new_output("display_data", server.get(f"reports/{first['id']}/brief"))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[brief])])
    nbformat.write(notebook, server.root / "truth-foreign.ipynb")
    lab = viewer.lab
    lab.command(
        "docmanager:open", path="truth-foreign.ipynb", kernelPreference={"shouldStart": False}
    )
    pin = lab.notebook.get_by_role("button", name="Pin as baseline")
    pin.click()
    # Older versions of JupyterLab ask about no button.
    if viewer.page.evaluate("'markTrusted' in jupyterapp.commandLinker"):
        lab.answer("Cancel")
        assert server.get(f"reports/{first['id']}")["pinned"] is False
        pin.click()
        lab.answer("Run Once")
    expect(lab.notebook.get_by_role("button", name="Unpin baseline")).to_be_visible()

    lab.command("cellsight:open-report", id=last["id"])
    viewer.button("Compare with baseline").click()
    expect(viewer.root.locator(".cs-origin button")).to_have_text([first["name"], last["name"]])


def test_a_tab_follows_a_rename_and_leaves_a_link_its_name(server, viewer):
    link = server.root / "truth-link.sqlite"
    link.symlink_to(write_kernels(server.root / "truth-target.sqlite"))
    viewer.open(link.name)
    expect(handles(viewer)).to_have_text(link.name)
    assert link.is_symlink()

    viewer.open("truth-target.sqlite")
    viewer.page.evaluate(
        "jupyterapp.serviceManager.contents.rename('truth-target.sqlite', 'truth-renamed.sqlite')"
    )
    expect(viewer.root.locator(".cs-origin")).to_contain_text("truth-renamed.sqlite")
    expect(viewer.rows("Kernels")).to_contain_text("gemm")
    expect(handles(viewer)).to_have_text("truth-renamed.sqlite")
    link.unlink()
