"""Waiting for a condition, where a fixed sleep would be slow or flaky."""

import time


def wait_for(probe, timeout=90, what=None):
    """The first true value of `probe()`."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        assert time.monotonic() < deadline, f"gave up waiting for {what or probe}"
        time.sleep(0.05)
    return value
