"""Holds replies against schema/openapi.yaml."""

import functools
import re
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import url2pathname

import yaml
from jsonschema import Draft202012Validator, validators
from referencing import Registry, Resource
from referencing.jsonschema import DRAFT202012

OPENAPI = (Path(__file__).parents[2] / "schema" / "openapi.yaml").as_uri()
METHODS = ("get", "post", "put", "patch", "delete")


@functools.cache
def _load(uri):
    text = Path(url2pathname(uri.removeprefix("file://"))).read_text()
    return Resource(yaml.load(text, yaml.CSafeLoader), DRAFT202012)


REGISTRY = Registry(retrieve=_load)


def _follow(uri):
    """The node at `uri`, past any $ref, with the URI where it really is."""
    node = REGISTRY.resolver().lookup(uri).contents
    return _follow(urljoin(uri, node["$ref"])) if "$ref" in node else (uri, node)


@functools.cache
def operations():
    """{(METHOD, path template): (uri, operation)} for the whole API."""
    found = {}
    for path in _load(OPENAPI).contents["paths"]:
        uri, item = _follow(f"{OPENAPI}#/paths/{path.replace('/', '~1')}")
        found |= {(m.upper(), path): (f"{uri}/{m}", item[m]) for m in METHODS if m in item}
    return found


def _check_items(validator, items, array, schema):
    """A timeline holds many thousands of integers, of which the extremes speak for all."""
    bounds_only = items.keys() <= {"type", "minimum", "maximum"}
    if bounds_only and isinstance(array, list) and set(map(type, array)) == {int}:
        array = [min(array), max(array)]
    return Draft202012Validator.VALIDATORS["items"](validator, items, array, schema)


Validator = validators.extend(Draft202012Validator, {"items": _check_items})


def validate(value, uri):
    Validator({"$ref": uri}, registry=REGISTRY).validate(value)


def check_event(event):
    validate(event, f"{OPENAPI}#/components/schemas/Event")


def check_reply(method, route, response):
    if response.status_code >= 400:
        validate(response.json(), f"{OPENAPI}#/components/schemas/Error")
        return
    matches = [
        found
        for (verb, path), found in operations().items()
        if verb == method and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", path), f"/{route}")
    ]
    assert matches, f"{method} {route} is not in the OpenAPI file"
    uri, operation = matches[0]
    assert str(response.status_code) in operation["responses"]
    uri, described = _follow(f"{uri}/responses/{response.status_code}")
    kind = response.headers.get("Content-Type", "").split(";")[0]
    if response.content:
        assert kind in described["content"]
    if response.content and kind == "application/json":
        validate(response.json(), f"{uri}/content/application~1json/schema")
