"""Reading an OpenAPI spec, and checking requests and responses against it."""
