"""A cell's summary in a saved notebook that JupyterLab does not trust."""

import nbformat
from playwright.sync_api import expect

from support.reports import HOSTILE, write_steps

LOOK = """brief => [brief, ...brief.querySelectorAll('*')]
    .filter(element => !element.querySelector(':scope > button'))
    .map(element => [element.tagName, element.style.cssText, element.title, element.className])"""


def test_a_brief_survives_the_sanitizer_and_other_clients(lab, server):
    report = server.add_report(write_steps(server.root / "brief.sqlite"))
    brief = server.get(f"reports/{report['id']}/brief")

    lab.page.set_content(brief["text/html"])
    shown = lab.page.locator(".cellsight-brief")
    expect(shown.locator("button")).to_be_hidden()
    unsanitized = shown.evaluate(LOOK)

    cell = nbformat.v4.new_code_cell(outputs=[nbformat.v4.new_output("display_data", brief)])
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(
        nbformat.v4.new_notebook(cells=[cell], metadata=kernel), server.root / "brief.ipynb"
    )
    lab.open("brief.ipynb")
    expect(shown.get_by_role("cell", name=HOSTILE)).to_be_visible()
    expect(shown.get_by_role("button", name="Open report")).to_be_visible()
    assert shown.evaluate(LOOK) == unsanitized
