"""JupyterLab hears of what magics do in another client's kernel."""

from playwright.sync_api import expect


def test_reports_of_magics_are_announced(lab, kernel):
    kernel.run("%nsys enable -t nvtx -s none")
    kernel.restart()
    lab.open()
    kernel.run("%%nsys -o from-cell-magic\npass")
    notices = lab.page.locator(".jp-toast-message")
    expect(notices.filter(has_text="from-cell-magic.nsys-rep")).to_be_visible()

    for cell in ("%nsys start -o from-line-magics", "pass", "%nsys stop"):
        kernel.run(cell)
    expect(notices.filter(has_text="from-line-magics.nsys-rep")).to_be_visible()
