"""Each fault in each state of a capture. The capture of one state is the "next capture" of the
state before."""

import os
import random

import pytest

from support.faults import FAULTS, STATES, Subject
from support.jupyter import Server


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    # Jupyter looks for a dead kernel every three seconds unless told otherwise.
    server = Server(tmp_path_factory.mktemp("faults"), "--KernelRestarter.time_to_dead=0.3")
    try:
        yield Subject(server.start())
    finally:
        server.close()


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_in_every_state(subject, fault):
    for state in STATES:
        subject.suffer(fault, state)
    subject.check_capture()


@pytest.mark.timeout(0 if "CELLSIGHT_WALK_STEPS" in os.environ else 300)
def test_random_walk(subject):
    seed = int(os.environ.get("CELLSIGHT_WALK_SEED", 1))
    choose = random.Random(seed).choice
    for step in range(int(os.environ.get("CELLSIGHT_WALK_STEPS", 5))):
        fault, state = choose(FAULTS), choose(STATES)
        print(f"seed {seed}, step {step}: {fault} while {state}")
        subject.suffer(fault, state)
    subject.check_capture()
