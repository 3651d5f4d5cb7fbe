from contextlib import ExitStack

import pytest

from support.lab import Lab, launch_chromium


@pytest.fixture(scope="session")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def new_lab(browser, start_server):
    """Makes tabs on a server. Their console errors and outside requests fail the test.

    It names `start_server` so that tabs close before their servers do.
    """
    with ExitStack() as stack:

        def make(server, **context_options):
            tab = Lab(browser, server, **context_options)
            stack.callback(tab.close)
            return tab

        yield make


@pytest.fixture
def lab(new_lab, server):
    """A blank tab for the shared server: begin with `open` or `open_notebook`."""
    return new_lab(server)
