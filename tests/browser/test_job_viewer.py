"""Several reports as one job: in JupyterLab, where one page serves all tests, and on their own."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from support import jobs
from support.jupyter import Server
from support.lab import Lab
from support.view import Page, ViewServer
from support.viewer import Viewer, nanoseconds

RANKS, LATE, STEPS = 4, 2, 12


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Not the shared one, whose file browser and side panel hold what other tests left."""
    with closing(Server(tmp_path_factory.mktemp("jobs"))) as own:
        yield own.start()


@pytest.fixture(scope="module")
def viewer(browser, server):
    jobs.write_job(server.root / "job-late", ranks=RANKS, late=LATE, steps=STEPS)
    jobs.write_job(server.root / "job-even", ranks=RANKS, late=None, steps=STEPS)
    with closing(Lab(browser, server, viewport={"width": 1280, "height": 720})) as lab:
        yield Viewer(lab.open())


def choose_in_file_browser(viewer, names, label):
    viewer.lab.command("application:close-all")
    viewer.lab.command("filebrowser:go-to-path", path="/")
    items = [viewer.page.locator(".jp-DirListing-item", has_text=name) for name in names]
    for index, item in enumerate(items):
        item.locator(".jp-DirListing-itemModified").click(modifiers=["Control"] if index else [])
    items[0].click(button="right")
    viewer.page.locator(".lm-Menu-item", has_text=label).click()
    viewer.settle()


def ask(server, folder, route, **query):
    return server.get(f"sets/{server.post('sets', {'paths': [folder]})['id']}/{route}", **query)


def rank_rows(viewer):
    return viewer.root.locator("[role=treeitem][aria-level='1']")


def colour_of(viewer, name):
    value = viewer.root.evaluate(f"root => getComputedStyle(root).getPropertyValue('--cs-{name}')")
    return [*bytes.fromhex(value.strip()[1:]), 255]


def test_the_finding_leads_to_the_late_rank(server, viewer):
    choose_in_file_browser(viewer, ["job-late"], "Open as One Job")
    summary = ask(server, "job-late", "summary")
    (finding,) = [each for each in summary["findings"] if each["id"] == "straggler"]
    expect(viewer.root.get_by_role("treeitem")).to_have_text(
        [re.compile(f"^Rank {rank}") for rank in range(RANKS)]
    )
    error = nanoseconds(viewer.figure("Error between the clocks").inner_text())
    assert error == pytest.approx(summary["alignment"]["error_ns"], rel=0.006)

    viewer.root.get_by_label("Findings").get_by_role("button", name=finding["lead"]).click()
    start_ns, end_ns = viewer.view()
    assert start_ns <= finding["start_ns"] < finding["end_ns"] <= end_ns
    assert end_ns - start_ns < summary["duration_ns"] / 4
    unfolded = viewer.root.locator("[role=treeitem][aria-level='1'][aria-expanded=true]")
    expect(unfolded).to_have_text([re.compile(f"^Rank {LATE}")])
    expect(unfolded).to_be_in_viewport()
    expect(viewer.root.locator(f"[data-lane='{finding['lane']}']")).to_be_in_viewport()

    viewer.button(f"Open rank {LATE}\N{RIGHT SINGLE QUOTATION MARK}s report").click()
    expect(viewer.page.locator(".jp-mod-current", has_text=f"rank{LATE}.sqlite")).to_be_visible()
    expect(viewer.root.get_by_role("tab", name="Hot lines", selected=True)).to_be_visible()


def test_the_heat_map_and_the_folded_rows_show_who_waits(server, viewer):
    viewer.run("cellsight:open-set", paths=["job-late"])
    ranks = ask(server, "job-late", "tables/ranks")["rows"]
    for cells, row in zip(viewer.cells("Ranks"), ranks):
        assert int(cells[0]) == row["rank"]
        assert nanoseconds(cells[3]) == pytest.approx(row["wait_ns"], rel=0.006)

    heat = viewer.root.get_by_role("application", name="Heat map")
    reds = heat.locator("canvas").evaluate(
        """(canvas, count) => Array.from({length: count}, (_, line) => {
            const at = [canvas.width * 0.46, (canvas.height * (line + 0.5)) / count];
            const [red, , blue] = canvas.getContext('2d').getImageData(...at, 1, 1).data;
            return red > 2 * blue;
        })""",
        RANKS,
    )
    assert reds == [rank == LATE for rank in range(RANKS)]

    cells = ask(server, "job-late", "tables/rank_steps")["rows"]
    steps = sorted({cell["step"] for cell in cells})
    (cell,) = [each for each in cells if (each["rank"], each["step"]) == (LATE, steps[5])]
    box = heat.bounding_box()
    x, y = box["width"] * 5.5 / len(steps), box["height"] * (LATE + 0.5) / RANKS
    heat.click(position={"x": x, "y": y})
    expect(viewer.root.locator(".cs-heat-axis")).to_contain_text(f"rank {LATE} held the others up")
    start_ns, end_ns = viewer.view()
    assert start_ns <= cell["start_ns"] < cell["end_ns"] <= end_ns

    window = {"start_ns": cell["start_ns"], "end_ns": cell["end_ns"]}
    call = ask(server, "job-late", "tables/collective_calls", **window)["rows"][0]
    waiting = viewer.point(call["start_ns"] + 10**6, ranks[0]["lane"])
    working = viewer.point(call["start_ns"] + 10**6, ranks[LATE]["lane"])
    assert viewer.pixel(*working) == colour_of(viewer, "gpu-busy") != viewer.pixel(*waiting)
    viewer.page.mouse.move(*waiting)
    expect(viewer.root.get_by_role("tooltip")).to_contain_text("100% waiting")
    viewer.page.mouse.click(*waiting)
    expect(viewer.details).to_contain_text("Waiting")


def test_two_jobs_are_compared(viewer):
    choose_in_file_browser(viewer, ["job-late", "job-even"], "Compare as Two Jobs")
    expect(viewer.root.locator(".cs-origin")).to_have_text(re.compile("Before.*late.*After.*even"))

    viewer.run("cellsight:open-set", paths=["job-late"])
    viewer.lab.command("cellsight:open-set", paths=["job-even"])
    viewer.root.get_by_label("Compare with…").select_option(label="job-late")
    expect(viewer.root.get_by_label("Verdict")).to_have_attribute("data-tone", "faster")
    viewer.lab.reload()
    expect(viewer.root.get_by_label("Verdict")).to_have_attribute("data-tone", "faster")


def test_reports_ticked_in_the_side_panel_open_as_one_job(server, viewer):
    for file in jobs.write_job(server.root / "job-ticked", ranks=3):
        server.add_report(file)
    viewer.lab.command("application:close-all")
    viewer.lab.command("cellsight:show-reports")
    boxes = viewer.page.locator(".cs-Report", has_text="job-ticked").get_by_role("checkbox")
    expect(boxes).to_have_count(3)
    for box in boxes.all():
        box.check()
    viewer.page.get_by_role("button", name="Open as one job").click()
    expect(rank_rows(viewer)).to_have_count(3)


def test_files_of_two_jobs_are_refused_and_still_open_alone(viewer):
    viewer.lab.allow("status of 422")
    viewer.run("cellsight:open-set", paths=["job-late/rank0.sqlite", "job-even/rank0.sqlite"])
    expect(viewer.root.get_by_role("alert")).to_contain_text("do not open as one job")
    viewer.button("Compare the two reports").click()
    expect(viewer.root.get_by_label("Verdict")).to_be_visible()
    viewer.lab.command("application:close")
    viewer.root.get_by_label("Open one report…").select_option(label="job-even/rank0.sqlite")
    expect(viewer.figure("Duration")).to_be_visible()


def test_cellsight_view_names_a_missing_and_a_damaged_rank(cellsight, browser, tmp_path):
    files = jobs.write_job(tmp_path / "job", ranks=5, late=LATE)
    files[1].unlink()
    files[3].write_bytes(files[3].read_bytes()[:5000])
    server = ViewServer(cellsight, tmp_path / "user", tmp_path / "job")
    with closing(server), closing(Page(browser, server.start())) as page:
        viewer = page.open()
        problems = viewer.root.get_by_label("Ranks with problems")
        expect(problems).to_contain_text("Rank 1 is missing")
        expect(problems).to_contain_text(re.compile("Damaged.*rank3.sqlite"))
        assert [cells[0] for cells in viewer.cells("Ranks")] == ["0", "2", "4"]
        viewer.button(f"Open rank {LATE}\N{RIGHT SINGLE QUOTATION MARK}s report").click()
        expect(page.tab(f"rank{LATE}.sqlite")).to_be_visible()
