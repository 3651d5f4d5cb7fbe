"""Each fault of a process in each state of a capture. The capture of one state is the "next
capture" of the state before."""

import os
import random

import pytest

from support.faults import FAULTS, STATES
from support.storage_faults import STORAGE_FAULTS, storage_subject


@pytest.fixture(scope="module")
def subject(tmp_path_factory):
    with storage_subject(tmp_path_factory.mktemp("faults")) as private:
        yield private


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_in_every_state(subject, fault):
    for state in STATES:
        subject.suffer(fault, state)
    subject.check_capture()


@pytest.mark.timeout(0 if "CELLSIGHT_WALK_STEPS" in os.environ else 300)
def test_random_walk(subject):
    seed = int(os.environ.get("CELLSIGHT_WALK_SEED", 1))
    choose = random.Random(seed).choice
    faults = [each for each in FAULTS + STORAGE_FAULTS if subject.can_suffer(each)]
    for step in range(int(os.environ.get("CELLSIGHT_WALK_STEPS", 5))):
        fault, state = choose(faults), choose(STATES)
        print(f"seed {seed}, step {step}: {fault} while {state}")
        subject.suffer(fault, state)
    subject.check_capture()
