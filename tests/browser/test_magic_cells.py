"""Cells that begin with %%nsys, under the button and when their kernel dies."""

from playwright.sync_api import expect

from support.faults import ARGS


def open_under_nsys(lab, *sources):
    lab.open_notebook(*sources)
    lab.menu("Profiling with Nsight Systems…")
    lab.dialog.get_by_label("Flags for nsys").fill(ARGS)
    lab.answer("Restart Kernel")
    expect(lab.notebook.locator(".cs-Toolbar-profile")).to_have_text("nsys")
    lab.wait_for_kernel()


def test_a_magic_cell_makes_one_capture_and_shows_it_even_if_its_kernel_dies(lab, server):
    open_under_nsys(
        lab, "%%nsys -o toolbar_once\nprint('it', 'ran')", "%%nsys -o fatal\nimport os; os._exit(1)"
    )
    lab.select(0)
    lab.notebook.locator(".cs-Toolbar-profile").click()
    output = lab.cell(0).locator(".jp-Cell-outputArea")
    expect(output).to_contain_text("toolbar_once.nsys-rep")
    expect(output).to_contain_text("it ran")
    expect(output).not_to_contain_text("already")
    assert len(server.get("reports", q="toolbar_once")["reports"]) == 1

    lab.allow("Canceled future")
    lab.run(1)
    lab.answer("Ok")
    expect(lab.cell(1).locator(".jp-Cell-outputArea")).to_contain_text(
        "The kernel ended during the capture"
    )


def test_the_dialog_repeats_the_selected_cells(lab, server):
    open_under_nsys(lab, "runs = globals().get('runs', 0) + 1", "print('runs:', runs)")
    lab.select(0, 1)
    lab.menu("Run and profile selected cells…")
    lab.dialog.get_by_label("Flags for nsys").fill("--repeat 3 -o thrice")
    lab.answer("Profile")
    output = lab.cell(1).locator(".jp-Cell-outputArea")
    expect(output).to_contain_text("thrice.nsys-rep")
    expect(output).to_contain_text("runs: 3")
    (report,) = server.get("reports", q="thrice")["reports"]
    cells = server.get(f"reports/{report['id']}")["cells"]
    assert [cell["run"] for cell in cells] == [0, 0, 1, 1, 2, 2]
