"""Collections from an OpenAPI spec: importing its operations, and generating tests for them."""
