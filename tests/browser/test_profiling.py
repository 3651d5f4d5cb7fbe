"""Profiling cells from the menu and the toolbar, on the real nsys."""

import re
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from support.captures import nvtx_counts
from support.faults import ARGS
from support.lab import Lab
from support.ncu_stand_in import PLUG_IN

RANGES = """import nvtx
for _ in range(3):
    with nvtx.annotate("outer"):
        for _ in range(4):
            with nvtx.annotate("inner"):
                pass
print("ranges", "done")"""
EXAMPLE = Path(__file__).parents[2] / "examples/first-profile.ipynb"


def button(lab, name="profile"):
    return lab.notebook.locator(f".cs-Toolbar-{name}")


def expect_tool(lab, tool):
    expect(button(lab)).to_have_text(tool)
    if tool:
        expect(button(lab)).not_to_have_attribute("disabled", "")
    else:
        expect(button(lab)).to_have_attribute("disabled", "")


def progress(lab, index):
    return lab.cell(index).locator(".cs-CellProgress")


def output(lab, index):
    return lab.cell(index).locator(".jp-Cell-outputArea")


def enable(lab, flags):
    lab.menu("Profiling with Nsight Systems…")
    lab.dialog.get_by_label("Flags for nsys").fill(flags)
    lab.answer("Restart Kernel")


def profile(lab, first, last=None):
    lab.select(first, last)
    button(lab).click()


def result(lab, index):
    """Waits for a cell's summary, and returns the report that it names."""
    expect(output(lab, index)).to_contain_text(".nsys-rep")
    expect(progress(lab, index)).to_have_count(0)
    text = output(lab, index).inner_text()
    (report,) = [each for each in lab.server.get("reports")["reports"] if each["name"] in text]
    return report


def follow(lab, index, label, destination):
    """Presses a button of a cell's summary, and expects it to show `destination`."""
    output(lab, index).get_by_role("button", name=label).click()
    # Recent versions of JupyterLab ask first, in a notebook that is not trusted.
    expect(destination.or_(lab.dialog)).to_be_visible()
    if lab.dialog.count():
        lab.answer("Run Once")
    expect(destination).to_be_visible()


def report_ids(lab):
    return [report["id"] for report in lab.server.get("reports")["reports"]]


def prompt(lab, index):
    return lab.cell(index).locator(".jp-InputPrompt")


def gate(path):
    """Code that runs until the test makes `path`."""
    return f"import os, time\nwhile not os.path.exists({str(path)!r}): time.sleep(0.05)"


def test_enable_profile_reload_disable(lab):
    path = lab.open_notebook("kept = 6 * 7", "kept", RANGES)
    kernel_id = lab.wait_for_kernel()
    expect_tool(lab, "")
    lab.run(0)

    lab.allow("status of 400.*/enable")
    enable(lab, "--trase=nvtx")
    expect(lab.dialog.get_by_role("alert")).to_contain_text("--trase")
    expect(lab.dialog.get_by_label("Flags for nsys")).to_have_value("--trase=nvtx")
    expect(lab.dialog).to_contain_text("variables are lost")
    lab.answer("Cancel")
    lab.run(1)
    expect(output(lab, 1)).to_contain_text("42")

    enable(lab, ARGS)
    expect(lab.page.get_by_text("Nsight Systems is on")).to_be_visible()
    profile(lab, 2)
    report = result(lab, 2)
    expect(output(lab, 2)).to_contain_text("ranges done")
    assert (report["notebook"], report["source"]) == (path, RANGES)

    lab.reload()
    assert lab.wait_for_kernel() == kernel_id
    expect_tool(lab, "nsys")
    assert result(lab, 2)["id"] == report["id"]
    lab.menu("Show reports")
    expect(lab.page.locator(".cs-Report", has_text=report["name"])).to_contain_text(path)

    counts = nvtx_counts(report["file"])
    assert (counts["outer"], counts["inner"]) == (3, 12)

    lab.menu("Disable profiling…")
    lab.answer("Restart Kernel")
    expect(lab.page.get_by_text("Profiling is off")).to_be_visible()
    expect_tool(lab, "")
    lab.run(1)
    expect(output(lab, 1)).to_contain_text("NameError")

    follow(lab, 2, "Open report", lab.page.locator(".jp-mod-current", has_text=report["name"]))


def test_nsight_compute_from_the_menu_and_the_button(lab, use_stand_in, sample):
    use_stand_in(sample)
    lab.open_notebook(PLUG_IN + "print('plugged', 'in')", "gpu.launch()")
    lab.menu("Profiling with Nsight Compute…")
    lab.answer("Restart Kernel")
    expect(lab.page.get_by_text("Nsight Compute is on")).to_be_visible()
    expect_tool(lab, "ncu")
    lab.run(0)
    expect(output(lab, 0)).to_contain_text("plugged in")
    profile(lab, 1)
    expect(output(lab, 1)).to_contain_text(".ncu-rep")
    expect(output(lab, 1)).to_contain_text("addConstDouble")


@pytest.fixture(scope="module")
def enabled_tab(browser, server):
    """One notebook, whose kernel a REST client has restarted under nsys."""
    lab = Lab(browser, server)
    lab.open_notebook("")
    kernel_id = lab.wait_for_kernel()
    server.post(f"kernels/{kernel_id}/enable", {"tool": "nsys", "args": ARGS})
    expect_tool(lab, "nsys")
    yield lab
    lab.close()


@pytest.fixture
def cells(enabled_tab):
    """Gives that notebook new cells."""

    def replace(*sources):
        enabled_tab.set_cells(*sources)
        return enabled_tab

    return replace


def test_several_cells_with_input_and_flags(cells):
    lab = cells("name = input('Who?')", f"{RANGES}\nname.upper()")
    lab.allow("status of 400.*/start")
    lab.select(0, 1)
    lab.menu("Run and profile selected cells…")
    lab.dialog.get_by_label("Flags for nsys").fill("--trace=osrt")
    lab.answer("Profile")
    expect(lab.dialog.get_by_role("alert")).to_contain_text("--trace")
    lab.dialog.get_by_label("Flags for nsys").fill("--stats=true -o asked")
    lab.answer("Profile")

    expect(progress(lab, 1)).to_contain_text("Recording with Nsight Systems")
    lab.cell(0).locator(".jp-Stdin-input").fill("typed")
    lab.page.keyboard.press("Enter")
    report = result(lab, 1)
    assert report["name"] == "asked.nsys-rep"
    assert report["source"].startswith("name = input")
    expect(output(lab, 1)).to_contain_text("'TYPED'")

    own, value, brief, tables = lab.save().cells[1].outputs
    assert (own.text, value.data["text/plain"]) == ("ranges done\n", "'TYPED'")
    assert "inner" in brief.data["text/html"]
    assert "asked.nsys-rep" in brief.data["text/plain"]
    assert re.search(r" 12 .*:inner", tables.data["text/plain"])


def test_failed_interrupted_and_fatal_cells_give_reports(cells, tmp_path):
    lab = cells(
        "1 / 0", f"print('waiting')\n{gate(tmp_path / 'never')}", "import os\nos._exit(1)", "6 * 7"
    )
    profile(lab, 0)
    profile(lab, 1)
    expect(output(lab, 1)).to_contain_text("waiting")
    lab.command("notebook:interrupt-kernel")
    for index, error in enumerate(["ZeroDivisionError", "KeyboardInterrupt"]):
        assert result(lab, index)["state"] == "ready"
        expect(output(lab, index)).to_contain_text(error)

    profile(lab, 2)
    expect(lab.dialog).to_contain_text("Kernel Restarting")
    lab.dialog.locator(".jp-Dialog-button").click()
    assert result(lab, 2)["state"] == "ready"
    lab.run(3)
    expect(output(lab, 3)).to_contain_text("42")
    lab.wait_for_kernel()
    expect_tool(lab, "nsys")


def test_the_progress_and_summary_of_a_long_cell_come_into_view(cells, tmp_path):
    lab = cells("pass\n" * 80 + gate(tmp_path / "go"))
    lab.cell(0).locator(".cm-line").first.click()
    button(lab).click()
    expect(progress(lab, 0).filter(has_text="Recording")).to_be_in_viewport(ratio=1)
    (tmp_path / "go").touch()
    expect(output(lab, 0).get_by_text(result(lab, 0)["name"], exact=True)).to_be_in_viewport()


def test_cells_run_in_the_order_they_were_asked_for(cells, tmp_path):
    steps = [f"order.append({index})" for index in range(1, 4)]
    lab = cells(f"order = [0]\n{gate(tmp_path / 'go')}", *steps, "order")
    lab.run(0)
    profile(lab, 1)
    lab.run(2)
    profile(lab, 3)
    lab.run(4)
    expect(prompt(lab, 4)).to_have_text("[*]:")
    (tmp_path / "go").touch()
    expect(output(lab, 4)).to_contain_text("[0, 1, 2, 3]")
    assert [result(lab, index)["source"] for index in (1, 3)] == [steps[0], steps[2]]


def test_a_failed_cell_cancels_a_capture_and_the_cells_behind_it(cells, tmp_path):
    steps = [f"ran.append({index})" for index in range(1, 4)]
    lab = cells(f"ran = []\n{gate(tmp_path / 'go')}\n1 / 0", *steps, "print('ran', ran)")
    lab.run(0)
    profile(lab, 1)
    profile(lab, 2)
    lab.run(3)
    expect(prompt(lab, 3)).to_have_text("[*]:")
    (tmp_path / "go").touch()
    expect(prompt(lab, 3)).to_have_text("[ ]:")
    expect(lab.notebook.locator(".cs-CellProgress")).to_have_count(0)
    lab.run(4)
    expect(output(lab, 4)).to_contain_text("ran []")


def test_waiting_cells_run_as_asked_though_edited_or_moved(cells, tmp_path):
    steps = [f"ran.append({index})" for index in range(1, 4)]
    lab = cells(f"ran = []\n{gate(tmp_path / 'go')}", *steps, "print('ran', ran)")
    lab.run(0)
    profile(lab, 1)
    for index in 2, 3, 4:
        lab.run(index)
    lab.cell(4).get_by_role("textbox").fill("half typed(")
    for index in 1, 3:
        lab.select(index)
        lab.command("notebook:move-cell-up")
    expect(lab.cell(2)).to_contain_text(steps[2])
    (tmp_path / "go").touch()
    expect(output(lab, 4)).to_contain_text("ran [1, 2, 3]")
    assert result(lab, 0)["source"] == steps[0]
    assert lab.save().cells[4].source == "half typed("


def test_cells_go_on_behind_a_capture_that_is_cancelled_or_deleted(cells, tmp_path):
    steps = [f"ran.append({index})" for index in range(1, 4)]
    lab = cells(f"ran = []\n{gate(tmp_path / 'go')}", *steps, "print('ran', ran)")
    before = report_ids(lab)
    lab.run(0)
    profile(lab, 1)
    lab.run(2)
    profile(lab, 3)
    lab.run(4)
    progress(lab, 1).get_by_role("button", name="Cancel").click()
    expect(progress(lab, 1)).to_have_count(0)
    lab.select(3)
    lab.command("notebook:delete-cell")
    (tmp_path / "go").touch()
    expect(output(lab, 3)).to_contain_text("ran [2]")
    assert report_ids(lab) == before


def test_a_refused_capture_cancels_the_cells_behind_it_and_no_later_one(cells, tmp_path):
    lab = cells(f"ran = []\n{gate(tmp_path / 'go')}", "ran.append(1)", "print('ran', ran)")
    lab.allow("status of 400.*/start")
    lab.run(0)
    lab.select(1)
    lab.menu("Run and profile selected cells…")
    lab.dialog.get_by_label("Flags for nsys").fill("--trace=osrt")
    lab.answer("Profile")
    expect(progress(lab, 1)).to_contain_text("Waiting")
    lab.run(2)
    expect(prompt(lab, 2)).to_have_text("[*]:")
    (tmp_path / "go").touch()
    expect(lab.dialog.get_by_role("alert")).to_contain_text("--trace")
    lab.answer("Cancel")
    expect(prompt(lab, 2)).to_have_text("[ ]:")
    lab.run(2)
    expect(output(lab, 2)).to_contain_text("ran []")


def test_a_restart_cancels_waiting_captures_and_cells(cells, tmp_path):
    lab = cells(gate(tmp_path / "never"), "ran = 1", "ran = 2", "print('ran', 'ran' in dir())")
    profile(lab, 0)
    expect(progress(lab, 0)).to_contain_text("Recording")
    profile(lab, 1)
    lab.run(2)
    expect(prompt(lab, 2)).to_have_text("[*]:")
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(prompt(lab, 2)).to_have_text("[ ]:")
    assert result(lab, 0)["state"] == "ready"
    expect(progress(lab, 1)).to_have_count(0)
    lab.run(3)
    expect(output(lab, 3)).to_contain_text("ran False")


def test_widgets_and_displays_update_during_a_capture_and_after_it(cells, tmp_path):
    code = f"""import ipywidgets
label, press = ipywidgets.Label("widget 1"), ipywidgets.Button(description="Press")
handle = display("display 1", display_id=True)
display(label, press)
press.on_click(lambda _: (setattr(label, "value", "widget 3"), handle.update("display 3")))
label.value = "widget 2"
handle.update("display 2")
{gate(tmp_path / "go")}"""
    lab = cells(code)
    shown = output(lab, 0)
    profile(lab, 0)
    expect(shown).to_contain_text(re.compile("display 2.*widget 2", re.DOTALL))
    expect(progress(lab, 0)).to_contain_text("Recording")
    (tmp_path / "go").touch()
    report = result(lab, 0)
    shown.get_by_role("button", name="Press").click()
    expect(shown).to_contain_text(re.compile("display 3.*widget 3", re.DOTALL))
    expect(shown).to_contain_text(report["name"])


def test_reload_and_second_tab_during_a_capture(cells, new_lab, server, tmp_path):
    lab = cells(gate(tmp_path / "first"), gate(tmp_path / "second"))
    lab.save()
    profile(lab, 0)
    expect(progress(lab, 0)).to_contain_text("Recording")
    lab.reload()
    second = new_lab(server).open(lab.path)
    for tab in lab, second:
        expect(progress(tab, 0)).to_contain_text("Recording")
        expect(button(tab, "stop")).to_be_visible()

    (tmp_path / "first").touch()
    assert result(lab, 0)["id"] == result(second, 0)["id"]

    profile(lab, 1)
    progress(second, 1).get_by_role("button", name="Stop recording").click()
    assert result(lab, 1)["id"] == result(second, 1)["id"]
    expect(button(lab, "stop")).to_have_count(0)
    (tmp_path / "second").touch()
    lab.wait_for_kernel()
    expect(lab.dialog).to_have_count(0)


def test_a_second_capture_is_compared_with_the_first(cells):
    lab = cells(RANGES)
    profile(lab, 0)
    result(lab, 0)
    profile(lab, 0)
    comparison = lab.page.locator(".cs-viewer:visible", has_text="inner")
    expect(output(lab, 0)).to_contain_text("The last 2 captures")
    follow(lab, 0, "Pin as baseline", output(lab, 0).get_by_role("button", name="Unpin baseline"))
    assert result(lab, 0)["pinned"] is True
    follow(lab, 0, "Compare with previous", comparison)
    lab.command("application:close")


def test_a_report_leads_back_to_its_cell(cells):
    lab = cells("1", "2", "3")
    profile(lab, 1)
    report = result(lab, 1)
    lab.select(0)
    lab.command("cellsight:open-report", id=report["id"])
    lab.page.locator(".cs-viewer:visible").get_by_role("button", name=report["notebook"]).click()
    expect(lab.cell(1)).to_have_class(re.compile("jp-mod-active"))


def test_the_example_shows_its_cause_and_its_magic_is_announced(cells):
    code = [cell.source for cell in nbformat.read(EXAMPLE, 4).cells if cell.cell_type == "code"]
    lab = cells(*code)
    profile(lab, 0)
    report = result(lab, 0)
    ranges = lab.server.get(f"reports/{report['id']}/tables/nvtx_sum")["rows"]
    assert {row["name"].lstrip(":"): row["count"] for row in ranges} == {
        "load batch": 60,
        "train step": 60,
    }
    expect(output(lab, 0)).to_contain_text("load batch")

    lab.run(1)
    notice = lab.page.get_by_role("alert").filter(has_text="New report: sorting.nsys-rep")
    notice.get_by_role("button", name="Open").click()
    expect(lab.page.locator(".jp-mod-current", has_text="sorting.nsys-rep")).to_be_visible()
