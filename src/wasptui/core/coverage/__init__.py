"""What an OpenAPI spec leaves untested."""
