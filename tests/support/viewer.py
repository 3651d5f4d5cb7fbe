"""The report viewer, driven as a user would."""

from playwright.sync_api import expect

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
RULER_Y_PX = 12


def nanoseconds(text):
    """The value of a duration as the viewer writes it, such as "1.25 ms"."""
    amount, unit = text.replace(",", "").replace("\N{MINUS SIGN}", "-").split()[:2]
    return float(amount) * UNITS[unit]


class Viewer:
    """Whichever of the viewer's tabs is in front in a Lab."""

    def __init__(self, lab):
        self.lab = lab
        self.page = lab.page
        self.root = lab.page.locator(".cs-viewer:visible")
        self.canvas = self.root.locator(".cs-plot canvas")
        self.details = self.root.get_by_label("Selected event")

    def run(self, command, **args):
        """Closes all tabs, and waits for the one that a command opens."""
        self.lab.command("application:close-all")
        expect(self.page.locator(".cs-viewer")).to_have_count(0)
        self.lab.command(command, **args)
        self.settle()

    def open(self, path):
        self.run("docmanager:open", path=path, factory="Cellsight Viewer")

    def settle(self):
        """Waits until all that the tab shows has been loaded and drawn."""
        self.page.wait_for_function(
            """() => {
                const tab = [...document.querySelectorAll('.cs-viewer')].find(e => e.offsetWidth);
                return tab?.firstChild && !tab.querySelector('[aria-busy=true], progress');
            }""",
            polling=50,
        )

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def tab(self, name):
        """Chooses a tab, from the menu if it does not fit in the row."""
        tab = self.root.get_by_role("tab", name=name, exact=True)
        option = self.root.locator(".cs-more-tabs").get_by_text(name, exact=True)
        expect(tab.or_(option)).to_be_attached()
        if option.count():
            self.root.locator(".cs-more-tabs").select_option(label=name)
        else:
            tab.click()
        self.settle()

    def figure(self, label):
        return self.root.get_by_role("group", name=label).locator("strong")

    def rows(self, table):
        return self.root.get_by_role("grid", name=table).locator("[role=rowgroup] > [role=row]")

    def cells(self, table):
        """The texts of the rows that a table has in the page."""
        return self.rows(table).evaluate_all(
            "rows => rows.map(row => [...row.children].map(cell => cell.textContent))"
        )

    def view(self):
        """The timeline's (start_ns, end_ns)."""
        self.settle()
        return tuple(self.canvas.evaluate("e => [+e.dataset.startNs, +e.dataset.endNs]"))

    def point(self, time_ns, lane=None):
        """Where a moment is on the page: in a lane, or else on the ruler."""
        start_ns, end_ns = self.view()
        box = self.canvas.bounding_box()
        x = box["x"] + box["width"] * (time_ns - start_ns) / (end_ns - start_ns)
        if lane is None:
            return x, box["y"] + RULER_Y_PX
        row = self.root.locator(f"[data-lane='{lane}']").bounding_box()
        return x, row["y"] + row["height"] / 2

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def pixel(self, x, y):
        """The canvas's [red, green, blue, alpha] at a point of the page."""
        return self.canvas.evaluate(
            """(canvas, [x, y]) => {
                const {left, top, width} = canvas.getBoundingClientRect();
                const at = [x - left, y - top].map(px => (px * canvas.width) / width);
                return [...canvas.getContext('2d').getImageData(...at, 1, 1).data];
            }""",
            [x, y],
        )
