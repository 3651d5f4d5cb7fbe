"""JupyterLab in Chromium, driven as a user would."""

import os
import re
import shutil
import uuid
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlsplit

import nbformat
from playwright.sync_api import Error, expect, sync_playwright

TIMEOUT_MS = 60_000
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Whatever flags the server has: gives tests `jupyterapp`, and hides the news prompt and the
# menus that Jupyter Notebook, by being installed, adds to JupyterLab.
EXPOSE_APP = """
new MutationObserver((_, observer) => {
    const element = document.getElementById('jupyter-config-data');
    if (!element?.nextSibling) return;
    const config = JSON.parse(element.textContent);
    config.exposeAppInBrowser = true;
    config.disabledExtensions?.push(
        '@jupyterlab/apputils-extension:announcements', '@jupyter-notebook/lab-extension');
    element.textContent = JSON.stringify(config);
    observer.disconnect();
}).observe(document, {childList: true, subtree: true});
"""


@contextmanager
def launch_chromium():
    path = os.environ.get("CELLSIGHT_CHROMIUM") or next(
        filter(None, map(shutil.which, CHROMIUM_NAMES)), None
    )
    assert path, "Install Chromium, or name it in CELLSIGHT_CHROMIUM."
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


class Lab:
    """A browser tab with a workspace of its own, on anything with a url, a token and a root.

    `problems` collects Cellsight's errors and requests to other origins.
    """

    def __init__(self, browser, server, **context_options):
        self.server = server
        self.problems = []
        self._allowed = []
        self._notebooks = []
        self._workspace = uuid.uuid4().hex[:8]
        self._context = browser.new_context(
            **{"viewport": {"width": 1400, "height": 900}, **context_options}
        )
        self._context.set_default_timeout(TIMEOUT_MS)
        self._context.add_init_script(EXPOSE_APP)
        self.page = self._context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self._note(f"{error.message} {error.stack}"))
        self.page.on("request", self._on_request)
        self.page.on("dialog", self._on_dialog)

    def allow(self, pattern):
        """Expects the problems that match a regular expression, such as a refused request's."""
        self._allowed.append(pattern)

    def close(self):
        """Ends the kernels of its own notebooks, and fails if there were problems."""
        with suppress(Error):
            self.page.evaluate(
                """paths => Promise.all(
                    paths.map(path => jupyterapp.serviceManager.sessions.stopIfNeeded(path)))""",
                self._notebooks,
            )
        self._context.close()
        unexpected = [
            problem
            for problem in self.problems
            if not any(re.search(pattern, problem) for pattern in self._allowed)
        ]
        assert not unexpected, "\n".join(unexpected)

    def open(self, path=None):
        """Loads JupyterLab, and opens the file at a Jupyter path."""
        tree = f"/tree/{quote(path)}" if path else ""
        base = self.server.url.rstrip("/")
        self.page.goto(f"{base}/lab/workspaces/{self._workspace}{tree}?token={self.server.token}")
        self._wait_until_restored()
        return self

    def open_notebook(self, *sources, kernel="python3"):
        """Opens a new notebook of code cells, waits for its kernel and returns its path."""
        path = f"notebook-{uuid.uuid4().hex[:8]}.ipynb"
        notebook = nbformat.v4.new_notebook(
            cells=[nbformat.v4.new_code_cell(source) for source in sources],
            metadata={"kernelspec": {"name": kernel, "display_name": kernel}},
        )
        nbformat.write(notebook, self.server.root / path)
        self._notebooks.append(path)
        if self.page.url == "about:blank":
            self.open(path)
        else:
            self.command("docmanager:open", path=path)
        expect(self.page.locator(".jp-mod-current", has_text=path)).to_be_visible()
        self.wait_for_kernel()
        return path

    def reload(self):
        """Reloads once JupyterLab has stored its layout, which it does a moment after a change."""
        self.page.evaluate(
            """() => new Promise(resolve => {
                const {workspaces} = jupyterapp.serviceManager;
                const save = workspaces.save.bind(workspaces);
                workspaces.save = (...args) => save(...args).then(resolve);
                jupyterapp.shell.layoutModified.emit();
            })"""
        )
        self.page.reload()
        self._wait_until_restored()

    def command(self, name, **args):
        """Starts a JupyterLab command, without waiting for a dialog that it may open."""
        self.page.evaluate(
            "([id, args]) => void jupyterapp.commands.execute(id, args)", [name, args]
        )

    def set_theme(self, name):
        """`name` is "Light" or "Dark". The server remembers it."""
        self.command("apputils:change-theme", theme=f"JupyterLab {name}")
        expect(self.page.locator("body")).to_have_attribute(
            "data-jp-theme-name", f"JupyterLab {name}"
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def menu(self, label):
        """Chooses an item of the NVIDIA Nsight menu."""
        self.page.locator(".lm-MenuBar-item", has_text="NVIDIA Nsight").click()
        self.page.locator(".lm-Menu-item:not(.lm-mod-disabled)", has_text=label).click()

    @property
    def dialog(self):
        return self.page.locator(".jp-Dialog-content")

    def answer(self, label):
        self.dialog.locator(".jp-Dialog-button", has_text=label).click()

    @property
    def notebook(self):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")

    def cell(self, index):
        return self.notebook.locator(".jp-Notebook .jp-Cell").nth(index)

    @property
    def path(self):
        """The Jupyter path of the current document."""
        return self.page.evaluate("jupyterapp.shell.currentWidget.context.path")

    def set_cells(self, *sources):
        """Replaces the current notebook's cells."""
        self.page.evaluate(
            """sources => {
                const notebook = jupyterapp.shell.currentWidget.model.sharedModel;
                const old = notebook.cells.length;
                notebook.insertCells(old, sources.map(source => ({cell_type: 'code', source})));
                notebook.deleteCellRange(0, old);
            }""",
            sources,
        )

    def save(self):
        """Saves the current notebook, and returns what its file holds."""
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        return nbformat.read(self.server.root / self.path, 4)

    def select(self, first, last=None):
        self.cell(first).locator(".jp-InputPrompt").click()
        if last is not None:
            self.cell(last).locator(".jp-InputPrompt").click(modifiers=["Shift"])

    def run(self, index):
        """Starts a cell, without profiling it."""
        self.select(index)
        self.command("notebook:run-cell")

    def wait_for_kernel(self):
        """Returns the id of the current notebook's kernel, once it is idle."""
        return self.page.wait_for_function(
            """() => {
                const kernel = jupyterapp.shell.currentWidget?.sessionContext?.session?.kernel;
                return kernel?.connectionStatus === 'connected' && kernel.status === 'idle'
                    && kernel.id;
            }""",
            polling=100,
        ).json_value()

    def _wait_until_restored(self):
        self.page.wait_for_function("window.jupyterapp", polling=100)
        self.page.evaluate("jupyterapp.restored.then(() => {})")
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0)

    def _note(self, text):
        if "cellsight" in text.replace(self.server.url, "").lower():
            self.problems.append(text)

    def _on_console(self, message):
        if message.type == "error" or "Unsatisfied version" in message.text:
            self._note(f"{message.text} {message.location.get('url')}")

    def _on_request(self, request):
        url = urlsplit(request.url)
        if url.scheme.startswith("http") and url.netloc != urlsplit(self.server.url).netloc:
            self.problems.append(f"Request to another origin: {request.url}")

    def _on_dialog(self, dialog):
        if dialog.type != "beforeunload":
            self.problems.append(f"A script opened a dialog: {dialog.message}")
        dialog.accept()
