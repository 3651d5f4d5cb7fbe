"""Jupyter Notebook 7, whose page has room for one document and no tabs."""

import nbformat
from playwright.sync_api import expect

from support.faults import ARGS
from support.viewer import Viewer

RANGES = "import nvtx, time\nfor _ in range(3):\n    with nvtx.annotate('load'): time.sleep(0.01)"


def press(lab, label):
    """Presses a button of the cell's summary, in a notebook that is trusted."""
    lab.cell(0).get_by_role("button", name=label).click()


def test_a_cell_is_profiled_and_its_reports_are_shown(start_server, new_lab):
    server = start_server()
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(RANGES)],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python"}},
    )
    nbformat.write(notebook, server.root / "first.ipynb")
    lab = new_lab(server, viewport={"width": 1280, "height": 720})
    lab.page.goto(f"{server.url}notebooks/first.ipynb?token={server.token}")
    lab.page.wait_for_function("window.jupyterapp", polling=100)
    assert lab.page.evaluate("jupyterapp.name") == "Jupyter Notebook"
    lab.wait_for_kernel()

    lab.menu("Profiling with Nsight Systems…")
    lab.dialog.get_by_label("Flags for nsys").fill(ARGS)
    lab.answer("Restart Kernel")
    stopwatch = lab.page.locator(".cs-Toolbar-profile")
    expect(stopwatch).to_have_text("nsys")
    for offer in ("Open report", "Compare with previous"):
        lab.select(0)
        stopwatch.click()
        expect(lab.cell(0).locator(".cellsight-brief")).to_contain_text(offer)

    sheet = lab.page.locator(".cs-Sheet")
    close = sheet.get_by_role("button", name="Close", exact=True)
    press(lab, "Compare with previous")
    expect(sheet.get_by_label("Verdict")).to_be_visible()
    close.click()

    press(lab, "Open report")
    viewer = Viewer(lab)
    viewer.tab("Ranges")
    ((name, *_, count),) = viewer.cells("Ranges")
    assert (name, count) == ("load", "3")
    close.click()

    lab.menu("Cellsight settings")
    expect(sheet).to_contain_text("Cellsight settings")
    close.click()

    lab.menu("Show reports")
    expect(lab.page.locator(".cs-Report")).to_have_count(2)
