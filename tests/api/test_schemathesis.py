"""Requests that schemathesis makes up from the OpenAPI file, sound and unsound.

The suite tries the same few each time. CELLSIGHT_EXAMPLES=150 tries that many new ones a route.
"""

import contextlib
import json
import os
from pathlib import Path

import pytest

from support.exports import generate
from support.jobs import write_job
from support.jupyter import TIMEOUT, Server
from support.schema import operations

schemathesis = pytest.importorskip("schemathesis", reason="schemathesis needs Python 3.10")
hypothesis = pytest.importorskip("hypothesis")

SCHEMA = Path(__file__).parents[2] / "schema"
EXAMPLES = int(os.environ.get("CELLSIGHT_EXAMPLES", "0"))
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
# None of these names a host or a program, or turns the GUI on.
HARMLESS_SETTINGS = {
    *("outputDirectory", "ui", "httpPorts", "mediaPorts", "maxResolution", "nsysTag"),
    *("suppressServerAddressWarning", "turnPort", "turnUsername", "turnPassword"),
}
# These get no real id, so that no made-up flag or code runs, and the report stays.
WITHOUT_A_SUBJECT = {"POST /kernels/{id}/enable", "DELETE /reports/{id}"}
WITH_INPUT = [
    f"{method} {path}"
    for (method, path), (_, operation) in operations().items()
    if "{" in path or operation.keys() & {"parameters", "requestBody"}
]


def harmless(settings):
    if not isinstance(settings, dict):
        return settings
    return {key: harmless(value) for key, value in settings.items() if key in HARMLESS_SETTINGS}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with contextlib.closing(Server(tmp_path_factory.mktemp("schemathesis"))) as private:
        yield private.start()


@pytest.fixture(scope="module")
def subjects(server):
    """Values that lead past a 404, by the name of their parameter."""
    generate(server.root / "run.sqlite", events=300)
    report = server.add_report(server.root / "run.sqlite")["id"]
    ids = {"kernels": server.start_kernel().id, "reports": report}
    write_job(server.root / "job", ranks=2, late=1, steps=5)
    ids["sets"] = server.post("sets", {"paths": ["job"]})["id"]
    return {**ids, "base": report, "new": report, "name": "cuda_gpu_kern_sum"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    hypothesis.configuration.set_hypothesis_home_dir(tmp_path_factory.mktemp("hypothesis"))
    loaded = schemathesis.openapi.from_path(SCHEMA / "openapi.yaml")
    del loaded.raw_schema["security"]  # Or most unsound requests would only lack their token.
    patch = loaded.raw_schema["paths"]["/settings"]["patch"]["requestBody"]
    settings = json.loads((SCHEMA / "settings.json").read_text())
    patch["content"]["application/json"]["schema"] = settings
    schemathesis.checks.load_all_checks()
    return loaded


def give_subjects(case, subjects):
    known = {**subjects, "id": subjects.get(case.path.split("/")[1], "none")}
    if case.path.startswith("/set-comparison"):
        known |= dict.fromkeys(("base", "new"), subjects["sets"])
    for parameters in case.path_parameters, case.query:
        for name in known.keys() & (parameters or {}).keys():
            parameters[name] = known[name]


@pytest.mark.parametrize("label", WITH_INPUT)
def test_every_reply_is_as_described(server, api, subjects, label):
    method, path = label.split()
    operation = api[path][method]
    sound, unsound = (
        operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode
    )

    @hypothesis.settings(
        max_examples=EXAMPLES or 8,
        derandomize=not EXAMPLES,
        database=None,
        phases=["generate", "shrink"],
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(case=sound | unsound, made_up=hypothesis.strategies.integers(0, 3))
    def try_requests(case, made_up):
        if made_up < 3 and label not in WITHOUT_A_SUBJECT:
            give_subjects(case, subjects)
        if label == "PATCH /settings":
            case.body = harmless(case.body)
        response = case.call(f"{server.url}cellsight/v1", headers=server.headers, timeout=TIMEOUT)
        assert response.status_code != 403 or response.json()["reason"] != "forbidden"
        case.validate_response(response, checks=schemathesis.checks.CHECKS.get_by_names(CHECKS))

    try_requests()
