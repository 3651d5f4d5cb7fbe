"""From the enable dialog to a cell's summary, its flame graph and the line in a module."""

import re

from playwright.sync_api import expect

from support.viewer import Viewer

MODULE = """\
import time
def dedupe(tokens):
    seen = []
    for token in tokens:
        if token not in seen:
            seen.append(token)
    return seen
def build_vocab(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end:
        dedupe([f"token{i}" for i in range(3000)])
"""
CELL = "import vocabulary\nvocabulary.build_vocab(0.5)"


def enable_after_trying_the_choice(lab, server):
    lab.command("cellsight:enable", tool="nsys")
    flags = lab.dialog.get_by_label("Flags for nsys")
    choice = lab.dialog.get_by_label("Record PyTorch's operators")
    flags.fill("--trace=nvtx")
    if "--pytorch" in server.get("tools/nsys/flags")["flags"]:
        choice.check()
        expect(flags).to_have_value("--trace=nvtx --pytorch=autograd-nvtx")
        flags.fill("--pytorch=none")
        expect(choice).not_to_be_checked()
        flags.fill("--pytorch 'functions-trace' --trace=nvtx")
        choice.uncheck()
        expect(flags).to_have_value("--trace=nvtx")
    else:
        expect(choice).to_have_count(0)
    lab.answer("Restart Kernel")
    expect(lab.page.get_by_text("Nsight Systems is on")).to_be_visible()


def test_from_a_summary_to_the_line_in_a_module(lab, server):
    (server.root / "vocabulary.py").write_text(MODULE)
    lab.open_notebook(CELL)
    enable_after_trying_the_choice(lab, server)
    lab.select(0)
    lab.command("cellsight:profile-cells")
    button = lab.cell(0).get_by_role("button", name="Flame graph")
    expect(button).to_be_visible()
    # The report keeps the text that ran.
    (server.root / "vocabulary.py").write_text("changed = True\n")
    button.click()

    viewer = Viewer(lab)
    graph = viewer.root.get_by_role("tree", name="Flame graph")
    chosen = graph.locator("[aria-selected=true]")
    line = viewer.root.locator(".cs-source [aria-current=true]")

    def box(name):
        return graph.get_by_role("treeitem", name=re.compile(f"^{name}"))

    box("Cell").click()
    expect(line).to_contain_text("vocabulary.build_vocab(0.5)")
    box("dedupe").click()
    expect(line).to_contain_text("if token not in seen:")

    graph.press("ArrowUp")
    expect(chosen).to_have_text("build_vocab")
    expect(line).to_contain_text("dedupe([")
    graph.press("Enter")
    expect(viewer.button("Show all stacks")).to_be_visible()
    graph.press("Escape")
    expect(viewer.button("Show all stacks")).to_have_count(0)

    viewer.root.get_by_label("Search the flame graph").fill("DEDUPE")
    expect(graph.locator("[data-matches=true]")).to_have_text(["dedupe"])
    viewer.root.get_by_label("Bottom-up").check()
    expect(graph.locator("[aria-level='2']").first).to_have_text("dedupe")

    whole = box("All").get_attribute("aria-label")
    viewer.canvas.press("w")
    viewer.canvas.press("w")
    viewer.canvas.press("r")
    expect(box("All")).not_to_have_attribute("aria-label", whole)

    viewer.tab("Functions")
    expect(viewer.rows("Functions").first).to_contain_text("dedupe (vocabulary.py)")
    expect(line).to_contain_text("if token not in seen:")
