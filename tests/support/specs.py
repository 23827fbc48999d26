"""Short ways to write an OpenAPI spec."""

import json

from wasptui.core.openapi.spec import parse_spec

INTEGER, TEXT = {"type": "integer"}, {"type": "string"}


def document(paths, **keys):
    return {"openapi": "3.0.3", "info": {"title": "Test", "version": "1"}, "paths": paths, **keys}


def spec_of(paths, **keys):
    return parse_spec(json.dumps(document(paths, **keys)))


def record(*required, **properties):
    return {"type": "object", "required": list(required), "properties": properties}


def as_json(schema):
    return {"content": {"application/json": {"schema": schema}}}


def operation(*statuses, takes=None, gives=None, **keys):
    """`gives` is the schema of the first status."""
    responses = {str(status): {"description": ""} for status in statuses or (200,)}
    next(iter(responses.values())).update(as_json(gives) if gives else {})
    return {"responses": responses, **({"requestBody": as_json(takes)} if takes else {}), **keys}


def in_path(name="id", schema=INTEGER, **keys):
    return {"name": name, "in": "path", "required": True, "schema": schema, **keys}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}
