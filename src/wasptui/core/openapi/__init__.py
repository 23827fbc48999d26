"""Reading an OpenAPI spec, and holding requests and responses against it."""
