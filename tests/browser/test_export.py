"""Exporting from JupyterLab, and the exported page as a colleague opens it."""

import pytest
from playwright.sync_api import expect

from support.exports import Export
from support.lab import Lab
from support.reports import MS, Terminal, write_steps
from support.traces import ReadTrace
from support.viewer import Viewer

HOSTILE = "</script><script>alert(1)</script></style><img src=x onerror=alert(2)>\"'`"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_works_offline_and_names_stay_text(browser, cellsight, tmp_path, scheme):
    with Export(file := tmp_path / "<i>&amp;.sqlite", gpus=[HOSTILE]) as export:
        for start in range(0, 100 * MS, 10 * MS):
            export.range(HOSTILE, start, start + 8 * MS)
            export.sample(start, [("a<b>.py", 3, HOSTILE), ("a<b>.py", 9, "<module>")])
            export.kernel(HOSTILE, start + 8 * MS, start + 10 * MS, launch=(start, start + 1000))
    Terminal(cellsight, tmp_path).run("export", file, "--html", out := tmp_path / "page.html")
    with browser.new_context(offline=True, color_scheme=scheme) as context:
        page, seen = context.new_page(), []
        page.on("request", lambda request: seen.append(request.url))
        for event in "console", "dialog", "pageerror":
            page.on(event, lambda happened: seen.append(happened))
        page.goto(out.as_uri())
        expect(page.locator("h1")).to_have_text(file.name)
        idle = page.locator("article", has_text="The GPU is idle")
        expect(idle.locator("p").first).to_contain_text(HOSTILE[:-1])
        expect(idle.locator(".timeline i", has_text=HOSTILE).first).to_be_visible()
        expect(page.locator("h2:text-is('Timeline') + .timeline i[class^=nvtx]")).to_have_count(10)
        expect(page.locator(".flame i")).to_contain_text(["a<b>.py", HOSTILE[:-2]])

        page.get_by_role("link", name="Tables").click()
        table = page.locator("details", has=page.locator("summary", has_text="CUDA API"))
        expect(table.locator("tbody")).to_be_hidden()
        table.locator("summary").click()
        expect(table.locator("tbody tr")).to_be_in_viewport()
        expect(table.locator("tbody tr")).to_contain_text("10.0 µs")

        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") == (scheme == "light")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert (page.locator("script, img").count(), seen) == (0, [out.as_uri()])


@pytest.fixture(scope="module")
def lab(browser, server):
    tab = Lab(browser, server).open()
    yield tab
    tab.close()


def save(lab, choice):
    with lab.page.expect_download() as download:
        lab.answer(choice)
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_the_side_panel_offers_both_forms_before_the_download(lab, server):
    report = server.add_report(write_steps(server.root / "to-share.sqlite"))
    lab.menu("Show reports")
    row = lab.page.locator(".cs-Report", has_text="to-share")
    labels = row.locator(".cs-Report-actions button")
    expect(labels.nth(1)).to_be_attached()
    order = [button.get_attribute("aria-label") for button in labels.all()]
    assert order.index("Export to share") < order.index("Download")

    row.hover()
    row.get_by_role("button", name="Export to share").click()
    name, trace = save(lab, "Perfetto trace")
    assert (name, len(ReadTrace(trace).flows)) == ("to-share.pftrace", 10)

    lab.command("cellsight:download-report", id=report["id"])
    lab.answer("Export instead")
    lab.dialog.get_by_label("Include the code").uncheck()
    name, page = save(lab, "Web page")
    served = server.request(
        "GET", f"reports/{report['id']}/export/html", params={"no_source": True}
    )
    assert (name, page) == ("to-share.html", served.content)


def test_the_viewer_exports_a_report_and_a_comparison_or_says_why_not(lab, server):
    files = [write_steps(server.root / f"share-{n}.sqlite", kernel_ms=n) for n in (4, 1)]
    base, new = (server.add_report(file)["id"] for file in files)
    viewer = Viewer(lab)
    export = viewer.root.get_by_role("button", name="Export to share")
    viewer.run("cellsight:compare", base=base, new=new)
    export.click()
    expect(lab.dialog.locator(".jp-Dialog-button")).to_have_text(["Cancel", "Web page"])
    name, page = save(lab, "Web page")
    assert (name, b"Verdict" in page) == ("share-4-vs-share-1.html", True)

    viewer.run("cellsight:open-report", id=new)
    export.click()
    expect(lab.dialog).to_contain_text("share-1.sqlite")
    lab.allow("Failed to load resource")
    files[1].unlink()
    lab.answer("Perfetto trace")
    expect(lab.dialog).to_contain_text("Could not export")
    lab.answer("Close")
