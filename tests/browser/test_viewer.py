"""The viewer against the API's values. One page serves all tests, as loading it is dear."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from support.exports import Export
from support.lab import Lab
from support.reports import ncu_sample
from support.viewer import Viewer, nanoseconds
from support.waiting import wait_for

MS = 1_000_000
MARKUP = "<img src=x onerror=alert(1)>"
GEMM = "void blas::gemm<128, float>(float const*, float const*, float*)"
STEPS = 10
OPAQUE = 255


def shown(value_ns):
    """What a duration may read as, once rounded to three digits."""
    return pytest.approx(value_ns, rel=0.006)


def percent(locator):
    return float(locator.inner_text().strip("<%"))


def about(percentage):
    return pytest.approx(percentage, abs=0.1)


def write_training(path, gemm_ms=20, names=0):
    """Steps of 100 ms, in which the GPU waits for a range whose name is markup."""
    with Export(path) as export:
        for start in range(0, STEPS * 100 * MS, 100 * MS):
            export.range(MARKUP, start, start + 60 * MS)
            launch = (start + 61 * MS, start + 66 * MS)
            export.kernel(GEMM, start + 70 * MS, start + (70 + gemm_ms) * MS, launch=launch)
            export.kernel("relu", start + 92 * MS, start + 94 * MS)
        for index in range(names):
            export.os_call(f"call {index}", index * 10_000, index * 10_001 + 100)
    return path


@pytest.fixture(scope="module")
def page_viewer(browser, server):
    lab = Lab(browser, server).open()
    yield Viewer(lab)
    lab.close()


@pytest.fixture
def viewer(page_viewer):
    yield page_viewer
    problems = page_viewer.lab.problems[:]
    page_viewer.lab.problems.clear()
    assert not problems


@pytest.fixture(scope="module")
def training(server):
    return server.add_report(write_training(server.root / "viewer-training.sqlite", names=3000))


@pytest.fixture
def api(server, viewer, training):
    """Opens the training report, and asks the daemon about it."""
    viewer.run("cellsight:open-report", id=training["id"])
    return lambda route, **query: server.get(f"reports/{training['id']}/{route}", **query)


def middle(event):
    return (event["start_ns"] + event["end_ns"]) / 2


def test_every_public_report_opens_without_its_bytes(server, viewer, shared_reports):
    files = sorted(file for file in shared_reports.iterdir() if file.suffix != ".tsv")
    errors, urls = [], []
    viewer.page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    viewer.page.on("request", lambda request: urls.append(request.url))
    for file in files:
        if not (server.root / file.name).exists():
            shutil.copyfile(file, server.root / file.name)
        if file.suffix == ".sqlite":
            viewer.open(file.name)
        else:
            viewer.run("docmanager:open", path=file.name)
        summary = server.get(f"reports/{server.add_report(file)['id']}/summary")
        expect(viewer.root.get_by_role("alert")).to_have_count(0)
        if summary["tool"] == "ncu":
            expect(viewer.rows("Launches")).to_have_count(summary["launches"])
            continue
        assert nanoseconds(viewer.figure("Duration").inner_text()) == shown(summary["duration_ns"])
        for gpu in summary["gpus"]:
            busy = percent(viewer.figure(f"GPU {gpu['device']} busy"))
            assert busy == about(100 * gpu["busy_ns"] / gpu["span_ns"])
        messages = [finding["message"] for finding in summary["findings"]]
        expect(viewer.root.get_by_label("Findings").locator("li")).to_contain_text(messages)
        expect(viewer.root).not_to_contain_text("The GPU is idle The GPU")
        if summary["event_count"] == 0:
            expect(viewer.root).to_contain_text("This report has no events")
        else:
            start_ns, end_ns = viewer.view()
            assert start_ns <= summary["start_ns"] < summary["end_ns"] <= end_ns
    assert files
    assert not errors
    names = "|".join(re.escape(file.name) for file in files)
    assert not [url for url in urls if re.search(rf"files/({names})|({names})\?.*content=1", url)]
    assert not list(server.root.glob(".ipynb_checkpoints/*rep"))


def test_the_cause_shows_with_no_click_and_its_place_with_one(server, viewer, shared_reports):
    report = server.add_report(shared_reports / "pytorch-mnist-1-nvtx.nsys-rep")
    finding = server.get(f"reports/{report['id']}/summary")["findings"][0]
    viewer.open(report["path"])
    first = viewer.root.get_by_label("Findings").get_by_role("button").first
    expect(first).to_contain_text("Data loading")
    expect(first).to_be_in_viewport(ratio=1)

    first.click()
    start_ns, end_ns = viewer.view()
    assert start_ns <= finding["start_ns"] < finding["end_ns"] <= end_ns
    assert end_ns - start_ns < 3 * (finding["end_ns"] - finding["start_ns"])
    viewer.page.mouse.move(*viewer.point(middle(finding), finding["lane"]))
    expect(viewer.root.get_by_role("tooltip")).to_contain_text("Data loading")


def test_wheel_drag_and_keys_move_the_view(viewer, api):
    mouse, keyboard = viewer.page.mouse, viewer.page.keyboard
    whole = viewer.view()
    lane = api("search", q="gemm")["event"]["lane"]
    x, y = viewer.point(480 * MS, lane)
    mouse.move(x, y)
    mouse.wheel(0, -480)
    start_ns, end_ns = wait_for(lambda: viewer.view() != whole and viewer.view())
    assert end_ns - start_ns == pytest.approx((whole[1] - whole[0]) / 4)
    assert viewer.point(480 * MS)[0] == pytest.approx(x, abs=4)

    x = viewer.point(480 * MS)[0]
    viewer.drag((x, y), (x - 100, y))
    assert viewer.point(480 * MS)[0] == pytest.approx(x - 100, abs=1)
    mouse.wheel(-100, 0)
    wait_for(lambda: viewer.point(480 * MS)[0] == pytest.approx(x, abs=1))

    def after(key):
        before = viewer.view()
        keyboard.press(key)
        start_ns, end_ns = viewer.view()
        return start_ns - before[0], round((end_ns - start_ns) / (before[1] - before[0]), 3)

    assert after("w")[1] < 1 < after("s")[1]
    assert after("a")[0] < 0 < after("d")[0]
    keyboard.press("0")
    assert viewer.view() == pytest.approx(whole)


def test_the_old_picture_stays_and_stale_requests_are_dropped(viewer, api):
    kernel = api("search", q="gemm", from_ns=400 * MS)["event"]
    point = viewer.point(middle(kernel), kernel["lane"])
    color = viewer.pixel(*point)
    assert color[3] == OPAQUE
    held = []
    viewer.page.route("**/timeline?*", lambda route: held.append(route))
    viewer.page.mouse.move(*point)
    viewer.page.mouse.wheel(0, -480)
    wait_for(lambda: viewer.page.evaluate("1") and held)
    assert viewer.pixel(point[0] + 25, point[1]) == color, "the kernel is four times as wide"

    with viewer.page.expect_event("requestfailed", lambda request: request == held[0].request):
        viewer.page.mouse.wheel(0, -2000)
    viewer.page.unroute("**/timeline?*")
    viewer.settle()


def test_selection_follows_a_kernel_to_its_launch_and_lanes_fold(viewer, api):
    kernel = api(f"events/{api('search', q='gemm', from_ns=400 * MS)['event']['id']}")
    (launch,) = kernel["links"]
    viewer.page.mouse.click(*viewer.point(middle(kernel), kernel["lane"]))
    expect(viewer.root.get_by_role("tooltip")).to_have_text(
        f"{kernel['short_name']}Kernel · 20.0 ms"
    )
    expect(viewer.details).to_have_attribute("data-event", str(kernel["id"]))
    expect(viewer.details).to_contain_text(GEMM)
    expect(viewer.details.locator("dd")).to_contain_text(
        [each["value"] for each in kernel["details"]]
    )
    ends = [viewer.point(event["start_ns"], event["lane"]) for event in (kernel, launch)]
    halfway = [(one + other) / 2 for one, other in zip(*ends)]
    assert max(viewer.pixel(*halfway)[:3]) < 128, "a dark line joins the two"

    lane = viewer.root.locator(f"[data-lane='{launch['lane']}']")
    viewer.root.get_by_role("treeitem", name="python").first.click()
    expect(lane).to_have_count(0)
    viewer.details.get_by_role("button", name=launch["short_name"]).click()
    expect(viewer.details).to_have_attribute("data-event", str(launch["id"]))
    expect(lane).to_be_visible()


def test_search_steps_through_the_matches(viewer, api):
    box = viewer.root.get_by_label("Find events")
    status = viewer.root.get_by_role("search").get_by_role("status")
    box.fill("no such name")
    expect(status).to_have_text("No match")
    box.fill("RELU")
    expect(status).to_have_text(f"{STEPS} found")
    for key, position in ("Enter", 1), ("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", STEPS):
        box.press(key)
        event = api("search", q="relu", from_ns=(position - 1) * 100 * MS)["event"]
        expect(status).to_have_text(f"{position} of {STEPS}")
        expect(viewer.details).to_have_attribute("data-event", str(event["id"]))
        start_ns, end_ns = viewer.view()
        assert start_ns <= event["start_ns"] < event["end_ns"] <= end_ns

    viewer.tab("OS runtime")
    viewer.root.get_by_label("Filter rows").fill("call 29")
    viewer.button("Name").click()
    viewer.rows("OS runtime").first.click()
    expect(status).to_have_text("1 of 1")
    expect(viewer.details.locator(".cs-name")).to_have_text("call 29")


def test_a_range_recomputes_the_tables_and_their_csv(viewer, api):
    def totals():
        viewer.settle()
        return [(row[0], nanoseconds(row[1]), int(row[2])) for row in viewer.cells("Kernels")]

    def expected(**window):
        rows = api("tables/cuda_gpu_kern_sum", **window)["rows"]
        return [(row["short_name"], shown(row["total_ns"]), row["count"]) for row in rows]

    assert totals() == expected()
    viewer.drag(viewer.point(480 * MS), viewer.point(200 * MS))
    chip = viewer.root.get_by_role("status", name="Range")
    window = {f"{side}_ns": int(chip.get_attribute(f"data-{side}-ns")) for side in ("start", "end")}
    assert window == pytest.approx({"start_ns": 200 * MS, "end_ns": 480 * MS}, abs=2 * MS)
    assert totals() == expected(**window)
    assert [row[2] for row in totals()] == [3, 2]

    with viewer.page.expect_download() as download:
        viewer.button("Download this table as CSV").click()
    csv = api("tables/cuda_gpu_kern_sum", format="csv", **window)
    assert download.value.path().read_bytes().decode() == csv
    viewer.button("Clear the range").click()
    assert totals() == expected()


def test_a_long_table_sorts_filters_and_scrolls(viewer, api):
    viewer.tab("OS runtime")
    rows = viewer.rows("OS runtime")
    expect(rows.first).to_contain_text("call 2999")
    assert rows.count() < 50
    viewer.root.get_by_role("grid").press("End")
    expect(rows.last.get_by_role("gridcell").first).to_have_text("call 0")
    expect(rows.last).to_be_in_viewport()

    viewer.root.get_by_label("Filter rows").fill("CALL 123")
    viewer.button("Name").click()
    names = ["call 123", *(f"call 123{digit}" for digit in range(10))]
    assert [row[0] for row in viewer.cells("OS runtime")] == names
    viewer.button("Total").click()
    assert [row[0] for row in viewer.cells("OS runtime")] == names[::-1]


def test_markup_in_a_name_stays_text(viewer, api):
    event = api("search", q=MARKUP)["event"]
    expect(viewer.root.get_by_label("Findings")).to_contain_text(MARKUP)
    viewer.tab("NVTX")
    expect(viewer.rows("NVTX")).to_contain_text([MARKUP])
    viewer.rows("NVTX").first.click()
    expect(viewer.root.get_by_label("Find events")).to_have_value(MARKUP)
    expect(viewer.details).to_contain_text(MARKUP)
    viewer.page.mouse.move(*viewer.point(middle(event), event["lane"]))
    expect(viewer.root.get_by_role("tooltip")).to_contain_text(MARKUP)
    expect(viewer.root.locator("img")).to_have_count(0)


def test_a_comparison_shows_the_verdict_and_what_changed(server, viewer, training):
    tuned = server.add_report(write_training(server.root / "viewer-tuned.sqlite", gemm_ms=2))
    pair = {"base": training["id"], "new": tuned["id"]}
    comparison = server.get("compare", **pair)
    viewer.run("cellsight:compare", **pair)
    verdict = viewer.root.get_by_label("Verdict")
    headline, reasons = verdict.locator("h2").inner_text(), verdict.locator("p").inner_text()
    assert f"{headline}. {reasons}" == comparison["message"]
    changes = [(row[0], nanoseconds(row[1])) for row in viewer.cells("Changes")]
    assert changes == [(row["short_name"], shown(row["delta_ns"])) for row in comparison["rows"]]
    assert viewer.cells("Changes")[0][2] == "10x faster"
    assert MARKUP in dict(changes)

    viewer.button("Swap before and after").click()
    expect(viewer.rows("Changes").first).to_contain_text("10x slower")


def test_a_long_comparison_comes_a_page_at_a_time(server, viewer):
    kernels = 2500

    def add(name, slowdown):
        with Export(server.root / f"viewer-{name}.sqlite") as export:
            export.range("the only range", 0, 1)
            for i in range(kernels):
                export.kernel(f"kernel{i}", 10 * i * MS, 10 * i * MS + slowdown * (MS + 1000 * i))
        return server.add_report(server.root / f"viewer-{name}.sqlite")["id"]

    pair = {"base": add("many", 1), "new": add("many-slower", 2)}
    everything = server.get("compare", **pair, limit=10_000)["rows"]
    viewer.run("cellsight:compare", **pair)
    table = viewer.root.get_by_role("grid", name="Changes")
    shown_rows = viewer.root.get_by_label("Rows shown")
    expect(shown_rows).to_contain_text(f"The first 1,000 of {len(everything):,} rows")

    viewer.tab("NVTX")
    expect(viewer.rows("Changes")).to_have_text([re.compile("the only range")])
    expect(shown_rows).to_have_count(0)

    viewer.tab("Kernels")
    expect(shown_rows).to_contain_text(f"of {kernels:,} rows")
    viewer.button("Show more").click()
    expect(shown_rows).to_have_count(0)
    expect(table).to_have_attribute("aria-rowcount", str(kernels + 1))
    viewer.root.get_by_label("Filter rows").fill("kernel0")
    expect(viewer.rows("Changes")).to_have_text([re.compile("kernel0")])


def test_a_launch_shows_its_advice_roofline_metrics_and_source(server, viewer, ncu):
    report = server.add_report(ncu_sample(ncu, "sobelDouble"))
    launch = server.get(f"reports/{report['id']}/launches/0")
    viewer.open(report["path"])
    assert nanoseconds(viewer.figure("Duration").inner_text()) == shown(launch["duration_ns"])
    assert percent(viewer.figure("Compute throughput")) == about(launch["compute_percent"])
    titles = [advice["title"] for advice in launch["advice"]]
    expect(viewer.root.get_by_label("Advice").locator("summary strong")).to_have_text(titles)
    points = [point["name"] for point in launch["roofline"]["points"]]
    expect(viewer.root.get_by_label("Roofline plot").locator(".cs-point")).to_have_text(points)

    viewer.tab("Metrics")
    sections = viewer.root.locator(".cs-sections")
    expect(sections.locator("h3")).to_have_text([section["name"] for section in launch["sections"]])
    viewer.root.get_by_label("Filter rows").last.fill("launch__registers_per_thread")
    expect(sections.locator("dd").first).to_contain_text(str(launch["registers"]))

    viewer.tab("Source")
    source = server.get(f"reports/{report['id']}/launches/0/source")
    lines = [line for file in source["files"] for line in file["lines"]]
    hottest = max(lines, key=lambda line: line["samples"])
    marked = viewer.root.locator(".cs-source [aria-current=true]")
    expect(marked).to_be_in_viewport()
    share = percent(marked.locator(".cs-source-share"))
    assert share == about(100 * hottest["samples"] / source["samples"])
    expect(marked).to_contain_text(hottest["stalls"][0]["reason"])


def test_a_capture_outside_the_root_shows_its_hot_lines_and_survives_a_reload(
    server, viewer, kernel, training, tmp_path
):
    hot = f"while time.time() < end: sum(range(9999))  # {MARKUP}"
    code = f"import time\nend = time.time() + 0.5\n{hot}\nprint('done')"
    kernel.enable()
    kernel.run(f"import os; os.chdir({str(tmp_path)!r})")
    report = kernel.post("profile", code=code)["report"]
    assert report["path"] is None
    viewer.run("cellsight:open-report", id=report["id"])
    expect(viewer.root.locator(".cs-source code")).to_have_text(code.split("\n"))
    expect(viewer.root.locator(".cs-source [aria-current=true] code")).to_have_text(hot)

    viewer.lab.command("cellsight:open-report", id=training["id"])
    expect(viewer.figure("GPU 0 busy")).to_be_visible()
    viewer.lab.command("cellsight:compare", base=training["id"], new=training["id"])
    expect(viewer.root).to_contain_text("No clear change")
    viewer.lab.reload()
    for label, text in (
        (report["name"], hot),
        (training["name"], "relu"),
        ("Comparison", "No clear"),
    ):
        viewer.page.get_by_role("tab", name=label).click()
        expect(viewer.root).to_contain_text(text)


def test_the_timeline_follows_the_theme(viewer, api):
    def brightness():
        return max(viewer.pixel(*viewer.point(viewer.view()[1] - MS))[:3])

    assert brightness() > 200
    viewer.lab.set_theme("Dark")
    try:
        wait_for(lambda: brightness() < 100)
    finally:
        viewer.lab.set_theme("Light")


def test_the_timeline_is_sharp_at_a_fractional_pixel_ratio(new_lab, server, training):
    ratio = 1.25
    lab = new_lab(server, device_scale_factor=ratio, viewport={"width": 1401, "height": 901})
    viewer = Viewer(lab.open())
    viewer.run("cellsight:open-report", id=training["id"])
    box = viewer.canvas.bounding_box()
    shown_size = [box["width"] * ratio, box["height"] * ratio]
    size = viewer.canvas.evaluate("canvas => [canvas.width, canvas.height]")
    assert size == pytest.approx(shown_size, abs=0.05)

    def colors(x, y, step_x, step_y, count):
        step = step_x / ratio, step_y / ratio
        return {tuple(viewer.pixel(x + i * step[0], y + i * step[1])) for i in range(count)}

    left, ruler = viewer.point(90 * MS)[0], box["y"] + 23
    assert len(colors(left, ruler, 1, 0, 200)) == 2, "the ruler has its ground and its ticks"
    lane = server.get(f"reports/{training['id']}/search", q="gemm")["event"]["lane"]
    x, y = viewer.point(80 * MS, lane)
    assert {color[3] for color in colors(x, y, 0, 1, 13)} == {0, OPAQUE}


def test_a_broken_file_says_why_and_refresh_reads_it_again(server, viewer):
    file = server.root / "viewer-rewritten.sqlite"
    file.touch()
    viewer.open(file.name)
    expect(viewer.root.get_by_role("alert")).to_contain_text("empty")
    assert all("Failed to load resource" in problem for problem in viewer.lab.problems)
    viewer.lab.problems.clear()

    write_training(file)
    viewer.button("Try again").click()
    expect(viewer.rows("Kernels").first).to_contain_text("200 ms")
    contents = write_training(file, gemm_ms=5).read_bytes()
    viewer.page.get_by_role("tab", name=file.name).click(button="right")
    viewer.page.get_by_role("menuitem", name="Refresh Tab").click()
    expect(viewer.rows("Kernels").first).to_contain_text("50.0 ms")

    viewer.lab.command("docmanager:save-all")
    viewer.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
    expect(viewer.lab.dialog).to_have_count(0)
    assert file.read_bytes() == contents
