"""NVIDIA's GUI in a JupyterLab tab, against the stand-in engine."""

import hashlib

import pytest
from playwright.sync_api import expect

from support.engine import NEWEST_TAG, NSYS_IMAGE, Engine
from support.gui import add_opaque_report, use_engine
from support.waiting import wait_for

COMMAND = "Open with Nsight GUI"


@pytest.fixture
def engine():
    with Engine() as engine:
        yield engine


def menu_item(page, label):
    return page.locator(".lm-Menu-item:not(.lm-mod-hidden)", has_text=label)


def right_click_file(page, name):
    page.locator(".jp-DirListing-item", has_text=name).click(button="right")
    expect(menu_item(page, "Rename")).to_be_visible()


def answer_login_prompts(page, gui):
    """Types what the tab shows into the browser's login prompt, as a user would."""
    session = page.context.new_cdp_session(page)
    session.on(
        "Fetch.requestPaused",
        lambda event: session.send("Fetch.continueRequest", {"requestId": event["requestId"]}),
    )

    def log_in(event):
        login = {
            part: gui.locator(f".cs-Gui-{part}").inner_text() for part in ("username", "password")
        }
        answer = {"response": "ProvideCredentials", **login}
        reply = {"requestId": event["requestId"], "authChallengeResponse": answer}
        session.send("Fetch.continueWithAuth", reply)

    session.on("Fetch.authRequired", log_in)
    pages = {"urlPattern": "http://127.0.0.1:*/", "resourceType": "Document"}
    session.send("Fetch.enable", {"handleAuthRequests": True, "patterns": [pages]})


def test_the_life_of_a_gui_tab(engine, start_server, new_lab):
    server = start_server(env=engine.env)
    _, content = add_opaque_report(server, "run.nsys-rep")
    (server.root / "notes.txt").touch()
    lab = new_lab(server).open()
    lab.allow(r"another origin: http://127\.0\.0\.1:\d+/")
    page = lab.page
    gui = page.locator(".cs-Gui")
    tab = page.locator('.lm-TabBar-tab[data-type="cellsight-gui"]')
    shown = page.frame_locator(".cs-Gui iframe").locator("p")
    digest = hashlib.sha256(content).hexdigest()
    answer_login_prompts(page, gui)

    # It is offered only when it is turned on, and only for reports.
    for name in ("run.nsys-rep", "notes.txt"):
        right_click_file(page, name)
        expect(menu_item(page, COMMAND)).to_have_count(0)
        page.keyboard.press("Escape")
        use_engine(server, engine)
        page.wait_for_function("jupyterapp.commands.isVisible('cellsight:open-gui', {id: 'x'})")

    with engine.pull_held():
        right_click_file(page, "run.nsys-rep")
        menu_item(page, COMMAND).click()
        expect(gui).to_contain_text(f"Pulling {NSYS_IMAGE}:{NEWEST_TAG}: 25%")
        expect(gui.locator("progress")).to_have_attribute("value", "0.25")
    expect(shown).to_have_text(digest)
    expect(gui).to_contain_text("127.0.0.1 was guessed")
    expect(tab).to_have_text("run.nsys-rep")

    # Opening it again shows the same tab, and refreshing keeps the container.
    [container] = engine.containers.values()
    page.evaluate("jupyterapp.commands.execute('cellsight:open-gui', {path: 'run.nsys-rep'})")
    tab.click(button="right")
    loads = container.page_loads
    menu_item(page, "Refresh Tab").click()
    wait_for(lambda: shown.is_visible() and container.page_loads == loads + 1)
    assert list(engine.containers.values()) == [container]

    container.end(1, "<b>no display</b>")
    expect(gui.get_by_role("alert")).to_contain_text("<b>no display</b>")
    gui.get_by_role("button", name="Try again").click()
    expect(shown).to_have_text(digest)
    assert len(server.get("streamers")["streamers"]) == 1
    tab.locator(".lm-TabBar-tabCloseIcon").click()
    wait_for(lambda: not engine.containers)

    engine.refusals["GET /version"] = (403, "denied by policy")
    lab.command("cellsight:open-gui", path="run.nsys-rep")
    expect(gui.get_by_role("alert")).to_contain_text("docker group")
    lab.allow("/cellsight/v1/reports/")  # Our viewer cannot read this report.
    gui.get_by_role("button", name="Open in Cellsight's viewer").click()
    expect(tab).to_have_count(0)
    expect(page.locator(".lm-TabBar-tab.jp-mod-current")).to_have_text("run.nsys-rep")
    engine.refusals.clear()

    # A reload brings the tab back with a new container; closing the browser leaves none.
    lab.command("cellsight:open-gui", path="run.nsys-rep")
    expect(shown).to_have_text(digest)
    [before] = engine.containers
    lab.reload()
    expect(shown).to_have_text(digest)
    wait_for(lambda: before not in engine.containers)
    page.close(run_before_unload=True)
    wait_for(lambda: not engine.containers)
